"""The commands that talk to a daemon, against a real one."""

import base64
import json
import os
import subprocess
import time
import unittest
from pathlib import Path

from harness import (
    PATIENCE_SECONDS,
    PROGRAM,
    REQUESTS,
    Case,
    Word,
    cuzk,
    daemon,
    edited,
    error,
    report,
    run,
    with_bad_sector,
)

WPOST = REQUESTS / "wpost-2k.json"


class Clients(Case):
    def test_the_daemon_needs_a_gpu_unless_told_otherwise(self) -> None:
        address = f"unix://{self.folder}/socket"
        self.assertIn("--device cpu", error("serve", "-c", os.devnull, "-l", address))
        self.assertIn("absent.toml", error("-c", self.folder / "absent.toml", "-l", address))
        self.assertIn(str(self.folder), error("status", "--addr", address))

    def test_keys_proofs_and_counters(self) -> None:
        proof = self.folder / "proof"
        cuzk("setup", "wpost-2k", "--params", self.folder)
        with daemon("--params", self.folder, "--allow-dev-params") as address:
            at = "--addr", address
            self.assertFalse(report("preload", "wpost-2k", *at)["already_loaded"])
            self.assertTrue(report("preload", "--circuit-id", "wpost-2k", *at)["already_loaded"])
            self.assertIn(str(self.folder), error("preload", "snap-2k", *at))

            cuzk("prove", WPOST, "-o", proof, *at)
            self.assertRegex(error("prove", with_bad_sector(WPOST, self.folder / "bad"), "-o", proof, *at), "FAILED")
            cuzk("verify", WPOST, proof, "--params", self.folder)

            status = report("status", *at)
            self.assertEqual((status["total_proofs_completed"], status["total_proofs_failed"]), (1, 1))
            self.assertEqual((status["state"], status["faults"]), ("ready", []))
            upstream = f"{PROGRAM}-bench"
            self.assertIn("total_proofs_completed: 1\n", run(upstream, *at, "status").stdout)
            self.assertEqual(run(upstream, *at, "batch", "-h").stdout, cuzk("bench", "batch", "-h").stdout)
            self.assertIn("circuit_id: wpost-2k, tier: hot", cuzk("status", *at).stdout)
            self.assertIn("\ncuzk_proofs_completed_total 1\n", cuzk("metrics", *at).stdout)
            self.assertIn("\ncuzk_proofs_failed_total 1\n", report("metrics", *at)["prometheus_text"])

            self.assertGreater(report("evict", "wpost-2k", *at)["freed_bytes"], 0)
            self.assertFalse(report("evict", "wpost-2k", *at)["was_loaded"])
            self.assertFalse(report("cancel", "no-such-job", *at)["was_running"])

    def test_sealing_flags_make_requests_that_lack_only_a_key(self) -> None:
        porep, snap = (json.loads((REQUESTS / name).read_text()) for name in ("porep-2k-type5.json", "snap-2k.json"))
        c1, vanilla = self.folder / "c1", self.folder / "vanilla"
        c1.write_bytes(base64.b64decode(porep["vanillaProof"]))
        vanilla.write_text(json.dumps(snap["vanillaProofs"]))
        update: list[Word] = ["-t", "update", "--vanilla", vanilla]
        for flag, field in ("--comm-r-old", "commROld"), ("--comm-r-new", "commRNew"), ("--comm-d-new", "commDNew"):
            update += flag, base64.b64decode(snap[field]).hex()
        with daemon("--params", self.folder) as address:
            single = "bench", "single", "--addr", address
            self.assertIn("/v28-stacked", error(*single, "--c1", c1, "--miner-id", porep["minerId"]))
            self.assertIn("miner", error(*single, "--c1", c1))
            self.assertIn("/v28-empty-sector-update", error(*single, *update))
            self.assertIn("comm_d_new", error(*single, *update[:-2]))

    def test_cancel(self) -> None:
        request = edited(REQUESTS / "snap-2k.json", self.folder / "request", requestId="doomed")
        with daemon("--dev-keys", 1) as address:
            command = [PROGRAM, "prove", str(request), "-o", str(self.folder / "proof"), "--addr", address]
            with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as caller:
                deadline = time.monotonic() + PATIENCE_SECONDS
                while caller.poll() is None and time.monotonic() < deadline:
                    cuzk("cancel", "doomed", "--addr", address)
                self.assertIn("CANCELLED", caller.communicate()[1])
        self.assertEqual(caller.returncode, 2)
        self.assertFalse((self.folder / "proof").exists())


class Loads(Case):
    def upstream_flags(self, path: Path) -> list[Word]:
        """What cuzk-bench would be told of a request, with its vanilla proofs saved as Windows would."""
        request, vanilla = json.loads(path.read_text()), self.folder / path.name
        vanilla.write_text(json.dumps(request["vanillaProofs"], indent=1), encoding="utf-8-sig", newline="\r\n")
        return [
            *("-t", "window-post", "--vanilla", vanilla, "--miner-id", request["minerId"]),
            *("--registered-proof", request["registeredProof"]),
            *("--randomness", base64.b64decode(request["randomness"]).hex()),
        ]

    def test_a_mix(self) -> None:
        for circuit in "wpost-2k", "winning-2k":
            cuzk("setup", circuit, "--params", self.folder, "--seed", 2, "--vk-only")
        with daemon("--dev-keys", 2) as address:
            mix = report("bench", "wpost-2k:2", "winning-2k", "-a", address, "-n", 3, "-j", 2, "--params", self.folder)
        self.assertEqual((mix["verified"], mix["failed"]), (3, 0))
        counts = {each["circuit"]: each["latency_seconds"]["count"] for each in mix["circuits"]}
        self.assertEqual(counts, {"wpost-2k": 2, "winning-2k": 1})

    def test_the_flags_of_upstream(self) -> None:
        later, proof = REQUESTS / "wpost-2k-type-v1-partition3.json", self.folder / "proof"
        cuzk("setup", "wpost-2k", "--params", self.folder, "--seed", 2, "--vk-only")
        with daemon("--dev-keys", 2) as address:
            cuzk("bench", "-a", address, "single", *self.upstream_flags(later), "--partition", 3, "-o", proof)
            cuzk("verify", later, proof, "--params", self.folder)
            batch = "bench", "batch", "-a", address, "-c", "2", "-j", "2"
            self.assertEqual(report(*batch, *self.upstream_flags(later), status=2)["failed"], 2)  # as partition 0
            self.assertEqual(report(*batch, *self.upstream_flags(WPOST))["failed"], 0)
            self.assertEqual(report("status", "-a", address)["total_proofs_completed"], 3)
            self.assertIn("64 hex digits", error(*batch, "--comm-r-old", "abcd"))
            self.assertIn("--c1", error(*batch))


if __name__ == "__main__":
    unittest.main()
