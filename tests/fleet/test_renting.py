"""Offers, the guards on spending, and a service that misbehaves."""

import json
import math
import os
import socket
import subprocess
import threading
import time
import unittest

from fleet_case import HOSTILE, FleetCase, Manager, daemon_status, serving
from harness import PATIENCE_SECONDS, PROGRAM, report
from mock_vast import API_KEY, Reply, Request, Row, offer


class Renting(FleetCase):
    def setUp(self) -> None:
        super().setUp()
        self.allow_renting()

    def offered(self) -> list[int]:
        return [each["offer_id"] for each in self.report("offers")["offers"]]

    def start_renting(self, *words: str) -> subprocess.Popen[bytes]:
        command = [PROGRAM, "fleet", "rent", str(self.file), *words]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def fail_first(self, method: str, *replies: Reply | None) -> None:
        left = list(replies)
        self.vast.meddle = lambda asked: left.pop(0) if left and asked.method == method else self.vast.answer(asked)


class Offers(Renting):
    def test_only_what_fits(self) -> None:
        self.configure(worker__circuits=None)
        self.vast.offers = [
            offer(1, gpu_ram=10240, compute_cap=750, cpu_ram=16384),
            offer(2, gpu_ram=81559, cpu_ram=8192),
            offer(3, gpu_ram=8192),
            offer(4, gpu_ram=10240, cpu_ram=8192),
            offer(5, compute_cap=700),
            offer(6, cuda_max_good=12.9),
            offer(7, disk_space=45),
            offer(8, cpu_arch="arm64"),
            offer(9, dph_total=None),
            offer(10, 1.2, num_gpus=4),
            offer(11, num_gpus=0),
            offer(12, num_gpus=8, gpu_ram=10240, cpu_ram=16384),
        ]
        found = {each["offer_id"]: each for each in self.report("offers")["offers"]}
        self.assertEqual(list(found), [10, 2, 1])
        (planned,) = report("plan", "porep-32g", "-c", os.devnull, "--vram", "10GiB", "--ram", "16GiB")["circuits"]
        self.assertEqual(found[1]["disk_gib_per_proof"], math.ceil(planned["disk_bytes_per_proof"] / 2**30))
        self.assertEqual(found[2]["disk_gib_per_proof"], 0)

    def test_deriving_needs_more_disk(self) -> None:
        self.vast.offers = [offer(1, disk_space=110), offer(2, disk_space=120)]
        self.configure(worker__circuits=None)
        self.assertEqual(self.offered(), [1, 2])
        self.configure(worker__circuits=None, worker__derive=["porep-32g"])
        self.assertEqual(self.offered(), [2])

    def test_the_workers_settings_count(self) -> None:
        self.vast.offers = [offer(1, gpu_name=HOSTILE)]
        self.assertEqual(self.offered(), [1])
        self.assertNotIn("\x1b", self.text("offers"))
        self.configure(worker__settings=["gpus.vram_limit=100MiB"])
        self.assertIn("let no machine prove", self.error("offers"))

    def test_ranked_by_remembered_rates(self) -> None:
        self.configure(worker__circuits=None)
        self.vast.offers += [offer(4, 2, gpu_name="H100 SXM", gpu_ram=81559), offer(5, 0.1, gpu_name="RTX 3090")]
        self.assertEqual(self.offered(), [4, 5, 1, 2, 3])
        self.vast.start = lambda row: self.vast.run_script(row, lambda: serving(100 if row["host_id"] == 201 else 300))
        manager = Manager(self)
        for number in self.rent(1), self.rent(2):
            manager.until(number, "serving")
        found = [
            (each["offer_id"], each["rate_source"], each["cost_per_proof"]) for each in self.report("offers")["offers"]
        ]
        ranked = [(2, "machine", 0.002), (3, "card", 0.0035), (4, "published", 0.004306), (1, "machine", 0.005)]
        self.assertEqual(found, [*ranked, (5, None, None)])

    def test_bad_hosts_are_left_out(self) -> None:
        self.report("ban", 202, "--reason", "noisy")
        self.assertEqual(self.offered(), [1, 3])
        self.assertIn("not among the offers", self.error("rent", 2, "--yes"))
        self.report("unban", 202)
        self.assertEqual(self.offered(), [1, 2, 3])


