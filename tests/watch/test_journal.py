"""What happened last night: the journal of jobs, the saved requests and cuzk jobs."""

import json
import os
import re
import resource
import shutil
import time
import unittest
import unittest.mock
import urllib.error
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, REQUESTS, Case, Word, cuzk, edited, error, report
from servers import HOSTILE_IDS, WPOST, Daemon

VERSION_1 = REQUESTS.parent / "journal-version-1.jsonl"


def outcomes(jobs: list[Any]) -> list[tuple[str, str]]:
    return [(job["job_id"], job["state"]) for job in jobs]


class JournalCase(Case):
    def setUp(self) -> None:
        super().setUp()
        self.state = self.folder / "state"
        self.journal = self.state / "jobs.jsonl"

    def start(self, *options: Word, name: str = "daemon") -> Daemon:
        return Daemon(self, "--set", f"daemon.state_dir={self.state}", *options, name=name)

    def on_disk(self, *options: Word) -> Any:
        return report("jobs", "--state-dir", self.state, *options)["jobs"]

    def write_journal(self, jobs: list[Any]) -> None:
        heading, *lines = VERSION_1.read_text().splitlines()
        self.state.mkdir(exist_ok=True)
        self.journal.write_text("\n".join([heading, *(json.dumps(json.loads(lines[3]) | job) for job in jobs), ""]))


