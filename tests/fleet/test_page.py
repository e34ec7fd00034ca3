"""The fleet's page, in headless Chromium. CUZK_SCREENSHOTS names a folder to keep pictures of it in."""

import base64
import os
import threading
import unittest
from pathlib import Path

from browser import Browser
from fleet_case import HOSTILE, FleetCase, Manager, daemon_status, serving
from mock_vast import Reply, Request, Row, offer
from servers import Daemon, free_port, require


class PageCase(FleetCase):
    manager: Manager
    browser: Browser

    def click(self, selector: str, text: str) -> None:
        script = """const found = [...document.querySelectorAll(arguments[0])].find(
            (each) => each.textContent === arguments[1] && each.checkVisibility() && !each.disabled);
            found?.click();
            return Boolean(found);"""
        self.manager.wait_for(lambda: self.browser.run(script, selector, text))

    def photograph(self, name: str) -> None:
        if folder := os.environ.get("CUZK_SCREENSHOTS"):
            picture = self.browser.devtools("Page.captureScreenshot", captureBeyondViewport=True)
            Path(folder, f"fleet-{name}.png").write_bytes(base64.b64decode(picture["data"]))


class Page(PageCase):
    def test_watching_and_renting(self) -> None:
        daemon = Daemon(self)
        daemon.prove("first job")
        self.add_host("rack-1", f"http://{daemon.http}/status", 0.9)
        self.add_scripted_host("rack-2", b"", 0.9)
        self.add_scripted_host(HOSTILE, daemon_status() | {"recent_failures": [{"secs_ago": 1, "message": HOSTILE}]})
        fault = {"cause": "key", "subject": "winning-32g", "message": "its file is cut short"}
        self.add_scripted_host("rack-3", daemon_status() | {"state": "unready", "faults": [fault]})
        self.allow_renting()
        self.configure(worker__circuits=None)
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
        browser.wait_for("#hosts", "(projected)")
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


