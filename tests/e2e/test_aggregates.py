"""cuzk aggregate, and verify of what it writes. The proofs are forged under a key made for that, which takes no time."""

import base64
import json
import os
import resource
import shutil
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from harness import REQUESTS, Case, Word, cuzk, edited, error, report, run

REFERENCE = os.environ.get("CUZK_REFERENCE", "")
needs_reference = unittest.skipUnless(REFERENCE, "CUZK_REFERENCE is not set; run make test-reference")


def flip(path: Path, position: int, mask: int) -> None:
    data = bytearray(path.read_bytes())
    data[position] ^= mask
    path.write_bytes(data)


class Sectors(Case):
    def setUp(self) -> None:
        super().setUp()
        self.keys, self.ours, self.theirs = self.folder / "keys", self.folder / "ours", self.folder / "theirs"
        self.srs = self.keys / "v28-fil-inner-product-v1.srs"
        self.options: list[Word] = ["--proofs", self.folder, "-o", self.ours, "--params", self.keys]

    def forged(self, requests: list[Path]) -> list[Path]:
        run(os.environ["CUZK_FORGER"], self.keys, *requests)
        return requests

    def samples(self, count: int) -> list[Path]:
        requests = [self.folder / f"sector-{i}.json" for i in range(count)]
        for seed, request in enumerate(requests):
            cuzk("sample", "porep-2k", "--seed", seed, "-o", request)
        return self.forged(requests)

    def aggregating(self, requests: list[Path]) -> list[Word]:
        return ["aggregate", *requests, *self.options, "--allow-dev-params"]

    def joined_proofs(self, requests: list[Path]) -> Path:
        joined = self.folder / "joined"
        joined.write_bytes(b"".join(request.with_suffix(".proof").read_bytes() for request in requests))
        return joined

    def assert_verdicts(self, requests: list[Path], aggregate: Path, valid: bool) -> None:
        cuzk("verify", *requests, aggregate, "--params", self.keys, status=0 if valid else 1)
        run(REFERENCE, "verify-aggregate", aggregate, *requests, "--params", self.keys, status=0 if valid else 1)


class Commands(Sectors):
    def setUp(self) -> None:
        super().setUp()
        self.requests = self.samples(3)
        cuzk("setup", "inner-product", "--params", self.keys, "--partitions", 3)

    def test_an_aggregate_verifies_for_its_sectors_in_their_order(self) -> None:
        made = report(*self.aggregating(self.requests))
        self.assertEqual((made["sectors"], made["aggregate_bytes"], self.ours.stat().st_size), (3, 8212, 8212))
        verdict = report("verify", *self.requests, self.ours, "--params", self.keys)
        self.assertEqual((verdict["valid"], verdict["published_key"]), (True, False))
        for requests, reason in (self.requests[::-1], "in this order"), (self.requests[:2], "has 8212 bytes"):
            self.assertIn(reason, cuzk("verify", *requests, self.ours, "--params", self.keys, status=1).stdout)
        joined = self.joined_proofs(self.requests)
        self.assertIn("own proofs", cuzk("verify", *self.requests, joined, "--params", self.keys, status=1).stdout)
        cuzk(*self.aggregating(self.requests[:1]))
        cuzk("verify", self.requests[0], self.ours, "--params", self.keys)

    def test_the_sector_at_fault_is_named(self) -> None:
        proof = self.requests[1].with_suffix(".proof")
        good = proof.read_bytes()
        sector = json.loads(self.requests[1].read_text())["sectorNumber"]
        for spoiled, message in {
            self.requests[0].with_suffix(".proof").read_bytes(): f"sector-1.json, sector {sector} of miner",
            bytes(len(good)): f"sector-1.json, sector {sector} of miner",
            good[:-1]: "sector-1.json has 191 bytes, not 192",
            bytes(5236): "sector-1.json is an aggregate",
        }.items():
            proof.write_bytes(spoiled)
            self.assertIn(message, error(*self.aggregating(self.requests)))
        proof.unlink()
        self.assertIn(str(proof), error(*self.aggregating(self.requests)))
        self.assertFalse(self.ours.exists())

    def test_only_poreps_of_one_type(self) -> None:
        for name, message in {"porep-2k-type0": "of one seal type", "snap-2k": "aggregates only of PoRep"}.items():
            other = Path(shutil.copy(REQUESTS / f"{name}.json", self.folder))
            other.with_suffix(".proof").write_bytes(bytes(192))
            self.assertIn(message, error(*self.aggregating([self.requests[0], other])))

    def test_no_input_is_replaced(self) -> None:
        for victim in self.requests[0], self.requests[2].with_suffix(".proof"), self.srs, *self.keys.glob("*.vk"):
            self.assertIn("would replace", error(*self.aggregating(self.requests), "-o", victim))
        self.assertIn("it is a folder", error(*self.aggregating(self.requests), "-o", self.folder))

    def test_faults_of_the_srs(self) -> None:
        self.assertIn("not the published SRS", error("aggregate", *self.requests, *self.options))
        self.assertIn("is for up to 4 partitions", error(*self.aggregating(self.requests * 2)))
        flip(self.srs, 4 + 48 * 5, 0x20)  # another point of the group
        self.assertIn("the SRS is damaged", error(*self.aggregating(self.requests)))
        self.srs.unlink()
        self.assertIn("cuzk params fetch inner-product", error(*self.aggregating(self.requests)))
        cuzk("verify", self.requests[0], self.requests[0].with_suffix(".proof"), "--params", self.keys)


