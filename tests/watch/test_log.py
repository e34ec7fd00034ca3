"""A daemon whose log nobody takes still proves, answers and ends."""

import contextlib
import json
import os
import re
import subprocess
import unittest

from harness import PATIENCE_SECONDS, PROGRAM, Case, Word, cuzk
from servers import KEY_SEED, WPOST, free_port, get, wait_for


class StuckLog(Case):
    def full_pipe(self) -> tuple[int, int]:
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        os.set_blocking(writing, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writing, b"\n" * 4096)
        os.set_blocking(writing, True)
        return reading, writing

    def start(self, log: int, *options: Word) -> "subprocess.Popen[bytes]":
        self.address, self.http = f"unix://{self.folder}/socket", f"127.0.0.1:{free_port()}"
        listen = "--listen", self.address, "--status-listen", self.http
        prover = "--device", "cpu", "--threads", 1, "--dev-keys", KEY_SEED, "--params", self.folder
        process = subprocess.Popen(list(map(str, (PROGRAM, "-c", os.devnull, *listen, *prover, *options))), stderr=log)
        os.close(log)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def wait_until_ready(self) -> None:
        def health() -> str | None:
            with contextlib.suppress(OSError):
                return get(f"http://{self.http}/healthz")
            return None

        wait_for(health, lambda: "it never became ready")

    def test_a_full_pipe_holds_up_neither_proofs_nor_the_exit(self) -> None:
        daemon = self.start(self.full_pipe()[1], "--log-level", "debug")
        self.wait_until_ready()
        cuzk("prove", WPOST, "-o", self.folder / "proof", "--addr", self.address)
        daemon.terminate()
        self.assertEqual(daemon.wait(PATIENCE_SECONDS), 0)

    def test_nor_an_exit_for_an_error(self) -> None:
        daemon = self.start(self.full_pipe()[1], "--device", "cuda")
        self.assertEqual(daemon.wait(PATIENCE_SECONDS), 2)

    def test_a_late_reader_gets_every_line_in_order(self) -> None:
        reading, writing = self.full_pipe()
        daemon = self.start(writing)
        self.wait_until_ready()
        with open(reading, closefd=False) as log:
            first = next(line for line in log if line.strip())
            daemon.terminate()
            self.assertRegex(first + log.read(), r"(?s)is starting\n.* ready\n.* stopped\n$")

    def test_lost_lines_are_counted(self) -> None:
        self.start(os.open("/dev/full", os.O_WRONLY))
        self.wait_until_ready()
        metric = re.compile(r"(?m)^cuzk_log_lines_dropped_total ([1-9]\d*)$")
        dropped = wait_for(lambda: metric.search(get(f"http://{self.http}/metrics")), lambda: "nothing was dropped")
        counters = json.loads(get(f"http://{self.http}/status"))["counters"]
        self.assertGreaterEqual(counters["log_lines_dropped"], int(dropped[1]))


if __name__ == "__main__":
    unittest.main()