class Jobs(JournalCase):
    def test_a_failure_can_be_read_and_tried_again(self) -> None:
        daemon = self.start("--set", "logging.format=json")
        daemon.prove("sound")
        daemon.prove("../../damaged", damaged=True)
        damaged, sound = daemon.jobs()
        request = json.loads(WPOST.read_text())
        self.assertEqual(outcomes([sound, damaged]), [("sound", "completed"), ("../../damaged", "failed")])
        self.assertEqual((sound["proof_kind"], sound["circuit_id"]), ("window-post", "wpost-2k"))
        self.assertEqual(str(sound["registered_proof"]), request["registeredProof"])
        self.assertEqual(str(sound["miner_id"]), request["minerId"])
        self.assertRegex(sound["peer"], r"^127\.0\.0\.1:\d+$")
        self.assertGreater(min(sound["stage_secs"][stage] for stage in ("witness", "quotient", "sums", "verify")), 0)
        self.assertEqual((sound["cause"], sound["saved_request"]), (None, None))
        (bad_sector,) = re.findall(r"^1 of 2 sectors is bad: sector (\d+)", damaged["cause"])
        self.assertIn(bad_sector, re.split("[,-]", damaged["sectors"]))

        saved = Path(damaged["saved_request"])
        self.assertEqual(saved.parent, self.state / "failed")
        sent = json.loads((self.folder / "request.json").read_text())
        self.assertEqual(json.loads(saved.read_text()), {field: value for field, value in sent.items() if value})
        self.assertIn("1 of 2 sectors is bad", cuzk("check", saved, status=1).stdout)
        self.assertIn("1 of 2 sectors is bad", error("prove", saved, "-o", os.devnull, "--addr", daemon.address))

        text = cuzk("jobs", "--addr", daemon.address).stdout
        self.assertRegex(text, r"^STARTED .*\n[\d-]+ [\d:]+  window-post  completed .* sound .*\n.* failed ")
        text = cuzk("jobs", "--addr", daemon.address, "--failed").stdout
        self.assertIn(f"  Cause    {damaged['cause']}\n  Request  {saved}\n", text)
        self.assertEqual(json.loads(daemon.get("/jobs"))["jobs"], daemon.jobs())

        daemon.logged('"outcome":"failed"')
        first, second, *_ = (line for line in map(json.loads, daemon.log().splitlines()) if "outcome" in line)
        for line, job in (first, sound), (second, damaged):
            self.assertEqual((line["job"], line["outcome"]), (job["job_id"], job["state"]))
            self.assertEqual((line["total_secs"], line["stage_secs"]), (job["total_secs"], job["stage_secs"]))

    def test_a_post_that_nobody_waits_for_is_lost(self) -> None:
        daemon = self.start()
        daemon.start_slow_job("porep", "sealing").kill()
        daemon.wait_for(lambda: outcomes(daemon.jobs()) == [("sealing", "cancelled")])
        daemon.start_slow_job("winning", "late").kill()
        (job,) = daemon.wait_for(lambda: daemon.jobs("--failed"))
        self.assertEqual(outcomes([job]), [("late", "lost")])
        self.assertIn("timed out", job["cause"])
        cuzk("check", job["saved_request"])
        daemon.logged('error job "late": .*lost')
        status = daemon.status()
        self.assertEqual(outcomes(status["recent_failures"]), [("late", "lost")])
        self.assertEqual((status["counters"]["total_lost"], status["history"]["kinds"][3]["hour"]["lost"]), (1, 1))
        for metric in "total", "last_hour":
            self.assertIn(f'\ncuzk_proofs_lost_{metric}{{proof_kind="winning_post"}} 1\n', daemon.get("/metrics"))

    def test_a_crash_forgets_nothing(self) -> None:
        with unittest.mock.patch.dict(os.environ, STATE_DIRECTORY=f"{self.state}:{self.folder}/other"):
            daemon = Daemon(self)
        for request_id in HOSTILE_IDS:
            daemon.prove(request_id, damaged=True)
        daemon.start_slow_job("porep", "cut off")
        live, *earlier = daemon.jobs()
        self.assertIn(live["state"], ("queued", "running"))
        daemon.wait_for(lambda: outcomes(self.on_disk("-n", 1)) == [("cut off", "accepted")])
        daemon.process.kill()
        daemon.process.wait()
        with self.journal.open("a") as file:
            file.write('{"job_id":"torn\0\0')

        config = self.folder / "cuzk.toml"
        config.write_text(f'[daemon]\nlisten = "unix://{self.folder}/socket"\nstate_dir = "{self.state}"\n')
        found = report("jobs", "-c", config)["jobs"]
        self.assertEqual((outcomes(found[:1]), found[1:]), ([("cut off", "lost")], earlier))
        for options in [], ["--failed"], ["--json"]:
            self.assertTrue(cuzk("jobs", "-c", config, *options).stdout.replace("\n", "").isprintable())
        for newly_lost in 1, 0:
            daemon = self.start()
            self.assertEqual((daemon.jobs(), daemon.status()["counters"]["total_lost"]), (found, newly_lost))
            daemon.process.terminate()
            self.assertEqual(daemon.process.wait(PATIENCE_SECONDS), 0)

    def test_with_no_folder_it_is_only_in_memory(self) -> None:
        daemon = Daemon(self)
        daemon.prove("damaged", damaged=True)
        found = report("jobs", "--addr", daemon.address)
        self.assertEqual((found["on_disk"], found["fault"], found["jobs"][0]["saved_request"]), (False, None, None))
        self.assertIn("Set daemon.state_dir", cuzk("jobs", "--addr", daemon.address).stdout)

    def test_choosing_jobs(self) -> None:
        now = time.time()
        recent = [{"job_id": f"{took}", "started_at": now - 100 - took, "total_secs": took} for took in (1, 2, 4, 9)]
        night = {"job_id": "night", "started_at": now - 7200, "total_secs": 30}
        failed = {"job_id": "failed", "started_at": now - 7300, "state": "failed", "proof_kind": "window-post"}
        self.write_journal([{"job_id": "old"}, failed, night, *recent])
        daemon = self.start()

        def chosen(*options: Word) -> str:
            self.assertEqual(daemon.jobs(*options), self.on_disk(*options))
            return " ".join(job["job_id"] for job in daemon.jobs(*options))

        self.assertEqual(chosen("--kind", "PoRep"), "1 2 4 9 night old")
        for options in ["--failed"], ["--kind", "post"], ["--kind", "window_post"], ["--kind=wpost", "--since=1d"]:
            self.assertEqual(chosen(*options), "failed")
        then = time.localtime(now - 3600)
        for since in "1h", "-60min", time.strftime("%H:%M", then), time.strftime("%Y-%m-%d %H:%M", then):
            self.assertEqual(chosen("--since", since), "1 2 4 9")
        self.assertEqual(report("jobs", "--addr", daemon.address, "-n", 2)["unlisted_jobs"], 5)
        self.assertEqual(len(json.loads(daemon.get("/jobs?kind=porep-c2&since=1d&failed=false"))["jobs"]), 5)
        self.assertIn("use porep, snap", error("jobs", "--kind", "pore"))
        self.assertIn("12h", error("jobs", "--since", "last night"))
        for query in "kind=x", "limit=-1", "failed", "other=1":
            with self.assertRaisesRegex(urllib.error.HTTPError, "400"):
                daemon.get(f"/jobs?{query}")

        porep, _, wpost, _ = daemon.status()["history"]["kinds"]
        figures = [
            [porep[period][key] for key in ("completed", "median_secs", "worst_secs")] for period in ("hour", "day")
        ]
        self.assertEqual(figures, [[4, 3, 9], [5, 4, 30]])
        self.assertEqual([wpost["hour"]["failed"], wpost["day"]["failed"], wpost["day"]["median_secs"]], [0, 1, None])


