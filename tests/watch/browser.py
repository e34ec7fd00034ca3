"""Headless Chromium, driven through WebDriver."""

import json
import os
import shutil
import urllib.error
import urllib.request
from typing import Any

from harness import PATIENCE_SECONDS, Case
from servers import Server, wait_for

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, case: Case) -> None:
        driver = Server(case, "chromedriver", "chromedriver", "--port=0")
        self.url = "http://127.0.0.1:" + driver.logged(r"successfully on port (\d+)\.")[1] + "/session"
        options = {"binary": shutil.which("chromium"), "args": [*FLAGS, f"--user-data-dir={case.folder}/profile"]}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}, "timeouts": {"script": None}}
        self.url += "/" + self.ask("", capabilities={"alwaysMatch": wanted})["sessionId"]
        case.addCleanup(self.ask, "", "DELETE")

    def ask(self, path: str, method: str = "POST", **body: object) -> Any:
        request = urllib.request.Request(self.url + path, json.dumps(body).encode() if body else None, method=method)
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
                return json.load(response)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def devtools(self, command: str, **parameters: object) -> Any:
        return self.ask("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, url: str) -> None:
        self.ask("/url", url=url)

    def run(self, script: str, *arguments: object) -> Any:
        return self.ask("/execute/sync", script=script, args=arguments)

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)"
        return list(self.run(script, selector))

    def wait_for(self, selector: str, text: str) -> None:
        wait_for(lambda: any(text in each for each in self.texts(selector)), lambda: self.texts("body"))

    def press(self, x: float, y: float, count: int = 1) -> None:
        """A click of the mouse itself, on whatever is there. `count` is 2 for the second of a double click."""
        for event in "mousePressed", "mouseReleased":
            self.devtools("Input.dispatchMouseEvent", type=event, x=x, y=y, button="left", clickCount=count)

    def type_key(self, key: str, code: int, text: str = "") -> None:
        self.devtools("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text)
        self.devtools("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def emulate(self, width: int, scheme: str) -> None:
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1, mobile=False)
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def console(self) -> list[str]:
        """What has been logged since the last call, with errors and breaches of the page's policy."""
        return [entry["message"] for entry in self.ask("/se/log", type="browser")]