@needs_reference
class AgainstTheReference(Sectors):
    def assert_same_aggregate(self, requests: list[Path]) -> None:
        cuzk(*self.aggregating(requests))
        run(REFERENCE, "aggregate", self.joined_proofs(requests), *requests, "-o", self.theirs, "--params", self.keys)
        self.assertEqual(self.ours.read_bytes(), self.theirs.read_bytes())
        self.assert_verdicts(requests, self.ours, True)
        self.assert_verdicts([requests[1], requests[0], *requests[2:]], self.ours, False)
        for position in 1440, -48:  # the other sign of a sum, and of an opening
            flip(self.ours, position, 0x20)
            self.assert_verdicts(requests, self.ours, False)
            flip(self.ours, position, 0x20)
        flip(self.ours, 7, 1)  # no element at all, which their library refuses with an error
        cuzk("verify", *requests, self.ours, "--params", self.keys, status=1)
        refusal = run(REFERENCE, "verify-aggregate", self.ours, *requests, "--params", self.keys, status=2)
        self.assertIn("invalid compression point", refusal.stderr)

    def test_interactive_sectors_under_their_srs(self) -> None:
        requests = self.samples(8)
        run(REFERENCE, "srs", 8, "--params", self.keys)
        for count in 2, 5, 8:
            self.assert_same_aggregate(requests[:count])

    def test_non_interactive_sectors_under_our_srs(self) -> None:
        requests = []
        for seed in 1, 2:
            run(REFERENCE, "seal", 15, "--seed", seed, "--porep-only", "-o", self.folder / str(seed))
            requests.append((self.folder / str(seed) / "porep-2k-type15.json").rename(self.folder / f"{seed}.json"))
        cuzk("setup", "inner-product", "--params", self.keys, "--partitions", 26)
        self.assert_same_aggregate(self.forged(requests))

        alone, partitions = requests[0], requests[0].with_suffix(".proof")
        cuzk(*self.aggregating([alone]))
        for proof, theirs, ours in (self.ours, 0, 0), (partitions, 2, 1):
            run(REFERENCE, "verify", alone, proof, "--params", self.keys, status=theirs)
            cuzk("verify", alone, proof, "--params", self.keys, status=ours)
        cuzk("verify", alone, partitions, "--params", self.keys, "--partition-proofs")


def without_openings(source: Path, target: Path) -> Path:
    """The reference holds every request in memory, and reads only their commitments."""
    envelope = json.loads(base64.b64decode(json.loads(source.read_text())["vanillaProof"]))
    output = json.loads(base64.b64decode(envelope["Phase1Out"])) | {"vanilla_proofs": {"StackedDrg2KiBV1": []}}
    envelope["Phase1Out"] = base64.b64encode(json.dumps(output).encode()).decode()
    return edited(source, target, vanillaProof=base64.b64encode(json.dumps(envelope).encode()).decode())


def timed(label: str, work: Callable[[], object]) -> None:
    def seconds() -> tuple[float, float]:
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = seconds()
    work()
    wall, cpu = (end - start for start, end in zip(before, seconds(), strict=True))
    print(f"{label}: {wall:.1f} s, and {cpu:.1f} s of CPU time", flush=True)


@needs_reference
class Largest(Sectors):
    def test_8192_proofs(self) -> None:
        """They are different proofs of 31 sectors. The times are printed, and not judged."""
        sectors = self.samples(31)
        stripped = [without_openings(sector, sector.with_suffix(".short")) for sector in sectors]
        requests = [self.folder / f"{i}.json" for i in range(8192)]
        for i, request in enumerate(requests):
            request.symlink_to(sectors[i % len(sectors)])
        short = [stripped[i % len(sectors)] for i in range(len(requests))]
        joined, keys = self.joined_proofs(self.forged(requests)), ("--params", self.keys)
        cuzk("setup", "inner-product", *keys)

        timed("cuzk aggregate", lambda: cuzk(*self.aggregating(requests)))
        timed("cuzk verify, nearly all reading requests", lambda: cuzk("verify", *requests, self.ours, *keys))
        timed("reference aggregate", lambda: run(REFERENCE, "aggregate", joined, *short, "-o", self.theirs, *keys))
        self.assertEqual(self.ours.read_bytes(), self.theirs.read_bytes())
        run(REFERENCE, "verify-aggregate", self.ours, *short, *keys)
        two = self.joined_proofs(requests[:2])
        timed("reference, reading the SRS", lambda: run(REFERENCE, "aggregate", two, *short[:2], "-o", two, *keys))


if __name__ == "__main__":
    unittest.main()