class Guards(Renting):
    def test_a_cap_and_a_confirmation(self) -> None:
        self.assertIn("pass --yes", self.error("rent", 1))
        plan = self.report("rent", "--total", 2, "--dry-run", "--yes")
        self.assertEqual(([each["offer_id"] for each in plan["offers"]], plan["planned_price_per_hour"]), ([1, 2], 1.1))
        self.configure(vast__max_price_per_hour=None)
        self.assertIn("needs a cap", self.error("rent", 1, "--yes"))
        self.configure(vast__max_price_per_hour=1.1)
        self.assertIn("over the cap", self.error("rent", 1, 3, "--yes"))
        self.assertIn("make 2 instances, not 3", self.error("rent", "--total", 3, "--yes"))
        self.start_renting("1").communicate(b"no\n")
        self.assertEqual(self.vast.sent("PUT"), [])
        self.start_renting("1").communicate(b"Y\r\n")
        self.assertIn("over the cap", self.error("rent", 3, "--yes"))
        self.assertIn("already rented", self.error("rent", 1, "--yes"))
        for _ in range(2):
            self.report("rent", "--total", 2, "--yes")
        self.assertEqual([each["host_id"] for each in self.vast.instances.values()], [201, 202])

    def test_two_at_once_rent_one(self) -> None:
        rivals = [self.start_renting("--total", "1") for _ in range(2)]
        for rival in rivals:
            assert rival.stderr
            self.assertEqual(rival.stderr.read(6), b"Rent 1")
        outcomes = [rival.communicate(b"y\n")[1] for rival in rivals]
        self.assertIn(b"something else was rented", outcomes[1])
        self.assertEqual(len(self.vast.instances), 1)

    def test_only_our_own_label_is_destroyed(self) -> None:
        labels = None, "test", "test-two-0123456789ab", "tests-0123456789ab", "test-0123456789abc"
        foreign = [self.vast.add(label, offer(9))["id"] for label in labels]
        given_away, ours = self.rent(1), self.rent(2)
        self.vast.instances[given_away]["label"] = "mine now"
        outcome = self.report("destroy", given_away, *foreign, ours, status=2)
        self.assertEqual(outcome["destroyed"], [ours])
        self.assertEqual(len(self.vast.sent("DELETE")), 1)
        self.assertEqual(self.states(), {given_away: "released", ours: "destroyed"})

    def test_the_key_goes_nowhere(self) -> None:
        del os.environ["VAST_API_KEY"]
        self.assertIn("no API key", self.error("list"))
        (self.folder / "key").write_bytes(b"\xef\xbb\xbf" + API_KEY.encode() + b"\r\n")
        self.configure(vast__api_key_file="key")
        self.rent()
        self.vast.meddle = lambda request: Reply({"msg": f"bad header {request.authorization}"}, 403)
        manager = Manager(self)
        manager.logged("bad header Bearer")
        seen = [self.error("offers"), manager.log(), *(manager.call(path)[1] for path in ("fleet", "offers"))]
        manager.stop()
        seen += [path.read_text("latin-1") for path in self.state.iterdir()]
        self.assertNotIn(API_KEY, json.dumps([seen, [(each.body, each.query) for each in self.vast.requests]]))
        self.assertEqual((self.state / "authority.pem").stat().st_mode & 0o077, 0)

    def test_changes_need_the_operators_token(self) -> None:
        number = self.rent()
        workers_token = dict(self.vast.instances[number]["extra_env"])["CUZK_WORKER_TOKEN"]
        manager = Manager(self)
        body = {"offer_id": 2, "confirmed_price_per_hour": 0.6, "instance_id": number, "host_id": 201}
        for path in "rent", "destroy", "ban", "unban":
            self.assertEqual(manager.call(path)[0], 405)
            for token in None, workers_token, manager.token[:-1]:
                self.assertEqual(manager.call(path, body, token)[0], 401)
        self.assertIn('"rented":false', manager.call("rent", {"offer_id": 2}, manager.token)[1])
        dearer = manager.call("rent", body | {"confirmed_price_per_hour": 0.5}, manager.token)
        self.assertEqual(dearer, (400, "the price is now $0.600 an hour"))
        self.assertEqual(list(self.vast.instances), [number])
        for path in "rent", "destroy":
            self.assertEqual(manager.call(path, body, manager.token)[0], 200)
        self.assertEqual(list(self.vast.instances), [number + 1])
        manager.stop()


