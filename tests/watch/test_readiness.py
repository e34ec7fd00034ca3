"""Each way of watching a daemon gives the cause when it is not ready, and drops it when that is mended."""

import os
import re
import unittest
from pathlib import Path

from harness import Case, cuzk, report
from servers import Daemon


class Readiness(Case):
    def test_no_keys_then_a_cut_key_then_a_sound_one(self) -> None:
        self.keys = self.folder / "the \x1b[2J keys"
        self.keys.mkdir()
        self.daemon = Daemon(self, keys=self.keys)
        self.assertIn(str(self.keys), self.expect_fault("key_folder", "params"))

        made = report("setup", "wpost-2k", "--params", self.folder)
        params, vk = Path(made["params"]), Path(made["vk"])
        cut = self.folder / "cut"
        cut.write_bytes(params.read_bytes()[:100_000])
        vk.rename(self.keys / vk.name)
        cut.rename(self.keys / params.name)
        self.assertIn("cut short", self.expect_fault("key", "wpost-2k"))

        params.rename(self.keys / params.name)
        self.daemon.wait_for(lambda: self.daemon.status()["state"] == "ready")
        self.assertEqual(self.daemon.status()["faults"], [])
        self.assertEqual(self.metrics(), ["cuzk_ready 1"])
        self.assertEqual(self.doctor(status=0), [("ok", "it is ready")])

    def metrics(self) -> list[str]:
        return re.findall(r"(?m)^cuzk_(?:ready|fault)\b.*", self.daemon.get("/metrics"))

    def doctor(self, status: int) -> list[tuple[str, str]]:
        settings = "-c", os.devnull, "--device", "cpu", "--params", self.keys, "--allow-dev-params"
        checks = report("doctor", "--quick", "--listen", self.daemon.address, *settings, status=status)["checks"]
        return [(each["result"], each["finding"]) for each in checks if each["check"] == "daemon"]

    def expect_fault(self, cause: str, subject: str) -> str:
        self.daemon.wait_for(lambda: self.daemon.status()["state"] == "unready")
        self.daemon.wait_for(lambda: [each["subject"] for each in self.daemon.status()["faults"]] == [subject])
        status = self.daemon.status()
        (fault,) = status["faults"]
        message: str = fault["message"]
        self.assertEqual((status["state"], fault["cause"]), ("unready", cause))
        self.assertEqual(self.metrics(), ["cuzk_ready 0", f'cuzk_fault{{cause="{cause}",subject="{subject}"}} 1'])

        asked = report("status", "--addr", self.daemon.address)
        self.assertEqual((asked["state"], asked["faults"]), ("unready", [fault]))
        text = cuzk("status", "--addr", self.daemon.address).stdout
        self.assertTrue(text.startswith("state: unready\nfaults:"), text)
        self.assertIn(message.replace("\x1b", "\\u001b"), text)
        self.assertEqual(self.doctor(status=1), [("problem", f"it is not ready: {message}")])

        fleet = self.folder / "fleet.toml"
        fleet.write_text(f'[[host]]\nname = "one"\nstatus_url = "http://{self.daemon.http}/status"\n')
        (host,) = report("fleet", "status", fleet)["hosts"]
        self.assertEqual((host["state"], host["note"]), ("failing", f"not ready: {message}"))
        return message


if __name__ == "__main__":
    unittest.main()
