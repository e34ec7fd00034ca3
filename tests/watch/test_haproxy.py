"""The shipped HAProxy configuration, with real daemons behind it and a grpc-go client in front."""

import csv
import json
import os
import re
import socket
import socketserver
import struct
import subprocess
import threading
import unittest
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, Case, cuzk, error, report
from servers import DEPLOY, KEY_SEED, Daemon, Server, free_port, require

CONFIG = DEPLOY / "haproxy" / "haproxy.cfg"
TASKS = os.environ["CUZK_CURIO_TASKS"]
WELL = "UP", "L7OK"


def port_of(address: str) -> str:
    return address.partition(":")[2]


class LoopbackNames(socketserver.BaseRequestHandler):
    """A DNS server for which every name's address is 127.0.0.1."""

    def handle(self) -> None:
        query, connection = self.request
        question = query[12 : query.index(0, 12) + 5]
        counts = struct.pack("!5H", 0x8180, 1, 1, 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 30, 4) + socket.inet_aton("127.0.0.1")
        connection.sendto(query[:2] + counts + question + record, self.client_address)


class Pool(Case):
    def listing(self, daemons: list[Daemon]) -> str:
        text = CONFIG.read_text()
        for number, daemon in enumerate(daemons):
            addresses = f"{daemon.address} port {port_of(daemon.http)}"
            text = re.sub(rf"(?<=server prover{number + 1} )\S+ port \d+", addresses, text)
        return text

    def start(self, count: int) -> list[Daemon]:
        daemons = [Daemon(self, name=f"prover{number + 1}") for number in range(count)]
        self.start_haproxy(self.listing(daemons), count)
        return daemons

    def start_haproxy(self, text: str, daemons: int, *environment: str) -> None:
        """Changes only the addresses, the paths and the user."""
        self.address, config = f"127.0.0.1:{free_port()}", self.folder / "haproxy.cfg"
        text = re.sub(r"bind \S*:9820", f"bind {self.address}", text).replace("/run/haproxy", str(self.folder))
        config.write_text(re.sub(r"(?m)^ +(user|group|server \S+ (?!127\.0\.0\.1:)).*\n", "", text))
        self.haproxy = Server(self, "haproxy", "env", *environment, "haproxy", "-db", "-f", config)
        self.haproxy.wait_for((self.folder / "admin.sock").exists)
        self.haproxy.wait_for(
            lambda: list(zip(self.column("status"), self.column("check_status"))).count(WELL) == daemons
        )

        command = TASKS, "-addr", self.address, "-pause", "1s"
        self.curio = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(self.curio.wait)
        self.addCleanup(self.curio.kill)
        self.requests: list[Path] = []

    def admin(self, command: str) -> str:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / "admin.sock"))
            connection.sendall(f"{command}\n".encode())
            with connection.makefile() as answer:
                return answer.read()

    def column(self, name: str, backend: str = "provers") -> list[str]:
        rows = csv.DictReader(self.admin("show stat").splitlines())
        return [row[name] for row in rows if row["# pxname"] == backend and row["svname"].startswith("prover")]

    def send(self, count: int) -> None:
        """Starts that many tasks at once, each with a sample of its own."""
        seeds = range(len(self.requests), len(self.requests) + count)
        self.requests += [self.folder / f"{seed}.json" for seed in seeds]
        for seed in seeds:
            cuzk("sample", "wpost-2k", "--seed", seed, "-o", self.requests[seed])
        print(*self.requests[-count:], sep="\n", file=self.curio.stdin, flush=True)

    def finish(self) -> list[Any]:
        tasks = [json.loads(line) for line in self.curio.communicate(timeout=PATIENCE_SECONDS)[0].splitlines()]
        self.assertEqual([task["proved"] for task in tasks], [True] * len(self.requests), tasks)
        cuzk("setup", "wpost-2k", "--params", self.folder / "vk", "--seed", KEY_SEED, "--vk-only")
        for request in self.requests:
            cuzk("verify", request, f"{request}.proof", "--params", self.folder / "vk")
        return tasks

    def wait_for_jobs(self, daemon: Daemon, count: int) -> None:
        daemon.wait_for(lambda: daemon.log().count(" accepted\n") == count)

    def test_one_daemon_is_killed_and_one_drained(self) -> None:
        killed, drained, survivor = daemons = self.start(3)
        self.send(6)
        for daemon in daemons:
            self.wait_for_jobs(daemon, 2)
        killed.process.kill()
        drained.process.terminate()
        self.send(2)  # before the health checks have noticed

        tasks = self.finish()
        self.assertEqual(drained.process.wait(PATIENCE_SECONDS), 0)
        self.assertRegex(drained.log(), r"(?s)draining.* proved in ")
        self.assertLess(killed.log().count(" proved in "), 2)
        self.assertNotRegex(self.haproxy.log(), r"ALERT.*config")
        # No proof was made twice, so those of the drain reached the client.
        self.assertLessEqual(sum(daemon.log().count(" proved in ") for daemon in (drained, survivor)), len(tasks))
        self.haproxy.wait_for(lambda: self.column("status") == ["DOWN", "DOWN", "UP"])

    def test_a_daemon_taken_out_first_costs_no_retry(self) -> None:
        leaving, staying = self.start(2)
        self.send(2)
        self.wait_for_jobs(leaving, 1)
        self.admin("set server provers/prover1 state drain")
        leaving.process.terminate()
        self.send(2)
        self.assertEqual([task["failures"] for task in self.finish()], [[]] * 4)
        self.assertEqual(staying.status()["counters"]["total_completed"], 3)

    def test_an_unready_daemon_gets_calls_only_when_none_is_ready(self) -> None:
        cuzk("setup", "wpost-2k", "--params", self.folder / "keys", "--seed", KEY_SEED)
        unready = Daemon(self, "--set", "srs.preload=porep-2k", name="unready", keys=self.folder / "keys")
        ready = Daemon(self, name="ready")
        self.start_haproxy(self.listing([unready, ready]), 1)
        self.haproxy.wait_for(lambda: self.column("status") == ["DOWN", "UP"])
        self.send(2)
        self.wait_for_jobs(ready, 2)
        ready.process.terminate()
        self.assertEqual(ready.process.wait(PATIENCE_SECONDS), 0)
        self.haproxy.wait_for(lambda: self.column("status", "last_resort") == ["UP", "DOWN"])
        self.haproxy.wait_for(lambda: self.column("status") == ["DOWN", "DOWN"])
        self.send(1)
        self.assertEqual([task["failures"] for task in self.finish()], [[]] * 3)
        self.assertEqual((unready.status()["state"], unready.status()["counters"]["total_completed"]), ("unready", 1))

    def test_a_client_that_leaves_stops_its_jobs(self) -> None:
        [daemon] = self.start(1)
        self.send(8)
        self.wait_for_jobs(daemon, 8)
        self.curio.kill()
        self.curio.communicate()
        daemon.wait_for(lambda: daemon.status()["counters"]["total_cancelled"])

        self.assertIn("send that call to one daemon", error("cancel", "any", "--addr", self.address))
        self.assertIn("total_proofs_completed", report("status", "--addr", self.address))

    def test_daemons_named_in_dns_as_in_kubernetes(self) -> None:
        daemon, names = Daemon(self), socketserver.UDPServer(("127.0.0.1", 0), LoopbackNames)
        threading.Thread(target=names.serve_forever).start()
        self.addCleanup(names.server_close)
        self.addCleanup(names.shutdown)
        text = CONFIG.read_text().replace("parse-resolv-conf", f"nameserver test 127.0.0.1:{names.server_address[1]}")
        text = text.replace(':9820" port 9821', f':{port_of(daemon.address)}" port {port_of(daemon.http)}')
        self.start_haproxy(text, 1, "CUZK_SERVICE=provers.test")
        self.send(1)
        self.assertEqual(self.finish()[0]["failures"], [])


if __name__ == "__main__":
    require("test watch", "haproxy", TASKS)
    unittest.main()
