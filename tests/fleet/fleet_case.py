"""A fleet file, a mock of the service and a manager, for each test."""

import json
import os
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, PROGRAM, Case, Word, cuzk, error, report
from mock_vast import API_KEY, Reply, Row, Site, Vast, offer
from servers import Server

HOSTILE = '<img src=x onerror="document.title=1">\n  server evil 127.0.0.1:1 "\\ \x1b[2J %s 証明'


def daemon_status(**counters: float) -> Row:
    return {"state": "ready", "uptime_secs": 100, "counters": {"total_completed": 5, "proofs_per_hour": 200} | counters}


def serving(rate: float = 400, status: Row | None = None) -> Row:
    return {"stage": "serving", "benchmark_proofs_per_hour": rate, "status": status or daemon_status()}


class Manager(Server):
    def __init__(self, case: "FleetCase", listen: str = "127.0.0.1:0") -> None:
        super().__init__(case, "manager", PROGRAM, "fleet", "serve", case.file, "--listen", listen)
        self.url = self.logged(r"the page is at (http://[\d.:]+)\s")[1]
        self.token = (case.state / "token").read_text()

    def call(self, path: str, body: Row | None = None, token: str | None = None) -> tuple[int, str]:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/{path}", data, headers)
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.code, refusal.read().decode()

    def fleet(self) -> Any:
        return json.loads(self.call("fleet")[1])

    def until_host(self, name: str, state: str) -> Row:
        found: list[Row] = self.wait_for(
            lambda: [each for each in self.fleet()["hosts"] if (each["name"], each["state"]) == (name, state)]
        )
        return found[0]

    def until(self, number: int, state: str) -> Row:
        found: list[Row] = self.wait_for(
            lambda: [
                each for each in self.fleet()["instances"] if (each["instance_id"], each["state"]) == (number, state)
            ]
        )
        return found[0]

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait(PATIENCE_SECONDS) == 0, self.log()


class FleetCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.vast = Vast(self.folder)
        self.addCleanup(self.vast.close)
        self.vast.offers = [offer(1), offer(2, 0.6), offer(3, 0.7)]
        # Nothing here may ever reach the real service.
        os.environ.update(VAST_URL=self.vast.site.url, VAST_API_KEY=API_KEY, no_proxy="*")
        self.file = self.folder / "fleet.toml"
        self.state = self.folder / "state #1"
        self.hosts: list[Row] = []
        self.settings: Row = {}
        self.configure(manager__state_dir=self.state.name, manager__poll_interval="50ms")

    def configure(self, **settings: object) -> None:
        """Sets keys of the fleet file, with __ for the dot. None removes one."""

        def lines(table: Row) -> str:
            pairs = [(key.replace("__", "."), value) for key, value in table.items() if value is not None]
            return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in pairs)

        self.settings |= settings
        self.file.write_text(lines(self.settings) + "".join(f"[[host]]\n{lines(host)}" for host in self.hosts))

    def allow_renting(self) -> None:
        self.configure(vast__label="test", vast__image="cuzk:test", vast__max_price_per_hour=2)
        self.configure(vast__check_interval="50ms", vast__pace=0)
        self.configure(worker__circuits=["winning-2k"])  # each command compiles them, to size the offers

    def add_host(self, name: str, url: str, price: float | None = None, **more: str) -> None:
        self.hosts.append({"name": name, "status_url": url, "price_per_hour": price, **more})
        self.configure()

    def add_scripted_host(self, name: str, status: Row | bytes, price: float | None = None) -> None:
        site = Site(lambda request: Reply(status))
        self.addCleanup(site.stop)
        self.add_host(name, f"{site.url}/status", price)

    def text(self, command: str, *words: Word) -> str:
        return cuzk("fleet", command, self.file, *words).stdout

    def report(self, command: str, *words: Word, status: int = 0) -> Any:
        return report("fleet", command, self.file, *words, status=status)

    def error(self, command: str, *words: Word) -> str:
        return error("fleet", command, self.file, *words)

    def rent(self, offer_id: int = 1) -> int:
        self.report("rent", offer_id, "--yes")
        return self.vast.last_id

    def states(self) -> dict[int | None, str]:
        return {each["instance_id"]: each["state"] for each in self.report("list")["instances"]}

    def backend(self) -> Path:
        return self.state / "backend.cfg"

    def servers(self) -> list[str]:
        lines = self.backend().read_text().splitlines() if self.backend().exists() else []
        return [line.split()[1] for line in lines if line.split()[0] == "server"]

    def let_rounds_pass(self, manager: Manager, count: int = 5) -> None:
        def lists() -> int:
            return sum(request.path == "/api/v1/instances/" for request in self.vast.requests)

        goal = lists() + count
        manager.wait_for(lambda: lists() >= goal)
