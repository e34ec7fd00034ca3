"""A skip shows as one, with its reason, in every framework, and fails the run where CUZK_SKIPS does not allow it."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CMOCKA = os.environ["CUZK_SKIPPING_CASES"]
PYTHON = sys.executable, "-B", str(ROOT / "tests/skips/samples/cases.py")
GO = str(ROOT / "tests/go.sh"), "skips/samples/go"


def quoted(*words: object) -> str:
    return " ".join(json.dumps(str(word)) for word in words)


class Run:
    """scripts/test.sh on a folder whose one test, "sample", is this command."""

    def __init__(self, *command: str, **variables: str) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("CUZK_")}
        with tempfile.TemporaryDirectory(prefix="cuzk-") as folder:
            launch = quoted(ROOT / "tests/support/launch.sh", f"{folder}/Testing/skips/sample", *command)
            Path(folder, "CTestTestfile.cmake").write_text(
                f"add_test(sample {launch})\nset_tests_properties(sample PROPERTIES SKIP_RETURN_CODE 77)\n"
            )
            result = subprocess.run(
                [str(ROOT / "scripts/test.sh"), folder], env=inherited | variables, capture_output=True, text=True
            )
        self.succeeded = result.returncode == 0
        (self.shown_as,) = re.findall(r"Test +#1: sample [. *]+(\w+)", result.stdout)
        self.allowed = re.findall(r"(?m)^Skipped  (.*)", result.stdout)
        self.refused = re.findall(r"(?m)^Skipped, but must run here  (.*)", result.stdout)


class Frameworks(unittest.TestCase):
    def assert_skips(self, run: Run, *skips: str) -> None:
        self.assertEqual((run.succeeded, run.shown_as), (True, "Skipped"))
        self.assertCountEqual(run.allowed, skips)

    def test_a_pass_is_a_pass(self) -> None:
        for command in (CMOCKA, "passes"), (*PYTHON, "-v", "Some.test_passes"):
            run = Run(*command, CUZK_SKIPS="none")
            self.assertEqual((run.succeeded, run.shown_as, run.allowed), (True, "Passed", []))

    def test_a_skip_does_not_hide_a_failure(self) -> None:
        run = Run(CMOCKA)
        self.assertEqual((run.succeeded, run.shown_as, len(run.allowed)), (False, "Failed", 3))

    def test_cmocka(self) -> None:
        self.assert_skips(
            Run(CMOCKA, "skips_*"),
            "sample skips_with_a_reason: 2 moons are too few",
            "sample skips_with_no_reason: no reason was given",
        )
        self.assert_skips(Run(CMOCKA, "renamed"), "sample: no case ran")

    def test_unittest(self) -> None:
        self.assert_skips(
            Run(*PYTHON, "-v"), "sample test_skips: it isn't Tuesday", "sample test_skips: the whole class"
        )
        self.assert_skips(Run(*PYTHON), "sample: no reason was given")

    def test_go(self) -> None:
        if subprocess.run([*GO, "version"], capture_output=True).returncode != 0:
            self.skipTest("this needs Go")
        self.assert_skips(
            Run(*GO, "test", "."), "sample TestSkips: the outer reason", "sample TestSkips/inner: the inner reason"
        )
        self.assert_skips(Run(*GO, "test", ".", "-run=Renamed"), "sample: no case ran")

    def test_a_whole_program(self) -> None:
        self.assert_skips(Run("sh", "-c", "echo skipped: no tool; exit 77"), "sample: no tool")
        self.assert_skips(Run("sh", "-c", "echo skipped: no tool"), "sample: no tool")
        self.assert_skips(Run("sh", "-c", "exit 77"), "sample: no reason was given")


class Judging(unittest.TestCase):
    NO_DATA = "sample wants_outside_data: no/such/file is not under CUZK_TEST_DATA"

    def test_ci_fails_on_a_skip_that_is_not_listed(self) -> None:
        run = Run(CMOCKA, "skips_with_a_reason", CUZK_SKIPS="expected")
        self.assertEqual((run.succeeded, run.refused), (False, ["sample skips_with_a_reason: 2 moons are too few"]))

    def test_a_listed_skip_is_expected_only_while_its_cause_holds(self) -> None:
        run = Run(CMOCKA, "wants_*", CUZK_SKIPS="expected")
        self.assertEqual((run.succeeded, run.allowed), (True, [self.NO_DATA]))
        run = Run(CMOCKA, "wants_*", CUZK_SKIPS="expected", CUZK_TEST_DATA=str(ROOT))
        self.assertEqual((run.succeeded, run.refused), (False, [self.NO_DATA]))

    def test_none_allows_none(self) -> None:
        run = Run(CMOCKA, "wants_*", CUZK_SKIPS="none")
        self.assertEqual((run.succeeded, run.refused), (False, [self.NO_DATA]))

    def test_the_gpu_tests_fail_without_a_card(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "nvidia-smi").symlink_to("/bin/false")
            environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}
            command = "make", "-C", str(ROOT), "--assume-old=all", "test-gpu"
            result = subprocess.run(command, env=environment, capture_output=True, text=True)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("there is no GPU", result.stderr)


if __name__ == "__main__":
    unittest.main()
