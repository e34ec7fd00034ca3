"""Runs the built program as a user would. CTest names it in CUZK_PROGRAM."""

import base64
import contextlib
import json
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PROGRAM = os.environ["CUZK_PROGRAM"]
REQUESTS = Path(__file__).resolve().parents[1] / "data" / "requests"
PATIENCE_SECONDS = 600

# No test here needs a card, and each must behave the same on a machine that has one.
CARDS = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
os.environ["CUDA_VISIBLE_DEVICES"] = ""
os.environ.pop("RUST_LOG", None)

Word = str | int | Path
Result = subprocess.CompletedProcess[str]


def show_cards() -> None:
    """For the tests elsewhere that do need one."""
    os.environ["CUDA_VISIBLE_DEVICES"] = CARDS


def run(*words: Word, status: int = 0) -> Result:
    command = [str(word) for word in words]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if result.returncode != status:
        raise AssertionError(f"{command} gave {result.returncode}, not {status}:\n{result.stdout}{result.stderr}")
    return result


def cuzk(*words: Word, status: int = 0) -> Result:
    return run(PROGRAM, *words, status=status)


def report(*words: Word, status: int = 0) -> Any:
    return json.loads(cuzk(*words, "--json", status=status).stdout)


def error(*words: Word) -> str:
    return cuzk(*words, status=2).stderr


def edited(source: Path, target: Path, **fields: object) -> Path:
    target.write_text(json.dumps(json.loads(source.read_text()) | fields))
    return target


def with_bad_sector(source: Path, target: Path) -> Path:
    """A PoSt request with one bit flipped in a sibling on the last path of its last sector."""
    proofs = json.loads(source.read_text())["vanillaProofs"]
    last = bytearray(base64.b64decode(proofs[-1]))
    last[-100] ^= 1
    return edited(source, target, vanillaProofs=[*proofs[:-1], base64.b64encode(last).decode()])


@contextlib.contextmanager
def daemon(*options: Word) -> Iterator[str]:
    """Yields the address of a daemon on a Unix socket, and expects it to stop cleanly afterwards."""
    with tempfile.TemporaryDirectory(prefix="cuzk-") as folder:
        address, log_path = f"unix://{folder}/socket", Path(folder, "log")
        command = [PROGRAM, "-c", os.devnull, "-l", address, "--device", "cpu", *map(str, options)]
        with log_path.open("w") as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                deadline = time.monotonic() + PATIENCE_SECONDS
                while " ready" not in log_path.read_text():
                    assert process.poll() is None and time.monotonic() < deadline, log_path.read_text()
                    time.sleep(0.02)
                yield address
                process.terminate()
                assert process.wait(PATIENCE_SECONDS) == 0, log_path.read_text()
            finally:
                process.kill()


class Case(unittest.TestCase):
    """Gives each test an empty folder."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="cuzk-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
