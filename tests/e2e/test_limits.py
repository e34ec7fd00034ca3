"""tools/limits, which must keep up with the daemon's commands, status and metrics."""

import json
import sys
import unittest
from pathlib import Path
from typing import Any

from harness import PROGRAM, Case, Result, Word, cuzk, run

TOOL = Path(__file__).resolve().parents[2] / "tools" / "limits" / "measure.py"


def measure(*words: Word, status: int = 0) -> Result:
    return run(sys.executable, "-B", TOOL, PROGRAM, "wpost-2k", "--device", "cpu", *words, status=status)


def figures(*words: Word) -> Any:
    return json.loads(measure(*words).stdout)


class Limits(Case):
    def test_rounds_beside_the_winning_key(self) -> None:
        found = figures("--dev-keys", 1, "--rounds", 2, "--together", 2)
        self.assertEqual([each["disk_bytes"] for each in found["rounds"]], [0, 0])
        self.assertEqual({key["circuit_id"] for key in found["keys"]}, {"wpost-2k", "winning-2k"})
        self.assertEqual(found["retries"], 0)

    def test_a_cold_key_beside_a_queue(self) -> None:
        for circuit in "wpost-2k", "wpost-8m", "winning-2k":
            cuzk("setup", circuit, "--params", self.folder)
        found = figures("--beside", "wpost-8m", "--cold", self.folder, "--allow-dev-params")
        self.assertEqual(found["key_loads"], 1)
        self.assertGreaterEqual(len(found["queue_seconds"]), 2)
        self.assertGreaterEqual(found["winning"]["count"], 1)
        self.assertGreater(found["disk_bytes_per_second"], 0)
        self.assertTrue(0 < found["post"]["seconds_until_on_device"] < found["post"]["seconds"], found)

    def test_a_failure_names_its_cause(self) -> None:
        self.assertIn("has no .params file", measure("--cold", self.folder, status=2).stderr)
        self.assertIn("another circuit", measure("--beside", "wpost-2k", status=2).stderr)
        self.assertRegex(measure("--vram", "lots", status=1).stderr, '(?s)"lots" is not a size.*did not start')


if __name__ == "__main__":
    unittest.main()
