"""Rented workers, from the offer to their destruction."""

import hashlib
import http.client
import itertools
import json
import os
import signal
import ssl
import unittest
from pathlib import Path

from fleet_case import FleetCase, Manager, daemon_status, serving
from harness import PATIENCE_SECONDS, cuzk, error, report, run
from mock_vast import Reply, Request, Row
from servers import WPOST, Server, require


class Workers(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.allow_renting()
        settings = ["gpus.backend=cpu", "synthesis.threads=1", "srs.allow_dev_params=true"]
        self.configure(worker__circuits=["wpost-2k"], worker__settings=settings, manager__min_proofs_per_hour=1)
        self.vast.start = self.vast.run_worker

    def publish_keys(self) -> None:
        made = report("setup", "wpost-2k", "--params", self.folder / "keys")
        entries = {}
        for kind in "vk", "params":
            data = self.vast.files[kind] = Path(made[kind]).read_bytes()
            entries[Path(made[kind]).name] = {"cid": kind, "digest": hashlib.blake2b(data).hexdigest()[:32]}
        manifest = self.folder / "manifest.json"
        manifest.write_text(json.dumps(entries))
        self.vast.start = lambda row: self.vast.run_worker(row, "--manifest", str(manifest))

    def script(self, answer: Row) -> None:
        self.vast.start = lambda row: self.vast.run_script(row, lambda: answer)

    def expect_destruction(self, manager: Manager, number: int, reason: str) -> None:
        self.assertRegex(manager.until(number, "destroyed")["reason"], reason)
        self.assertNotIn(number, self.vast.instances)


class Supervision(Workers):
    def test_the_limit_on_starting(self) -> None:
        self.vast.start = lambda row: None
        self.configure(limits__start="200ms")
        self.expect_destruction(Manager(self), self.rent(), "still starting after 0.2 s.*pulling the image")
        self.assertNotIn(1, [each["offer_id"] for each in self.report("offers")["offers"]])

    def test_the_limit_on_fetching(self) -> None:
        def stall(request: Request) -> Reply | None:
            if request.path.startswith("/ipfs/"):
                self.vast.closing.wait()
            return self.vast.answer(request)

        self.vast.meddle = stall
        self.configure(limits__fetch="200ms")
        number = self.rent()
        self.expect_destruction(Manager(self), number, "still fetching after 0.2 s")
        self.assertIn("worker: fetching", self.text("logs", number))

    def test_the_limit_on_benchmarking(self) -> None:
        stages = itertools.cycle(["fetching", "benchmarking", "benchmarking"])
        self.vast.start = lambda row: self.vast.run_script(row, lambda: {"stage": next(stages)})
        self.configure(limits__benchmark="500ms")
        number = self.rent()
        self.expect_destruction(Manager(self), number, "still benchmarking after 0.5 s")
        self.assertEqual(self.text("logs", number), "a \\u001b[2Jlog\n")

    def test_the_limit_on_being_unwell(self) -> None:
        answer = serving()
        self.script(answer)
        self.configure(limits__unwell="300ms")
        manager, number = Manager(self), self.rent()
        manager.wait_for(self.servers)
        answer["status"] = daemon_status(stalled_jobs=1)
        self.expect_destruction(manager, number, "unwell for 0.3 s; a job has stalled")

    def test_a_wrong_key(self) -> None:
        self.publish_keys()
        self.vast.files["vk"] = bytes(len(self.vast.files["vk"]))
        number = self.rent()
        self.expect_destruction(Manager(self), number, "the worker failed: fetching ended with status 2")
        self.assertIn("digest", self.text("logs", number))

    def test_a_worker_that_cannot_derive_serves_with_the_stock_key(self) -> None:
        self.publish_keys()
        self.configure(worker__derive=["snap-2k"])
        number = self.rent()
        Manager(self).until(number, "serving")
        self.assertRegex(self.text("logs", number), "(?s)worker: deriving.*snap-2k is missing.*worker: benchmarking")

    def test_a_slow_benchmark(self) -> None:
        self.configure(worker__dev_keys=1, manager__min_proofs_per_hour=1e11)
        manager = Manager(self)
        self.expect_destruction(manager, self.rent(), "is under the minimum")
        self.assertNotIn(": serving", manager.log())

    def test_slowing_down_at_work(self) -> None:
        clock = itertools.count(step=500)
        self.vast.start = lambda row: self.vast.run_script(
            row, lambda: serving(status=daemon_status(running_jobs=1) | {"uptime_secs": next(clock)})
        )
        self.expect_destruction(Manager(self), self.rent(), "^0.0 proofs an hour is under the minimum")

    def test_a_bad_host_and_a_price_over_the_cap(self) -> None:
        self.script(serving())
        manager, first, second, third = Manager(self), self.rent(1), self.rent(2), self.rent(3)
        manager.until(third, "serving")
        self.report("ban", 201)
        self.expect_destruction(manager, first, "bad host")
        self.vast.instances[third]["dph_total"] = 1.5
        self.expect_destruction(manager, third, "max_price_per_hour")
        self.assertEqual(list(self.vast.instances), [second])

    def test_a_worker_that_answers_has_not_vanished(self) -> None:
        self.script(serving())
        self.configure(limits__missing="1ms")
        manager, number = Manager(self), self.rent()
        manager.wait_for(self.servers)
        del self.vast.instances[number]
        self.let_rounds_pass(manager)
        self.assertEqual((self.states(), len(self.servers())), ({number: "serving"}, 1))
        self.vast.remove(number)
        manager.until(number, "vanished")
        manager.wait_for(lambda: not self.servers())

    def test_a_manager_that_was_away_asks_before_it_judges(self) -> None:
        answer = {"stage": "fetching"}
        self.script(answer)
        manager, number = Manager(self), self.rent()
        manager.until(number, "fetching")
        manager.process.kill()
        manager.process.wait()
        answer.update(serving())
        self.configure(limits__fetch="1ms")
        Manager(self).until(number, "serving")
        self.assertEqual((len(self.vast.sent("PUT")), self.vast.sent("DELETE")), (1, []))


class WholeLife(Workers):
    @classmethod
    def setUpClass(cls) -> None:
        require("watch", "haproxy")

    def ask(self, number: int, port: str, certificate: Path | None, token: str = "") -> int:
        tls = ssl.create_default_context(cafile=self.state / "authority.crt")
        tls.check_hostname = False
        if certificate:
            tls.load_cert_chain(certificate)
        outer = int(self.vast.instances[number]["ports"][f"{port}/tcp"][0]["HostPort"])
        connection = http.client.HTTPSConnection("127.0.0.1", outer, timeout=PATIENCE_SECONDS, context=tls)
        self.addCleanup(connection.close)
        connection.request("GET", "/report", headers={"Authorization": f"Bearer {token}"})
        return connection.getresponse().status

    def start_haproxy(self, backend: Path) -> str:
        socket, front = self.folder / "curio.sock", self.folder / "front.cfg"
        manual = Path(__file__).resolve().parents[2].joinpath("docs/fleet.md").read_text()
        example = manual[manual.index("frontend curio") :].split("\n\n")[0]
        front.write_text(example.replace("127.0.0.1:9820", str(socket)) + "\n")
        self.assertNotIn("WARNING", run("haproxy", "-c", "-f", front, "-f", backend).stderr)
        Server(self, "haproxy", "haproxy", "-db", "-f", front, "-f", backend).wait_for(socket.exists)
        return f"unix://{socket}"

    def test_from_offer_to_proof_to_destruction(self) -> None:
        self.publish_keys()
        manager = Manager(self)
        best = self.report("offers")["offers"][0]["offer_id"]
        number = self.rent(best)
        instance = manager.until(number, "serving")
        manager.wait_for(lambda: self.servers() == [instance["label"]])
        proof = self.folder / "proof"
        cuzk("prove", WPOST, "-o", proof, "--addr", self.start_haproxy(self.backend()))
        self.assertTrue(report("verify", WPOST, proof, "--params", self.folder / "keys")["valid"])
        (host,) = self.report("status")["hosts"]
        self.assertEqual((host["state"], host["completed"], host["instance_id"]), ("up", 1, number))
        self.assertRegex(self.text("logs", number), "(?s)worker: fetching.*worker: benchmarking.*worker: serving")
        self.assertEqual(self.report("offers")["offers"][0]["rate_source"], "machine")

        # Neither port opens without the fleet's client certificate, nor to another worker's credentials.
        self.vast.start = lambda row: self.vast.run_script(row, lambda: {"stage": "fetching"})
        other = self.rent(2)
        tokens = {each: dict(row["extra_env"])["CUZK_WORKER_TOKEN"] for each, row in self.vast.instances.items()}
        error("status", "--addr", instance["prover_address"])
        for port, certificate in itertools.product(["9820", "9822"], [None, self.folder / f"{other}.pem"]):
            with self.subTest(port=port, certificate=certificate), self.assertRaises(OSError):
                self.ask(number, port, certificate, tokens[number])
        client = self.state / "client.pem"
        self.assertEqual([self.ask(number, "9822", client, tokens[each]) for each in (number, other)], [200, 401])

        os.kill(self.vast.processes[number].pid, signal.SIGTERM)
        ending = os.waitid(os.P_PID, self.vast.processes[number].pid, os.WEXITED | os.WNOWAIT)
        self.assertTrue(ending and ending.si_status == 0, (self.folder / f"{number}.log").read_text())
        self.assertEqual(self.report("destroy", number, other)["destroyed"], [number, other])
        self.assertEqual(self.vast.instances, {})
        manager.wait_for(lambda: not self.servers())
        manager.stop()


if __name__ == "__main__":
    unittest.main()
