"""`cuzk processor`, by its lines and under damocles' own producer."""

import base64
import json
import os
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

from harness import PATIENCE_SECONDS, PROGRAM, REQUESTS, Case, Word, cuzk, error, run
from mortal import MortalDaemon

POREP, SNAP = REQUESTS / "porep-2k-type5.json", REQUESTS / "snap-2k.json"


def numbers(text: str) -> list[int]:
    return list(base64.b64decode(text))


def c2_task() -> dict[str, Any]:
    request = json.loads(POREP.read_text())
    miner = int(request["minerId"])
    groups = [miner >> shift & 0x7F for shift in range(0, miner.bit_length(), 7)]
    prover_id = bytes([group | 0x80 for group in groups[:-1]] + groups[-1:]).ljust(32, b"\0")
    c1 = json.loads(base64.b64decode(json.loads(base64.b64decode(request["vanillaProof"]))["Phase1Out"]))
    return {"c1out": c1, "prover_id": list(prover_id), "sector_id": int(request["sectorNumber"]), "miner_id": miner}


def snap_task() -> dict[str, Any]:
    request = json.loads(SNAP.read_text())
    return {
        "registered_proof": "StackedDrg2KiBV1",
        "vannilla_proofs": [numbers(proof) for proof in request["vanillaProofs"]],
        "comm_r_old": numbers(request["commROld"]),
        "comm_r_new": numbers(request["commRNew"]),
        "comm_d_new": numbers(request["commDNew"]),
    }


def line(identity: int, task: object) -> str:
    return json.dumps({"id": identity, "task": task}) + "\n"


