"""A daemon that a test may kill and start again at the same address."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from harness import PATIENCE_SECONDS, PROGRAM, Case, Word

T = TypeVar("T")


def eventually(find: Callable[[], T | None], explain: Callable[[], str] = str) -> T:
    deadline = time.monotonic() + PATIENCE_SECONDS / 2
    while not (found := find()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.02)
    return found


class MortalDaemon:
    def __init__(self, case: Case, *options: Word, environment: dict[str, str] | None = None) -> None:
        self.case, self.address, self.log_path = case, f"unix://{case.folder}/socket", Path(case.folder, "log")
        self.options = [str(word) for word in ("-c", os.devnull, "-l", self.address, "--device", "cpu", *options)]
        self.environment = os.environ | (environment or {})

    def start(self) -> None:
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen([PROGRAM, *self.options], stdout=log, stderr=log, env=self.environment)
        self.case.addCleanup(self.process.wait)
        self.case.addCleanup(self.process.kill)
        self.wait_for_log(" ready")

    def log(self) -> str:
        return self.log_path.read_text()

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def find() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not ended, self.log()
            return match

        return eventually(find, self.log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def wait_for_exit(self) -> None:
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.log()

    def stop(self) -> None:
        self.process.terminate()
        self.wait_for_exit()