class Mishaps(PageCase):
    """On a phone, with hasty fingers and a bad service. One test, since a browser is slow to start."""

    def test_nothing_happens_unread_or_untold(self) -> None:
        self.counters = daemon_status()["counters"]
        for name in "one", "two":
            self.add_scripted_host(name, daemon_status() | {"counters": self.counters})
        self.allow_renting()
        self.vast.start = lambda row: self.vast.run_script(row, serving)
        self.instance = self.rent(3)
        self.listen = f"127.0.0.1:{free_port()}"
        self.manager, self.browser = Manager(self, self.listen), Browser(self)
        self.browser.emulate(390, "light")
        self.browser.open(self.manager.url)
        self.browser.run("document.getElementById('token').value = arguments[0]", self.manager.token)
        self.browser.wait_for("#offers > p", "s old")
        self.browser.wait_for("#instances", "serving")
        self.photograph("phone")
        wide = "return [...document.querySelectorAll('html, .card > div')].filter((e) => e.scrollWidth > e.clientWidth)"
        self.assertEqual(self.browser.run(wide), [])
        self.focus_outlives_updates()
        self.a_double_tap_confirms_nothing()
        self.a_late_answer_changes_no_other_question()
        self.local_actions_work_while_the_service_hangs()
        self.a_failed_destruction_is_followed()
        self.a_rental_is_followed_through_a_restart()

    def centre(self, selector: str, text: str) -> tuple[float, float]:
        script = """const found = [...document.querySelectorAll(arguments[0])].find((e) => e.textContent === arguments[1]);
            found.scrollIntoView({block: "center"});
            const box = found.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2]"""
        x, y = self.browser.run(script, selector, text)
        return x, y

    def focus_outlives_updates(self) -> None:
        self.browser.run("document.querySelector('#hosts button').focus()")
        self.counters["queue_depth"] = 4321
        self.browser.wait_for("#hosts", "4,321")
        self.browser.type_key("Tab", 9)
        self.assertEqual(self.browser.run("return document.activeElement.textContent"), "two")

    def a_double_tap_confirms_nothing(self) -> None:
        script = """[...document.querySelectorAll("#instances button")].at(-1).click();
            const buttons = [...document.querySelectorAll("dialog button")];
            for (const each of buttons) each.dispatchEvent(new MouseEvent("click", {detail: each.disabled ? 2 : 1}));
            return buttons.map((each) => [each.textContent, each.disabled])"""
        self.assertEqual(self.browser.run(script), [["Destroy", True], ["Cancel", False]])
        self.browser.wait_for("dialog[open] button:enabled", "Destroy")
        self.browser.press(*self.centre("dialog button", "Destroy"), count=2)
        self.assertEqual(self.browser.texts("dialog[open] h2"), [f"Destroy instance {self.instance}?"])
        self.browser.run("document.querySelector('dialog [autofocus]').focus()")
        self.browser.type_key("Enter", 13, "\r")
        self.assertEqual((self.browser.texts("dialog[open]"), self.vast.sent("DELETE")), ([], []))

    def hold(self, method: str | None) -> threading.Event:
        """The service keeps those requests, or all, waiting until the event is set."""
        released = threading.Event()
        self.addCleanup(released.set)

        def answer(request: Request) -> Reply | None:
            if method in (None, request.method):
                released.wait()
            return self.vast.answer(request)

        self.vast.meddle = answer
        return released

    def a_late_answer_changes_no_other_question(self) -> None:
        released = self.hold("POST")
        self.click("#offers tr:nth-child(1) button", "Rent")
        self.browser.wait_for("dialog[open]", "Asking Vast.ai")
        self.click("dialog button", "Close")
        self.click("#offers tr:nth-child(2) button", "Rent")
        released.set()
        self.browser.wait_for("dialog[open]", "an hour")
        (question,) = self.browser.texts("dialog[open]")
        self.assertRegex(question, r"^Rent offer 2\?RTX 4090 for \$0.600 an hour")
        self.click("dialog[open] button", "Cancel")

    def local_actions_work_while_the_service_hangs(self) -> None:
        for host in 901, 902:
            self.report("ban", host)
        released = self.hold(None)
        self.browser.wait_for("#bad-hosts", "902")
        self.browser.wait_for("#service:not([hidden])", "it does not answer")
        self.click("#offers button", "Search again")
        self.browser.press(*self.centre("#bad-hosts button", "Unban"))
        self.manager.wait_for(lambda: len(self.browser.texts("#bad-hosts button")) == 1)
        self.browser.press(*self.centre("#bad-hosts button", "Unban"), count=2)
        self.click("#instances button", "Log")
        self.browser.wait_for("dialog[open]", "[2Jlog")
        self.click("dialog[open] button", "Close")
        self.assertEqual([each["host_id"] for each in self.manager.fleet()["bad_hosts"]], [902])
        released.set()
        self.browser.wait_for("#offers > p", "s old")

    def a_failed_destruction_is_followed(self) -> None:
        self.vast.meddle = lambda request: Reply({"msg": "Invalid user key"}, 401)
        self.browser.wait_for("#service:not([hidden])", "Invalid user key")
        self.click("#instances button", "Destroy")
        self.click("dialog[open] button", "Destroy")
        self.browser.wait_for("#outcomes", "recorded, and will be retried")
        self.vast.meddle = self.vast.answer
        self.browser.wait_for("#outcomes", "done.")
        self.browser.wait_for("#service[hidden]", "")
        self.click("#outcomes button", "Dismiss")

    def a_rental_is_followed_through_a_restart(self) -> None:
        def kill(row: Row) -> None:
            self.manager.process.kill()

        self.vast.start = kill
        self.click("#offers tr:nth-child(1) button", "Rent")
        self.browser.wait_for("dialog[open] button:enabled", "Rent")
        self.browser.press(*self.centre("dialog[open] button", "Rent"))
        self.browser.wait_for("#outcomes", "unknown. Checking")
        self.manager = Manager(self, self.listen)
        self.browser.wait_for("#outcomes", f"rented, as instance {self.instance + 1}")
        self.assertEqual(len(self.vast.sent("PUT")), 2)


if __name__ == "__main__":
    require("watch", "chromium", "chromedriver")
    unittest.main()
