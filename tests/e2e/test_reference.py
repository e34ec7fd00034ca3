"""The chain's own Rust crates judge our circuits, keys and proofs. CUZK_REFERENCE names tools/reference, built."""

import json
import os
import secrets
import shutil
import sys
import unittest
from pathlib import Path

from harness import REQUESTS, Case, Result, Word, cuzk, daemon, report, run

SKIPPED = 77
REFERENCE = os.environ.get("CUZK_REFERENCE", "")
CURIO = Path(os.environ["CUZK_CURIO_CLIENT"])
KEYS = Path(os.environ["CUZK_SHARED_KEYS"])
KINDS = "porep", "snap", "wpost", "winning"


def reference(*words: Word, status: int = 0) -> Result:
    return run(REFERENCE, *words, status=status)


class Judged(Case):
    def assert_proved(self, requests: list[Path], keys: Path, *key_options: Word) -> None:
        """Sends each request as Curio would, and has the reference verify the answer, and refuse a spoiled one."""
        if not CURIO.exists():
            self.skipTest("the grpc-go client was not built")
        self.assertTrue(requests)
        proof = self.folder / "proof"
        with daemon(*(key_options or ("--params", keys, "--allow-dev-params"))) as address:
            for request in requests:
                run(CURIO, "-addr", address, "-o", proof, request)
                reference("verify", request, proof, "--params", keys)
                cuzk("verify", request, proof, "--params", keys)
                good = proof.read_bytes()
                proof.write_bytes(bytes([good[0] ^ 0x20]) + good[1:])  # the other sign of A: a point, but no proof
                reference("verify", request, proof, "--params", keys, status=1)

    def assert_proved_in_memory(self, circuit: str, requests: list[Path]) -> None:
        cuzk("setup", circuit, "--params", self.folder, "--seed", 9, "--vk-only")
        self.assert_proved(requests, self.folder, "--dev-keys", 9)

    def assert_reference_proves(self, request: Path, keys: Path) -> None:
        reference("prove", request, "-o", self.folder / "theirs", "--params", keys)
        cuzk("verify", request, self.folder / "theirs", "--params", keys)

    def assert_same_circuit(self, circuit: str) -> None:
        seed = secrets.randbits(64)  # any seed must do; a failure prints it
        self.assertEqual(
            cuzk("circuit", circuit, "--seed", seed).stdout, reference("shape", circuit, "--seed", seed).stdout, seed
        )
        sample = self.folder / "sample"
        cuzk("sample", circuit, "--seed", seed, "-o", sample)
        theirs = json.loads(reference("check", sample).stdout)
        self.assertEqual(report("check", sample, "--partition", 0)["aux_fingerprint"], theirs["aux_fingerprint"], seed)


def small_requests(kind: str) -> list[Path]:
    return sorted(REQUESTS.glob(f"{kind}-2k*.json"))


class Circuits(Judged):
    def test_shapes_and_witnesses(self) -> None:
        for kind in KINDS:
            self.assert_same_circuit(f"{kind}-2k")


class Post(Judged):
    def test_window_post_under_their_keys(self) -> None:
        reference("setup", "wpost-2k", "--params", self.folder)
        self.assert_proved(small_requests("wpost"), self.folder)

    def test_winning_post_both_ways(self) -> None:
        cuzk("setup", "winning-2k", "--params", self.folder)
        self.assert_proved(small_requests("winning"), self.folder)
        self.assert_reference_proves(REQUESTS / "winning-2k.json", self.folder)


class Snap(Judged):
    def test_with_keys_made_in_memory(self) -> None:
        self.assert_proved_in_memory("snap-2k", small_requests("snap"))


class PorepKeys(Judged):
    def test_make(self) -> None:
        shutil.rmtree(KEYS, ignore_errors=True)
        self.assertTrue(Path(report("setup", "porep-2k", "--params", KEYS)["params"]).exists())


class Porep(Judged):
    def test_each_seal_type(self) -> None:
        self.assert_proved(small_requests("porep"), KEYS)


class TheirPorep(Judged):
    def test_under_our_keys(self) -> None:
        self.assert_reference_proves(REQUESTS / "porep-2k-type5.json", KEYS)


class PorepUnderTheirKeys(Judged):
    def test_a_request(self) -> None:
        reference("setup", "porep-2k", "--params", self.folder)
        self.assert_proved([REQUESTS / "porep-2k-type5.json"], self.folder)


class EightMiB(Judged):
    def test_shapes_and_witnesses(self) -> None:
        for kind in KINDS:
            self.assert_same_circuit(f"{kind}-8m")

    def test_a_sealed_sector(self) -> None:
        reference("seal", 6, "--seed", 1, "-o", self.folder / "requests")
        for kind in KINDS:
            self.assert_proved_in_memory(f"{kind}-8m", sorted(self.folder.glob(f"requests/{kind}-*.json")))


if __name__ == "__main__":
    if not REFERENCE:
        print("skipped: CUZK_REFERENCE is not set; run make test-reference")
        sys.exit(SKIPPED)
    unittest.main()
