"""scripts/compare-routes.py, which must keep up with the workers."""

import json
import sys
import unittest
from pathlib import Path

from harness import PROGRAM, REQUESTS, Case, run

SCRIPT = Path(__file__).resolve().parents[2] / "scripts" / "compare-routes.py"


class Routes(Case):
    def test_both_routes_prove_and_are_timed(self) -> None:
        output = run(sys.executable, SCRIPT, PROGRAM, REQUESTS / "wpost-2k.json", "--rounds", 2, "--device", "cpu")
        report = json.loads(output.stdout)
        self.assertEqual([len(report[route]) for route in ("grpc", "lotus", "lotus_reading")], [2, 2, 2])
        self.assertEqual(report["proof_bytes"], 192)


if __name__ == "__main__":
    unittest.main()
