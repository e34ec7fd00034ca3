"""The fleet's page, in headless Chromium. CUZK_SCREENSHOTS names a folder to keep pictures of it in."""

import base64
import os
import unittest
from pathlib import Path

from browser import Browser
from fleet_case import HOSTILE, FleetCase, Manager, daemon_status, serving
from mock_vast import offer
from servers import Daemon, require


class Page(FleetCase):
    def click(self, selector: str, text: str) -> None:
        script = """const found = [...document.querySelectorAll(arguments[0])].find(
            (each) => each.textContent === arguments[1] && each.checkVisibility());
            found?.click();
            return Boolean(found);"""
        self.manager.wait_for(lambda: self.browser.run(script, selector, text))

    def photograph(self, name: str) -> None:
        if folder := os.environ.get("CUZK_SCREENSHOTS"):
            picture = self.browser.devtools("Page.captureScreenshot", captureBeyondViewport=True)
            Path(folder, f"fleet-{name}.png").write_bytes(base64.b64decode(picture["data"]))

    def test_watching_and_renting(self) -> None:
        daemon = Daemon(self)
        daemon.prove("first job")
        self.add_host("rack-1", f"http://{daemon.http}/status", 0.9)
        self.add_scripted_host("rack-2", b"", 0.9)
        self.add_scripted_host(HOSTILE, daemon_status() | {"recent_failures": [{"secs_ago": 1, "message": HOSTILE}]})
        fault = {"cause": "key", "subject": "winning-32g", "message": "its file is cut short"}
        self.add_scripted_host("rack-3", daemon_status() | {"state": "unready", "faults": [fault]})
        self.allow_renting()
        self.vast.offers += [offer(4, 1.9, gpu_name="H100 SXM", gpu_ram=81559), offer(5, 0.8, geolocation=HOSTILE)]
        self.vast.start = lambda row: self.vast.run_script(row, serving)
        self.manager = Manager(self)
        browser = self.browser = Browser(self)
        browser.emulate(1280, "light")
        browser.open(self.manager.url)
        browser.wait_for("#totals", "2 of 4")
        browser.wait_for("#attention", "rack-2")
        browser.wait_for("#attention", f"a job failed: {HOSTILE}")
        browser.wait_for("#offers", HOSTILE[:60])
        browser.wait_for("#log", "rack-2 is down")
        browser.wait_for("#attention", "rack-3failingnot ready: its file is cut short")
        self.click("#attention button", "rack-3")
        browser.wait_for("#opened .ep-faults", "Key · winning-32gits file is cut short")
        self.click("#hosts button", "rack-1")
        browser.wait_for("#opened .engine-panel", "WindowPoSt")

        self.click("#offers button", "Rent")
        browser.wait_for("dialog[open]", "Enter the token")
        self.click("dialog button", "Close")
        browser.run("document.getElementById('token').value = arguments[0]", self.manager.token)
        self.click("#offers button", "Rent")
        browser.wait_for("dialog[open]", "H100 SXM for $1.900 an hour")
        self.photograph("renting")
        self.click("dialog button", "Cancel")
        self.assertEqual(self.vast.instances, {})
        self.click("#offers button", "Rent")
        self.click("dialog button", "Rent")
        browser.wait_for("#instances", "serving")
        browser.wait_for("#totals", "$1.90 / $2.00")
        self.photograph("wide")
        browser.emulate(400, "dark")
        self.photograph("narrow")
        self.assertTrue(browser.run("return document.documentElement.scrollWidth <= innerWidth"))

        self.click("#instances button", "Log")
        browser.wait_for("dialog[open]", "[2Jlog")
        self.click("dialog button", "Close")
        self.click("#instances button", "Destroy")
        self.click("dialog button", "Destroy")
        browser.wait_for("#instances", "destroyed")
        self.assertEqual(self.vast.instances, {})
        self.click("#instances button", "Ban host")
        self.click("dialog button", "Ban")
        browser.wait_for("#bad-hosts", "204")
        self.click("#bad-hosts button", "Unban")
        browser.wait_for("#bad-hosts", "None.")

        self.assertEqual(browser.run("return [document.title, document.images.length]"), ["cuzk fleet", 1])
        self.assertEqual(browser.console(), [])
        self.manager.stop()
        browser.wait_for("#trouble:not([hidden])", "No answer from the manager")


if __name__ == "__main__":
    require("watch", "chromium", "chromedriver")
    unittest.main()
