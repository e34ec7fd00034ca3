"""Daemons and other people's servers, on loopback."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from harness import PATIENCE_SECONDS, PROGRAM, REQUESTS, Case, Word, cuzk, edited, report, with_bad_sector

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
WPOST = REQUESTS / "wpost-2k.json"
KEY_SEED = 1
SKIPPED = 77

# Each tries to break out of one of the places where a request's id is shown.
HOSTILE_IDS = [
    '<img src=x onerror="document.title=1"></bdi><script>document.title=1</script>',
    '"},{"injected":"\\',
    'x"} 1\ncuzk_injected 1\r\n2026-01-01T00:00:00.000Z info  injected',
    "\x1b[2J\u202e\u2028 %s%n ${1} &amp; 証明 🦀",
    "W" * 255,
]

CACHE = os.environ.get("CUZK_CACHE") or f"{os.environ.get('XDG_CACHE_HOME') or Path.home() / '.cache'}/cuzk"
os.environ["PATH"] += f":/usr/sbin:{CACHE}/prometheus/usr/bin:{CACHE}/kubernetes/bin"
os.environ["no_proxy"] = "*"

Found = TypeVar("Found")


def require(purpose: str, *tools: str) -> None:
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        print(f"skipped: this needs {' and '.join(missing)}; run scripts/setup.sh {purpose}")
        sys.exit(SKIPPED)


def wait_for(look: Callable[[], Found | None], evidence: Callable[[], object]) -> Found:
    deadline = time.monotonic() + PATIENCE_SECONDS / 5
    while not (found := look()):
        assert time.monotonic() < deadline, evidence()
        time.sleep(0.03)
    return found


def get(url: str) -> str:
    with urllib.request.urlopen(url, timeout=PATIENCE_SECONDS) as response:
        return str(response.read().decode())


def free_port() -> int:
    """For a server that cannot say which port the kernel gave it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Server:
    """A process that lasts until the end of the test."""

    def __init__(self, case: Case, name: str, *command: Word) -> None:
        self.log_path = case.folder / f"{name}.log"
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        case.addCleanup(self.process.wait)
        case.addCleanup(self.process.kill)

    def log(self) -> str:
        return self.log_path.read_text()

    def wait_for(self, look: Callable[[], Found | None]) -> Found:
        def while_it_runs() -> Found | None:
            ended = self.process.poll() is not None
            found = look()
            assert found or not ended, self.log()
            return found

        return wait_for(while_it_runs, self.log)

    def logged(self, pattern: str) -> re.Match[str]:
        return self.wait_for(lambda: re.search(pattern, self.log()))


class Daemon(Server):
    """It makes its keys from a seed, unless `keys` names a folder."""

    def __init__(
        self, case: Case, *options: Word, name: str = "daemon", config: Word = os.devnull, keys: Path | None = None
    ) -> None:
        self.case, self.folder = case, case.folder
        listen = "--listen", "127.0.0.1:0", "--status-listen", "127.0.0.1:0"
        source: list[Word] = ["--allow-dev-params"] if keys else ["--dev-keys", KEY_SEED]
        prover = "--device", "cpu", "--threads", 1, *source, "--params", keys or case.folder
        super().__init__(case, name, PROGRAM, "-c", config, *listen, *prover, *options)
        self.address = self.logged(r"gRPC listens on ([\d.:]+)\D")[1]
        self.http = self.logged(r"HTTP listens on ([\d.:]+)\D")[1]
        self.logged(r"\bready\b")

    def get(self, path: str) -> str:
        return get(f"http://{self.http}{path}")

    def status(self) -> Any:
        return json.loads(self.get("/status"))

    def jobs(self, *options: Word) -> Any:
        return report("jobs", "--addr", self.address, *options)["jobs"]

    def start_slow_job(self, kind: str, request_id: str) -> "subprocess.Popen[bytes]":
        """Gives its caller, once it is live. Making its key takes far longer than the rest of a test."""
        request = self.folder / "slow.json"
        cuzk("sample", f"{kind}-{'32g' if kind == 'winning' else '2k'}", "-o", request)
        edited(request, request, requestId=request_id)
        caller = Server(self.case, "caller", PROGRAM, "prove", request, "-o", os.devnull, "--addr", self.address)
        caller.wait_for(lambda: request_id in [job["job_id"] for job in self.status()["pipelines"]])
        return caller.process

    def prove(self, request_id: str, *, damaged: bool = False) -> None:
        request = edited(WPOST, self.folder / "request.json", requestId=request_id)
        if damaged:
            with_bad_sector(request, request)
        cuzk("prove", request, "-o", self.folder / "proof", "--addr", self.address, status=2 if damaged else 0)