class Faults(Renting):
    def test_rate_limiting(self) -> None:
        self.fail_first("PUT", Reply({"error": "rate_limit"}, 429, {"Retry-After": "1"}))
        self.rent()
        first, second = self.vast.sent("PUT")
        self.assertGreaterEqual(second.time - first.time, 1)
        self.assertEqual(len(self.vast.instances), 1)
        for reply in Reply({"error": "search_quota_exceeded"}, 429), Reply(b"", 429, {"Retry-After": "600"}):
            self.fail_first("POST", reply)
            self.assertRegex(self.error("offers"), r"quota|wait \d+ s")

    def test_each_endpoint_is_paced(self) -> None:
        self.vast.pace = 0.1
        self.configure(vast__pace=self.vast.pace)
        self.report("rent", "--total", 2, "--yes")
        self.assertEqual(len(self.vast.sent("PUT")), 2)
        self.vast.last_served["PUT /api/v0/asks/"] = time.monotonic()  # as if another program had just rented
        self.rent(3)
        self.assertEqual(len(self.report("destroy", *self.vast.instances)["destroyed"]), 3)
        self.assertEqual((len(self.vast.sent("DELETE")), self.vast.instances), (3, {}))

    def test_passing_errors_are_retried(self) -> None:
        self.fail_first("POST", Reply(b"<html>", 502), None)
        self.assertEqual(self.offered(), [1, 2, 3])

    def test_errors_and_empty_replies_lose_nothing(self) -> None:
        number = self.rent()
        self.configure(limits__missing="1ms")
        for reply in Reply(b"", 500), Reply(b""), Reply({}), Reply({"instances": None}), Reply({"instances": []}, 404):
            self.fail_first("GET", *[reply] * 6)
            self.assertEqual(self.report("list", status=2)["instances"][0]["state"], "starting")
            self.assertIn("Vast.ai", self.error("rent", 2, "--yes"))
        self.vast.meddle = lambda request: Reply({"instances": []})
        self.assertEqual([self.states(), self.states()], [{number: "starting"}] * 2)
        self.assertEqual(len(self.vast.sent("PUT")), 1)

    def test_paged_replies(self) -> None:
        for _ in range(30):
            self.vast.add("other", offer(9))
        number = self.vast.add("test-0123456789ab", offer(9))["id"]
        self.vast.meddle = lambda asked: Reply({}, 400) if "after_token" in asked.query else self.vast.answer(asked)
        self.assertIn("HTTP 400", self.error("list"))
        self.vast.meddle = self.vast.answer
        self.assertEqual(self.states(), {number: "starting"})

    def test_a_vanished_instance(self) -> None:
        number = self.rent()
        row = self.vast.instances.pop(number)
        self.assertEqual([self.states(), self.states()], [{number: "starting"}] * 2)
        self.configure(limits__missing="1ms")
        self.assertEqual(self.states(), {number: "vanished"})
        self.vast.instances[number] = row
        self.assertEqual(self.states(), {number: "starting"})

    def test_a_refusal_frees_the_money(self) -> None:
        self.fail_first("PUT", Reply({"success": False, "msg": "no_such_ask"}))
        self.assertIn("was not rented", self.error("rent", 1, "--yes"))
        self.assertEqual(self.report("list")["rented_price_per_hour"], 0)

    def test_a_rental_in_doubt_is_never_sent_again(self) -> None:
        self.fail_first("PUT", Reply(b"", 504))
        self.assertIn("may have been rented", self.error("rent", 1, "--yes"))
        self.assertFalse(self.report("rent", "--total", 1, "--yes")["rented"])
        self.assertEqual((self.states(), len(self.vast.sent("PUT"))), ({None: "requested"}, 1))
        self.configure(limits__missing="1ms")
        self.assertEqual(self.states(), {None: "refused"})

    def test_killed_between_renting_and_recording(self) -> None:
        rented = threading.Event()

        def never_tell(request: Request) -> Reply | None:
            reply = self.vast.answer(request)
            if request.method == "PUT":
                rented.set()
                self.vast.closing.wait()
            return reply

        self.vast.meddle = never_tell
        self.vast.start = lambda row: self.vast.run_script(row, serving)
        with self.start_renting("--total", "1", "--yes") as process:
            self.assertTrue(rented.wait(PATIENCE_SECONDS))
            process.kill()
        self.assertFalse(self.report("rent", "--total", 1, "--yes")["rented"])
        self.assertEqual(Manager(self).until(self.vast.last_id, "serving")["offer_id"], 1)
        self.assertEqual((len(self.vast.sent("PUT")), len(self.states())), (1, 1))

    def test_the_manager_is_killed_while_the_page_rents(self) -> None:
        manager = Manager(self)

        def kill(row: Row) -> None:
            manager.process.kill()
            manager.process.wait()
            self.vast.run_script(row, serving)

        self.vast.start = kill
        order = {"offer_id": 1, "confirmed_price_per_hour": 0.5}
        with self.assertRaises(OSError):
            manager.call("rent", order, manager.token)
        successor = Manager(self)
        successor.until(self.vast.last_id, "serving")
        self.assertEqual(successor.call("rent", order, manager.token), (400, "offer 1 is already rented or requested"))
        self.assertEqual(len(self.vast.sent("PUT")), 1)

    def test_a_slow_service_holds_up_neither_the_page_nor_the_end(self) -> None:
        def stall(request: Request) -> None:
            self.vast.closing.wait()

        self.vast.meddle = stall
        self.add_scripted_host("owned", daemon_status())
        manager = Manager(self)
        with socket.create_connection(("127.0.0.1", int(manager.url.rpartition(":")[2]))) as impatient:
            impatient.sendall(b"GET /api/offers HTTP/1.0\r\n\r\n")
            manager.wait_for(lambda: self.vast.sent("POST"))
        manager.until_host("owned", "up")
        manager.stop()

    def test_a_lost_database_and_a_doubled_instance(self) -> None:
        number = self.rent()
        (self.state / "fleet.db").unlink()
        self.assertIn("already rented", self.error("rent", 1, "--yes"))
        double = self.vast.add(self.vast.instances[number]["label"], offer(1))["id"]
        Manager(self).until(double, "destroyed")
        self.assertEqual(list(self.vast.instances), [number])

    def test_a_destruction_that_failed_is_finished_later(self) -> None:
        number = self.rent()
        self.fail_first("DELETE", Reply({}))
        self.error("destroy", number)
        self.assertEqual(self.states(), {number: "destroying"})
        Manager(self).until(number, "destroyed")
        self.assertEqual(self.vast.instances, {})


if __name__ == "__main__":
    unittest.main()
