"""cuzk plan: that the engine does what it says, and that docs/sizing.md shows what it prints."""

import os
import re
import unittest
from pathlib import Path
from typing import Any

from harness import Case, Word, cuzk, error, report

MIB, GIB = 2**20, 2**30


def plan(*words: Word) -> Any:
    return report("plan", *words, "-c", os.devnull)


class Small(Case):
    def test_another_machine(self) -> None:
        found = plan("wpost-2k", "winning-2k", "--gpus", 3, "--vram", "9.5GiB", "--ram", "64G")
        self.assertEqual((found["gpus"], found["vram_bytes"], found["ram_bytes"]), (3, 9.5 * GIB, 64 * GIB))
        rows = [(row["circuit"], row["fits"], row["vram_bytes"] > 0, row["disk_bytes"]) for row in found["circuits"]]
        self.assertEqual(rows, [("wpost-2k", True, True, 0), ("winning-2k", True, True, 0)])
        (row,) = plan("wpost-2k", "--vram", "500MiB")["circuits"]
        self.assertEqual((row["fits"], "of VRAM" in row["reason"]), (False, True))

    def test_this_machine_has_no_card(self) -> None:
        self.assertEqual(plan("wpost-2k")["gpus"], 0)
        self.assertIn("give one with --vram", error("plan", "wpost-2k", "-c", os.devnull, "--gpus", 2))

    def test_a_size_needs_its_unit(self) -> None:
        for option in "--vram", "--ram":
            self.assertIn("unit", error("plan", "wpost-2k", "-c", os.devnull, option, 24))


class Large(Case):
    def test_a_proof_reads_from_disk_what_was_planned(self) -> None:
        cuzk("setup", "winning-2k", "--params", self.folder)
        too_little, enough = 1, 4096
        while enough - too_little > 1:
            middle = (too_little + enough) // 2
            fits = plan("winning-2k", "--gpus", 0, "--set", f"memory.total_budget={middle}MiB")["circuits"][0]["fits"]
            too_little, enough = (too_little, middle) if fits else (middle, enough)

        def bench(mib: int, status: int = 0) -> Any:
            options = "--params", self.folder, "--allow-dev-params", "--set", f"memory.total_budget={mib}MiB"
            return report("bench", "winning-2k", "-n", 1, *options, status=status)

        (planned,) = plan("winning-2k", "--gpus", 0, "--set", f"memory.total_budget={enough + 4}MiB")["circuits"]
        found = bench(enough + 4)
        self.assertGreater(min(planned["ram_bytes"], planned["disk_bytes"]), MIB)
        self.assertAlmostEqual(found["key_host_bytes"], planned["ram_bytes"], delta=MIB / 4)
        self.assertAlmostEqual(found["key_disk_bytes"], planned["disk_bytes"], delta=MIB / 4)
        self.assertAlmostEqual(found["disk_bytes_per_proof"], planned["disk_bytes_per_proof"], delta=MIB / 4)
        self.assertEqual(found["proofs"][0]["disk_bytes"], found["disk_bytes_per_proof"])
        self.assertIn("winning-2k needs", bench(too_little - 2, status=2)["error"])

    def test_the_manuals_worked_cases(self) -> None:
        page = Path(__file__).resolve().parents[2].joinpath("docs/sizing.md").read_text()
        cases = re.findall(r"^    \$ cuzk (plan .*)\n((?:    .*\n|\n(?=    ))+)", page, re.MULTILINE)
        self.assertGreaterEqual(len(cases), 4)
        for command, shown in cases:
            with self.subTest(command):
                self.assertEqual(cuzk(*command.split(), "-c", os.devnull).stdout, re.sub("(?m)^    ", "", shown))


if __name__ == "__main__":
    unittest.main()
