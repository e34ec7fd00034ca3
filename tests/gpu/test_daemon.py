"""A daemon on the real CUDA planner, with too little VRAM for its keys."""

import json
import os
import subprocess
import unittest
from typing import Any

from harness import PROGRAM, Case, cuzk, report, show_cards
from servers import Server, get

# The driver, WinningPoSt and the workspace leave about 1 GiB of this, for keys of 1.2 GiB (PoRep) and 3.7 GiB (Snap).
VRAM_LIMIT = 4 << 30
WEIGHTS = {"porep-8m": 2, "snap-8m": 1, "wpost-512m": 2, "winning-32g": 3}
PROOFS = 4 * sum(WEIGHTS.values())


class MixedKinds(Case):
    def setUp(self) -> None:
        super().setUp()
        for circuit in WEIGHTS:
            cuzk("setup", circuit, "--params", self.folder, "--device", "cuda")
        self.address = f"unix://{self.folder}/socket"
        listen = "--listen", self.address, "--status-listen", "127.0.0.1:0"
        keys = "--params", self.folder, "--allow-dev-params"
        card = "--device", "cuda", "--set", "gpus.devices=0", "--vram", f"{VRAM_LIMIT >> 20}MiB"
        batches = "--set", "scheduler.max_batch_size=2", "--set", "scheduler.max_batch_wait_ms=50"
        self.daemon = Server(self, "daemon", PROGRAM, "-c", os.devnull, *listen, *keys, *card, *batches)
        self.addCleanup(lambda: print(self.daemon.log()))
        self.http = self.daemon.logged(r"HTTP listens on ([\d.:]+)\D")[1]
        self.daemon.logged(r"\bready\b")

    def prove_a_mix(self, first_seed: int) -> Any:
        """Has every proof verified against its .vk, and returns the daemon's status afterwards."""
        mix = [f"{circuit}:{weight}" for circuit, weight in WEIGHTS.items()]
        load = "--count", PROOFS, "--concurrency", 8, "--seed", first_seed
        self.assertEqual(
            report("bench", *mix, *load, "--addr", self.address, "--params", self.folder)["verified"], PROOFS
        )
        return json.loads(get(f"http://{self.http}/status"))

    def assert_streamed_without_fault(self, status: Any) -> None:
        (device,) = status["gpu_workers"]
        self.assertEqual(device["backend"], "cuda")
        self.assertLessEqual(device["vram_peak_bytes"], VRAM_LIMIT)
        # A wrong proof is made again, so only these show it.
        self.assertEqual((status["counters"]["retries"], device["failures"]), (0, 0))
        tiers = {key["circuit_id"]: key["tier"] for key in status["keys"]}
        self.assertEqual((tiers["snap-8m"], tiers["winning-32g"]), ("warm", "hot"), tiers)

    def test_every_proof_verifies_while_keys_stream(self) -> None:
        self.assert_streamed_without_fault(self.prove_a_mix(1))
        # It is placed again, now among the others. Evicting is refused while the key is being moved.
        evict = PROGRAM, "evict", "snap-8m", "--addr", self.address, "--json"
        self.daemon.wait_for(lambda: json.loads(subprocess.run(evict, capture_output=True).stdout).get("was_loaded"))
        self.assert_streamed_without_fault(self.prove_a_mix(1 + PROOFS))
        self.daemon.process.terminate()
        self.assertEqual(self.daemon.process.wait(), 0)


if __name__ == "__main__":
    show_cards()
    unittest.main()
