"""The fleet file, and watching owned hosts."""

import json
import re
import shlex
import sqlite3
import unittest
from pathlib import Path

from fleet_case import HOSTILE, FleetCase, Manager, daemon_status
from harness import cuzk
from mock_vast import Reply, Request, Site
from servers import Daemon


class Files(FleetCase):
    def test_a_file_as_windows_saves_it(self) -> None:
        self.add_scripted_host("one", daemon_status(), 1)
        clean = self.report("status")
        self.file.write_bytes(b"\xef\xbb\xbf" + self.file.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.report("status"), clean)
        self.assertFalse(self.state.exists())

    def test_mistakes_are_named(self) -> None:
        host = f'[[host]]\nname = "a"\nstatus_url = "{self.vast.site.url}"\n'
        for text, message in {
            host + host: 'two hosts have the name "a"',
            host + "price_per_hour = -1": "line 4: host[0].price_per_hour",
            host + "price_per_hour = nan": "is not a number",
            host + "prise = 1": "line 4: host[0].prise: this is not a known key",
            host + 'prover_address = "a b:1"': "prover_address",
            '[[host]]\nname = "a"': "has no status_url",
            '[[host]]\nstatus_url = "ftp://127.0.0.1/status"': "not a whole http",
            '[host]\nname = "a"': "[[host]]",
            "[[host]\n": "line 1",
            'vast.label = "My Fleet"': "small letters",
            'worker.circuits = ["porep-33g"]': "porep-33g",
            'worker.settings = ["gpus.backend=abacus"]': "abacus",
            "limits.fetch = 0": "more than 0",
            '[[host]]\nname = "a"\n' * 513: "more than 512 hosts",
        }.items():
            with self.subTest(message):
                self.file.write_text(text)
                self.assertIn(message, self.error("status"))

    def test_each_command_has_help_and_is_in_the_manual(self) -> None:
        manual = Path(__file__).resolve().parents[2].joinpath("docs/fleet.md").read_text()
        names = re.findall(r"^  fleet (\w+)", cuzk("fleet", "--help").stdout, re.MULTILINE)
        self.assertIn("destroy", names)
        for name in names:
            text = cuzk("fleet", name, "--help").stdout
            self.assertIn(f"cuzk fleet {name}", manual)
            self.assertEqual(cuzk(*shlex.split(text.split("Example:")[1])[1:], "--help").stdout, text)
        self.assertIn("--dry-run", cuzk("help", "fleet", "rent").stdout)

    def test_a_later_schema_is_left_alone(self) -> None:
        self.allow_renting()
        self.report("list")
        database = sqlite3.connect(self.state / "fleet.db")
        self.assertEqual(database.execute("PRAGMA user_version").fetchone(), (1,))
        database.execute("PRAGMA user_version = 2")
        database.close()
        self.assertIn("schema version 2", self.error("list"))