class Lines(Case):
    def setUp(self) -> None:
        super().setUp()
        self.daemon = MortalDaemon(self, "--dev-keys", 9)

    def command(self, stage: str, *options: str) -> list[str]:
        return [PROGRAM, "processor", stage, "--addr", self.daemon.address, *options]

    def errors(self, stage: str, text: str, *options: str) -> dict[int, str]:
        result = subprocess.run(self.command(stage, *options), input=text, capture_output=True, text=True, check=True)
        first, *rest = result.stdout.splitlines()
        self.assertEqual(first, f"{stage} processor ready")
        answers = [json.loads(each) for each in rest]
        self.assertEqual([answer["output"] for answer in answers], [None] * len({answer["id"] for answer in answers}))
        return {answer["id"]: answer["err_msg"] for answer in answers}

    def assert_errors(self, stage: str, cases: list[tuple[str, str]], *options: str) -> None:
        errors = self.errors(stage, "".join(text for text, _ in cases), *options)
        expected = [message for _, message in cases if message]
        self.assertEqual(len(errors), len(expected), errors)
        for identity, message in zip(sorted(errors), expected, strict=True):
            self.assertIn(message, errors[identity])

    def test_a_malformed_task_is_answered_if_it_has_an_id(self) -> None:
        self.assert_errors(
            "c2",
            [
                ("\r\n\nnot JSON\n" + '{"task":{}}\n', ""),
                (line(1, {}), "task: c1out is missing"),
                (line(2, c2_task() | {"c1out": "text"}), "task.c1out: found a string where an object belongs"),
                ('{"task":{"sector_id":-1},"id":3}\r\n', "task.sector_id"),
                ('{"id":4,"task":{"c1out":{"cut\n', "not valid JSON"),
                ('{"id":5,"task":"' + "x" * (5 << 20) + '"}\n', "longer than --max-task, which is 5.0 MiB"),
                (line(2**64 - 1, None).strip(), "found null"),
            ],
            "--max-task",
            "5MiB",
        )
        self.assert_errors(
            "snap_prove",
            [
                (line(1, snap_task() | {"registered_proof": "Big"}), '"Big" is not the name of an update type'),
                (line(2, snap_task() | {"vannilla_proofs": [[1, 256]]}), "vannilla_proofs[0][1]"),
                (line(3, snap_task() | {"vannilla_proofs": [[]] * 17}), "has 17 partitions"),
            ],
        )

    def test_each_of_many_tasks_gets_the_daemons_verdict(self) -> None:
        self.daemon.start()
        task = c2_task()
        self.assert_errors("c2", [(line(1, task | {"sector_id": 7}), "and sector_number 7")])
        short = snap_task() | {"comm_d_new": [1]}
        self.assert_errors("snap_prove", [(line(n, short), "comm_d_new") for n in range(100)])
        self.daemon.stop()

    def test_a_task_fails_once_the_daemon_has_been_away_too_long(self) -> None:
        self.assert_errors("snap_prove", [(line(1, snap_task()), "after waiting 1 s for the daemon")], "--wait", "1s")

    def test_a_task_waits_for_the_daemon_and_holds_up_no_other(self) -> None:
        with subprocess.Popen(self.command("c2"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdin and child.stdout
            self.assertEqual(child.stdout.readline(), "c2 processor ready\n")
            child.stdin.write(line(1, c2_task() | {"sector_id": 7}) + line(2, {}))
            child.stdin.close()
            self.assertEqual(json.loads(child.stdout.readline())["id"], 2)
            self.daemon.start()
            self.assertIn("and sector_number 7", json.loads(child.stdout.readline())["err_msg"])
        self.assertEqual(child.returncode, 0)

    def test_bad_arguments_stop_it_before_it_is_ready(self) -> None:
        self.assertIn("use c2 or snap_prove", error("processor", "window_post"))
        self.assertEqual(cuzk("processor", "c2", "--addr", "no-port", status=2).stdout, "")


@unittest.skipUnless(os.environ.get("CUZK_REFERENCE") and shutil.which("cargo"), "this needs CUZK_REFERENCE and cargo")
class Producer(Case):
    def start(self, daemon: MortalDaemon, stage: str, *tasks: object) -> subprocess.Popen[str]:
        build, manifest = Path(os.environ["CUZK_PRODUCER_BUILD"]), Path(__file__).parent / "producer" / "Cargo.toml"
        run("cargo", "build", "--locked", "--manifest-path", manifest, "--target-dir", build)
        files = [self.folder / f"task-{n}" for n in range(len(tasks))]
        for file, task in zip(files, tasks, strict=True):
            file.write_text(json.dumps(task))
        words: list[Word] = [build / "debug" / "producer", stage, *files]
        words += ["--", PROGRAM, "processor", stage, "--addr", daemon.address]
        producer = subprocess.Popen([str(word) for word in words], stdout=subprocess.PIPE, text=True)
        self.addCleanup(producer.kill)
        return producer

    def outcomes(self, producer: subprocess.Popen[str]) -> list[Any]:
        return [json.loads(each) for each in producer.communicate(timeout=PATIENCE_SECONDS)[0].splitlines()]

    def assert_valid(self, request: Path, proof: list[int], keys: Path) -> None:
        (self.folder / "proof").write_bytes(bytes(proof))
        run(os.environ["CUZK_REFERENCE"], "verify", request, self.folder / "proof", "--params", keys)

    def test_c2(self) -> None:
        keys = Path(os.environ["CUZK_SHARED_KEYS"])
        daemon = MortalDaemon(self, "--params", keys, "--allow-dev-params")
        daemon.start()
        good, bad = self.outcomes(self.start(daemon, "c2", c2_task(), c2_task() | {"sector_id": 7}))
        self.assert_valid(POREP, good["output"]["proof"], keys)
        self.assertIn("and sector_number 7", bad["error"])

    def test_snap_prove_outlives_a_crash_of_the_daemon(self) -> None:
        cuzk("setup", "snap-2k", "--params", self.folder, "--seed", 9, "--vk-only")
        daemon = MortalDaemon(self, "--dev-keys", 9)
        daemon.start()
        producer = self.start(daemon, "snap_prove", snap_task())
        daemon.wait_for_log("snap-update accepted")
        daemon.kill()
        daemon.start()
        (outcome,) = self.outcomes(producer)
        self.assert_valid(SNAP, outcome["output"], self.folder)


if __name__ == "__main__":
    unittest.main()
