"""What commands show on a terminal."""

import os
import pty
import subprocess
import unittest

from harness import PROGRAM, REQUESTS, Case, Word, cuzk, error
from servers import HOSTILE_IDS, WPOST, Daemon


class Terminal:
    def __init__(self, case: Case, *words: Word) -> None:
        self.screen, terminal = pty.openpty()
        self.process = subprocess.Popen([PROGRAM, *map(str, words)], stdout=terminal, stderr=terminal)
        os.close(terminal)
        case.addCleanup(os.close, self.screen)
        case.addCleanup(self.process.wait)
        case.addCleanup(self.process.kill)

    def read(self, until: str | None = None) -> str:
        shown = b""
        while until is None or until.encode() not in shown:
            try:
                shown += os.read(self.screen, 4096)
            except OSError:  # the program has ended
                assert until is None, shown
                break
        return shown.decode(errors="replace").replace("\r\n", "\n")


class Screens(Case):
    def test_status_is_tables_and_a_proof_a_few_lines(self) -> None:
        daemon = Daemon(self)
        at = "--addr", daemon.address
        proved = Terminal(self, "prove", WPOST, "-o", self.folder / "proof", *at).read()
        self.assertRegex(proved, r"Proved .* in [\d.]+ s\nWrote 192 bytes to .*\nSeconds: queue .* device [\d.]+\n$")
        daemon.prove(HOSTILE_IDS[3], damaged=True)
        # Making its key takes far longer than the rest of this test.
        Terminal(self, "prove", REQUESTS / "porep-2k-type5.json", "-o", self.folder / "slow", *at)
        daemon.wait_for(lambda: len(daemon.status()["pipelines"]) == 3)

        screen = Terminal(self, "status", *at).read()
        self.assertRegex(screen, r"^cuzk [\d.]+ is ready\. In \d+ \w+ it has completed 1 and failed 1\.\n")
        self.assertRegex(screen, r"\nDEVICE  NAME +HEALTH  LOAD  VRAM\n0       CPU.*  ok      \d+% +-\n")
        self.assertRegex(screen, r"\nwpost-2k +hot ")
        self.assertRegex(screen, r"\nporep-c2 +(queued|running) ")
        self.assertRegex(screen, r" ago +window-post +\\u001b.*1 of 2 sectors is bad")
        self.assertNotIn("\x1b", screen)
        self.assertIn("\ntotal_proofs_completed: 1\n", cuzk("status", *at).stdout)

    def test_a_watch_outlasts_its_daemon(self) -> None:
        daemon = Daemon(self, keys=self.folder / "absent")
        self.assertIn("needs a terminal", error("status", "--watch", "--addr", daemon.address))
        terminal = Terminal(self, "status", "--watch", "--addr", daemon.address)
        self.assertRegex(terminal.read(until="No job has failed"), "\nFault: .*absent")
        daemon.process.kill()
        terminal.read(until="error: ")
        self.assertIsNone(terminal.process.poll())


if __name__ == "__main__":
    unittest.main()
