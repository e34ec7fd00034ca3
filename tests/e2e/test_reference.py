"""The chain's own Rust crates judge our circuits, keys and proofs. CUZK_REFERENCE names tools/reference, built."""

import base64
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import PROGRAM, REQUESTS, Case, Result, Word, cuzk, daemon, edited, error, report, run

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
                spoiled = bytearray(proof.read_bytes())
                spoiled[-48] ^= 0x20  # the other sign of the last point: still a point, but no proof
                proof.write_bytes(spoiled)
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


def steps_done(work_file: Path) -> int:
    with work_file.open("rb") as file:
        return int.from_bytes(file.read(128)[120:], "little")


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


class Derived(Judged):
    def test_from_their_key_whose_secrets_nobody_knows(self) -> None:
        keys = self.folder / "keys"
        keys.mkdir()
        reference("setup", "wpost-2k", "--params", keys)
        stock = {path: path.read_bytes() for path in keys.iterdir()}
        words = "params", "derive", "wpost-2k", "--params", keys, "--allow-dev-params", "--device", "cpu"
        with subprocess.Popen([PROGRAM, *map(str, words)], stderr=subprocess.DEVNULL) as first:
            while first.poll() is None and not any(map(steps_done, keys.glob("*.work"))):
                time.sleep(0.02)
            first.kill()
        self.assertEqual(list(keys.glob("*.derived")), [])
        self.assertIn("resuming at", cuzk(*words).stderr)
        self.assertEqual({path.suffix for path in keys.iterdir() if path not in stock}, {".derived"})
        self.assertEqual({path: path.read_bytes() for path in stock}, stock)
        self.assert_proved(small_requests("wpost"), keys)
        log = cuzk("prove", REQUESTS / "wpost-2k.json", "-o", self.folder / "proof", *words[3:]).stderr
        self.assertIn("opened the derived", log)
        self.assertNotIn("going on with the stock key", log)


class PostOrder(Judged):
    """The chain orders sectors by number and counts each once, under every type and in every partition."""

    def setUp(self) -> None:
        super().setUp()
        cuzk("setup", "wpost-2k", "--params", self.folder, "--seed", 9, "--vk-only")

    def rearranged(self, name: str, *order: int) -> Path:
        source = REQUESTS / f"{name}.json"
        proofs = json.loads(source.read_text())["vanillaProofs"]
        return edited(source, self.folder / f"{name}-{order}.json", vanillaProofs=[proofs[i] for i in order])

    def prove(self, request: Path) -> Path:
        cuzk("prove", request, "-o", self.folder / "proof", "--dev-keys", 9)
        return self.folder / "proof"

    def test_any_order_and_repeats_are_proved(self) -> None:
        names = "wpost-2k", "wpost-2k-type-v1", "wpost-2k-type-v1-partition3"
        requests = [self.rearranged(name, *order) for name in names for order in ((1, 0), (0, 0))]
        requests.append(edited(self.rearranged("wpost-2k", 1, 0), self.folder / "later.json", partitionIndex=5))
        self.assert_proved(requests, self.folder, "--dev-keys", 9)
        for request in requests:
            theirs = json.loads(reference("check", request).stdout)
            self.assertEqual(report("check", request, "--partition", 0)["aux_fingerprint"], theirs["aux_fingerprint"])

    def test_both_give_the_same_verdicts(self) -> None:
        orders = (0, 1), (1, 0), (0,), (0, 0), (1,), (1, 1)
        for proved in (0, 1), (1,):
            proof = self.prove(self.rearranged("wpost-2k", *proved))
            for order in orders:
                words = "verify", self.rearranged("wpost-2k", *order), proof, "--params", self.folder
                status = 0 if set(order) == set(proved) else 1
                reference(*words, status=status)
                cuzk(*words, status=status)

    def test_a_proof_made_for_another_position_is_refused(self) -> None:
        for name in "wpost-2k-type-v1", "wpost-2k-type-v1-partition3":
            request = self.rearranged(name, 1, 1)
            reference("check", request, status=1)
            self.assertIn("orders sectors by number and counts each once", cuzk("check", request, status=1).stdout)

    def test_two_commitments_for_one_sector_are_refused(self) -> None:
        alone = self.rearranged("wpost-2k", 0)
        first, second = map(base64.b64decode, json.loads((REQUESTS / "wpost-2k.json").read_text())["vanillaProofs"])
        proofs = [base64.b64encode(proof).decode() for proof in (first, first[:8] + second[8:])]
        words = "verify", edited(alone, self.folder / "both.json", vanillaProofs=proofs), self.prove(alone)
        reference(*words, "--params", self.folder, status=1)
        self.assertIn("counts each once", error(*words, "--params", self.folder))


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


class NonInteractive(Judged):
    def setUp(self) -> None:
        super().setUp()
        self.keys = self.folder / "keys"
        shutil.copytree(KEYS, self.keys, copy_function=os.symlink)
        cuzk("setup", "inner-product", "--params", self.keys, "--partitions", 13)
        reference("seal", 15, "--seed", 1, "--porep-only", "-o", self.folder)
        self.request = self.folder / "porep-2k-type15.json"

    def test_a_sealed_sector(self) -> None:
        self.assert_proved([self.request], self.keys)

    def test_its_partitions_aggregate_later(self) -> None:
        keys, aggregate = ("--params", self.keys, "--allow-dev-params"), self.folder / "aggregate"
        with daemon(*keys) as address:
            cuzk("prove", self.request, "--partition-proofs", "-o", self.folder, "--addr", address)
        cuzk("aggregate", self.request, "--proofs", self.folder, "-o", aggregate, *keys)
        reference("verify", self.request, aggregate, "--params", self.keys)

    def test_the_stand_in_of_bench(self) -> None:
        found = report("bench", "porep-2k", "-n", 1, "--non-interactive", "--params", self.keys, "--allow-dev-params")
        self.assertEqual(found["non_interactive"]["proof_bytes"], 14164)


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