class Bounds(JournalCase):
    def test_sealing_pushes_no_post_out(self) -> None:
        post = {"job_id": "post", "proof_kind": "window-post", "state": "failed", "cause": "é" * 20000}
        flood = [
            {"job_id": f"{i}", "started_at": 1.71e9 + i, "state": "failed", "cause": "x" * 30000} for i in range(400)
        ]
        self.write_journal([post, *flood])
        daemon = self.start()
        self.assertRegex(daemon.jobs("--kind", "post")[0]["cause"], r"^é{16000,16384} \[cut short\]$")
        self.assertLess(self.journal.stat().st_size, 9 << 20)
        failures = daemon.status()["recent_failures"]
        self.assertEqual([each["job_id"] for each in failures], [*map(str, range(399, 384, -1)), "post"])
        self.assertRegex(failures[-1]["message"], r"^é{2000,2047} \[cut short\]$")

    def test_saved_requests_have_their_room(self) -> None:
        (self.state / "failed").mkdir(parents=True)
        (self.state / "failed/porep-c2-1.json.0123abcd.part").write_text("what a crash left")
        daemon = self.start("--set", "daemon.max_saved_bytes=1MB")
        daemon.prove("post", damaged=True)
        for kib in 200, 200, 200, 600:
            request = edited(WPOST, self.folder / "junk.json", proofKind=1, vanillaProof="A" * (kib << 10))
            error("prove", request, "-o", os.devnull, "--addr", daemon.address)
        daemon.logged("not saved: .* half of daemon.max_saved_bytes")
        saved = [job["saved_request"] for job in daemon.jobs()]
        self.assertEqual([path is not None for path in saved], [False, True, True, False, True])
        self.assertEqual(set(map(str, (self.state / "failed").iterdir())), set(saved) - {None})


class Disks(JournalCase):
    def fault(self, daemon: Daemon) -> Any:
        return daemon.status()["history"]["fault"]

    def test_version_1_opens(self) -> None:
        self.state.mkdir()
        shutil.copy(VERSION_1, self.journal)
        lost, *ended = self.on_disk()
        written = [json.loads(line) | {"saved_request": None} for line in VERSION_1.read_text().splitlines()]
        self.assertEqual((outcomes([lost]), ended), ([("cut off", "lost")], written[3:5]))
        self.assertEqual(self.start().jobs(), [lost, *ended])

    def test_a_later_version_is_left_alone(self) -> None:
        self.state.mkdir()
        self.journal.write_text(later := VERSION_1.read_text().replace('"version":1', '"version":2'))
        self.assertIn("is of version 2", error("jobs", "--state-dir", self.state))
        daemon = self.start()
        daemon.prove("kept", damaged=True)
        self.assertIn("is of version 2", daemon.wait_for(lambda: self.fault(daemon)))
        self.assertEqual(self.journal.read_text(), later)
        self.journal.unlink()
        daemon.wait_for(lambda: not self.fault(daemon))
        self.assertEqual(outcomes(self.on_disk()), [("kept", "failed")])

    def test_a_full_disk_holds_up_nothing(self) -> None:
        self.write_journal([{"cause": "x" * 30000}])
        daemon = self.start()
        daemon.jobs()
        _, hard = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (self.journal.stat().st_size + 10, hard))
        daemon.prove("sound")
        self.assertIn("jobs.jsonl", daemon.wait_for(lambda: self.fault(daemon)))
        self.assertIn("\ncuzk_journal_fault 1\n", daemon.get("/metrics"))
        self.assertIn("only in memory for now", cuzk("jobs", "--addr", daemon.address).stdout)
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
        daemon.wait_for(lambda: not self.fault(daemon))
        self.assertEqual(outcomes(self.on_disk()), [("sound", "completed"), ("sealed", "completed")])

    def test_nor_does_one_that_hangs(self) -> None:
        self.state.mkdir()
        os.mkfifo(self.journal)
        daemon = self.start()
        daemon.prove("damaged", damaged=True)
        daemon.prove("sound")
        self.assertEqual(outcomes(daemon.jobs()), [("sound", "completed"), ("damaged", "failed")])
        daemon.process.terminate()
        self.assertEqual(daemon.process.wait(PATIENCE_SECONDS), 0)

    def test_two_daemons_take_turns(self) -> None:
        first = self.start()
        first.prove("first", damaged=True)
        first.jobs()
        second = self.start(name="second")
        second.prove("second", damaged=True)
        self.assertIn("another daemon uses", second.wait_for(lambda: self.fault(second)))
        first.process.terminate()
        second.wait_for(lambda: not self.fault(second))
        self.assertEqual([job["job_id"] for job in self.on_disk()], ["second", "first"])


if __name__ == "__main__":
    unittest.main()
