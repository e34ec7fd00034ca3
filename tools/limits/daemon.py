"""A daemon of our own in a temporary folder, driven by the commands that its operator has."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

POLL_SECONDS, EVICTING_SECONDS = 0.05, 120


@dataclass
class Daemon:
    program: str
    folder: Path
    pid: int
    status_address: str

    def run(self, *words: object) -> str:
        result = subprocess.run([self.program, *map(str, words)], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"cuzk {words[0]} failed: {result.stderr}")
        return result.stdout

    def ask(self, *words: object) -> Any:
        return json.loads(self.run(*words, "--addr", f"unix://{self.folder}/socket", "--json"))

    def sample(self, circuit: str, seed: int) -> Path:
        path = self.folder / f"{circuit}-{seed}.json"
        self.run("sample", circuit, "--seed", seed, "-o", path)
        return path

    def prove(self, request: Path) -> float:
        """Returns its seconds. The daemon verifies every proof before it answers."""
        return float(self.ask("prove", request, "-o", request.with_suffix(".proof"))["proofs"][0]["seconds"])

    def evict(self, circuit: str) -> None:
        """That is refused while the key is being moved."""
        deadline = time.monotonic() + EVICTING_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(SystemExit):
                self.ask("evict", circuit)
                return
            time.sleep(POLL_SECONDS)
        self.ask("evict", circuit)

    def get(self, path: str) -> str:
        with contextlib.closing(http.client.HTTPConnection(self.status_address)) as connection:
            connection.request("GET", path)
            return connection.getresponse().read().decode()

    def status(self) -> Any:
        return json.loads(self.get("/status"))

    def metric(self, name: str) -> int:
        (value,) = re.findall(rf"^cuzk_{name} (\d+)$", self.get("/metrics"), re.MULTILINE)
        return int(value)


def await_line(process: subprocess.Popen[bytes], log: Path, pattern: str) -> re.Match[str]:
    while not (found := re.search(pattern, log.read_text())):
        if process.poll() is not None:
            raise SystemExit("the daemon did not start")
        time.sleep(POLL_SECONDS)
    return found


@contextlib.contextmanager
def started(launcher: list[str], program: str, options: list[str]) -> Iterator[Daemon]:
    """Prints the daemon's log if anything fails."""
    with tempfile.TemporaryDirectory(prefix="cuzk-") as name:
        log = Path(name, "log")
        own = ["-c", os.devnull, "-l", f"unix://{name}/socket", "--status-listen", "127.0.0.1:0", "--log-level", "info"]
        with log.open("w") as file:
            process = subprocess.Popen([*launcher, program, "serve", *own, *options], stdout=file, stderr=file)
        try:
            address = await_line(process, log, r"HTTP listens on ([\d.:]+)\D")[1]
            await_line(process, log, r"\bready\b")
            yield Daemon(program, Path(name), process.pid, address)
        except SystemExit as failure:
            raise SystemExit(f"{log.read_text()}\n{failure}") from failure
        finally:
            process.kill()  # it has nothing to save, and a drain would wait for the jobs in hand
            process.wait()