class Hosts(FleetCase):
    def test_states_and_costs(self) -> None:
        daemon = Daemon(self)
        daemon.prove("one")
        self.add_host("real", f"http://{daemon.http}/status", 2)
        self.add_host("wrong path", f"http://{daemon.http}/nothing")
        self.add_scripted_host("priced", daemon_status(), 1)
        self.add_scripted_host("idle", daemon_status(proofs_per_hour=0), 1)
        self.add_scripted_host("rust", {"uptime_secs": 1800, "counters": {"total_completed": 10}})
        self.add_scripted_host("lost", daemon_status() | {"gpu_workers": [{"health": "lost"}]})
        self.add_scripted_host("draining", daemon_status() | {"state": "draining"})
        self.add_scripted_host("other", {"counters": [1]})
        self.add_scripted_host("deep", b'{"a":' + b"[" * 1_000_000)
        self.add_scripted_host("endless", b" " * 9_000_000)
        hosts = {host["name"]: host for host in self.report("status")["hosts"]}
        states = ["up", "down", "up", "up", "up", "failing", "draining", "down", "down", "down"]
        self.assertEqual([host["state"] for host in hosts.values()], states)
        self.assertEqual(hosts["real"]["completed"], 1)
        self.assertAlmostEqual(hosts["real"]["cost_per_proof"], 2 / hosts["real"]["proofs_per_hour"], 5)
        self.assertEqual((hosts["priced"]["cost_per_proof"], hosts["idle"]["cost_per_proof"]), (0.005, None))
        self.assertEqual((hosts["rust"]["proofs_per_hour"], hosts["rust"]["cost_per_proof"]), (20, None))

    def test_an_unready_host_fails_with_its_whole_cause(self) -> None:
        cause = f"/{'long/' * 150}key.params is cut short"
        faults = [{"cause": "key", "message": cause}, {"cause": "device", "message": "another"}]
        self.add_scripted_host("cut", daemon_status() | {"state": "unready", "faults": faults})
        self.add_scripted_host("mute", daemon_status() | {"state": "unready", "faults": 7})
        found = [(host["state"], host["note"]) for host in self.report("status")["hosts"]]
        notes = f"not ready: {cause} (and 1 more)", "not ready: it gives no cause"
        self.assertEqual(found, [("failing", note) for note in notes])
        self.assertIn(cause, self.text("status"))

    def test_totals_and_text(self) -> None:
        self.add_scripted_host(HOSTILE, daemon_status(), 1)
        self.add_scripted_host("free", daemon_status())
        self.add_scripted_host("dead", b"", 3)
        status = self.report("status")
        totals = {"hosts": 3, "healthy": 2, "price_per_hour": 4, "proofs_per_hour": 400, "cost_per_proof": 0.02}
        self.assertEqual((status["totals"], status["hosts"][0]["name"]), (totals, HOSTILE))
        self.assertEqual(len(self.text("status").splitlines()), 5)
        self.assertNotIn("\x1b", self.text("status"))

    def test_the_server_list_follows_health(self) -> None:
        status, reloads = daemon_status(), self.folder / "reloads"
        self.add_scripted_host("moody", status)
        self.add_scripted_host(HOSTILE, daemon_status())
        self.configure(haproxy__reload=["touch", str(reloads)])
        manager = Manager(self)
        manager.wait_for(lambda: len(self.servers()) == 2 and reloads.exists())
        self.assertIn("server moody 127.0.0.1:9820 proto h2\n", self.backend().read_text())
        self.assertRegex(self.servers()[1], r"^[\w.-]+:2$")
        self.assertEqual(json.loads(manager.call("host?name=moody")[1])["answer"], status)
        status["counters"]["stalled_jobs"] = 1
        manager.wait_for(lambda: len(self.servers()) == 1)
        self.assertEqual(manager.fleet()["log"][0]["message"], "moody is failing: a job has stalled")
        status["counters"]["stalled_jobs"] = 0
        manager.wait_for(lambda: len(self.servers()) == 2)
        manager.stop()

    def test_only_a_busy_host_is_slow(self) -> None:
        polls = {"/1": 0, "/0": 0}

        def answer(request: Request) -> Reply:
            polls[request.path] += 1
            done = polls[request.path]
            status = daemon_status(running_jobs=int(request.path[1:]), total_completed=done)
            return Reply(status | {"uptime_secs": 600 * done})

        site = Site(answer)
        self.addCleanup(site.stop)
        self.add_host("busy", f"{site.url}/1")
        self.add_host("idle", f"{site.url}/0")
        manager = Manager(self)
        self.assertIn("6.0 proofs an hour", manager.until_host("busy", "slow")["note"])
        manager.wait_for(lambda: polls["/0"] > 5)
        self.assertEqual(manager.fleet()["hosts"][1]["state"], "up")


class Silence(FleetCase):
    def test_silent_hosts_hold_up_nobody(self) -> None:
        def keep_silent(request: Request) -> None:
            self.vast.closing.wait()

        site = Site(keep_silent)
        self.addCleanup(site.stop)
        for number in range(3):
            self.add_host(f"silent {number}", site.url)
        self.add_scripted_host("well", daemon_status())
        manager = Manager(self)
        hosts = self.report("status")["hosts"]
        self.assertEqual([host["note"] for host in hosts[:3]], ["silent for 5 s"] * 3)
        self.assertEqual([host["state"] for host in hosts], ["down", "down", "down", "up"])
        manager.logged("silent 0 is down")
        self.assertLess(manager.log().index("well is up"), manager.log().index("is down"))
        self.assertEqual(self.servers(), ["well"])


if __name__ == "__main__":
    unittest.main()
