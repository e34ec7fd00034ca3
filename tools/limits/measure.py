#!/usr/bin/env python3
"""Starts a daemon with WinningPoSt's key resident, times proofs through it, and prints the figures as JSON.

Further options go to the daemon, such as --vram 9.5GiB and --dev-keys 1.
"""

import argparse
import json
import random
import shutil
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import machine
from daemon import POLL_SECONDS, Daemon, started

SEALING_DEPTH, LONGEST_WINNING_GAP_SECONDS = 2, 1.0
Figures = dict[str, Any]


def winning_for(circuit: str) -> str:
    return "winning-" + circuit.rpartition("-")[2]


def traffic(daemon: Daemon) -> dict[str, int]:
    """disk_bytes is what was asked of the key's file, and read_bytes what the page cache did not have."""
    counters = daemon.status()["counters"]
    read = machine.bytes_read_from_disk(daemon.pid)
    return {"bus_bytes": counters["bus_bytes"], "disk_bytes": counters["disk_bytes"], "read_bytes": read}


def traffic_since(daemon: Daemon, before: dict[str, int]) -> dict[str, int]:
    return {name: count - before[name] for name, count in traffic(daemon).items()}


def preload(daemon: Daemon, circuit: str) -> Figures:
    before, began = traffic(daemon), time.monotonic()
    daemon.ask("preload", circuit)
    return {"seconds": round(time.monotonic() - began, 3), **traffic_since(daemon, before)}


def prove_together(daemon: Daemon, requests: list[Path]) -> Figures:
    before = traffic(daemon)
    with ThreadPoolExecutor(len(requests)) as pool:
        seconds = max(pool.map(daemon.prove, requests))
    return {"seconds": seconds, **traffic_since(daemon, before)}


def make_cold(arguments: argparse.Namespace) -> None:
    if arguments.cold:
        machine.empty_page_cache(arguments.cold)


def measure_alone(daemon: Daemon, arguments: argparse.Namespace) -> Figures:
    seeds = iter(range(1, 1 + arguments.rounds * arguments.together))
    make_cold(arguments)
    figures: Figures = {"preload": preload(daemon, arguments.circuit), "rounds": []}
    for _ in range(arguments.rounds):
        requests = [daemon.sample(arguments.circuit, next(seeds)) for _ in range(arguments.together)]
        make_cold(arguments)
        figures["rounds"].append(prove_together(daemon, requests))
    return figures


def keep_proving(daemon: Daemon, request: Path, longest_gap: float, stop: threading.Event) -> list[float]:
    times = [daemon.prove(request)]
    while not stop.wait(random.uniform(0, longest_gap)):
        times.append(daemon.prove(request))
    return times


def seconds_until_on_device(daemon: Daemon, circuit: str) -> float:
    """Of the circuit's latest job, which /status keeps for a while after it ends."""
    jobs = (job for job in daemon.status()["pipelines"] if job["circuit_id"] == circuit)
    job = max(jobs, key=lambda each: each["serial"])
    stages = (partition["stages"][name] for partition in job["partitions"] for name in ("quotient", "sums"))
    return float(round(min(stage["start_secs"] for stage in stages) - job["start_secs"], 3))


def is_on_device(daemon: Daemon, circuit: str) -> bool:
    jobs = (job for job in daemon.status()["pipelines"] if job["circuit_id"] == circuit)
    return any("quotient" in partition["stages"] for job in jobs for partition in job["partitions"])


def measure_mixed(daemon: Daemon, arguments: argparse.Namespace) -> Figures:
    post, queued = arguments.circuit, arguments.beside
    post_request, winning_request = daemon.sample(post, 1), daemon.sample(winning_for(post), 1)
    queue_requests = [daemon.sample(queued, 1 + seed) for seed in range(SEALING_DEPTH)]
    daemon.ask("preload", queued)
    make_cold(arguments)
    loads, stop = daemon.metric("key_loads_total"), threading.Event()
    with ThreadPoolExecutor(SEALING_DEPTH + 1) as pool:
        try:
            queue = [pool.submit(keep_proving, daemon, request, 0, stop) for request in queue_requests]
            winning = pool.submit(keep_proving, daemon, winning_request, LONGEST_WINNING_GAP_SECONDS, stop)
            while not is_on_device(daemon, queued) and not any(each.done() for each in queue):
                time.sleep(POLL_SECONDS)
            figures = prove_together(daemon, [post_request])
            figures["seconds_until_on_device"] = seconds_until_on_device(daemon, post)
        finally:
            stop.set()
    times = winning.result()
    return {
        "post": figures,
        "queue_seconds": [seconds for each in queue for seconds in each.result()],
        "winning": {"count": len(times), "median": statistics.median(times), "worst": max(times)},
        "key_loads": daemon.metric("key_loads_total") - loads,  # 1, for the PoSt's, unless another was loaded again
    }


def closing_figures(daemon: Daemon, circuits: list[str]) -> Figures:
    status = daemon.status()
    figures = {
        "keys": [key for key in status["keys"] if key["tier"] != "cold"],
        "peak_rss_bytes": status["memory"]["peak_rss_bytes"],
        "vram_peak_bytes": max(device["vram_peak_bytes"] or 0 for device in status["gpu_workers"]),
        "retries": status["counters"]["retries"],  # a wrong proof is made again, so only this shows one
    }
    for circuit in circuits:
        daemon.evict(circuit)
    if status["backend"] == "cuda":
        figures["vram_bytes_after_evicting"] = machine.vram_bytes_in_use()
    return figures


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def read_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the path of cuzk")
    parser.add_argument("circuit", help="such as wpost-32g")
    parser.add_argument("--rounds", type=positive, default=1, metavar="N", help="time it N times")
    parser.add_argument("--together", type=positive, default=1, metavar="N", help="send N requests at once in a round")
    parser.add_argument("--beside", metavar="CIRCUIT", help="time one, beside a queue of these and WinningPoSts")
    parser.add_argument("--cold", type=Path, metavar="DIR", help="use these keys, emptied from the page cache")
    parser.add_argument("--cgroup-gib", type=positive, metavar="N", help="run the daemon in a cgroup of N GiB of RAM")
    arguments, options = parser.parse_known_args()
    if not shutil.which(arguments.program):
        parser.error(f"{arguments.program} is not a program")
    if arguments.cold and not machine.key_files(arguments.cold):
        parser.error(f"{arguments.cold} has no .params file")
    if arguments.beside and (arguments.rounds, arguments.together) != (1, 1):
        parser.error("--beside times one request, so it goes with neither --rounds nor --together")
    if arguments.beside == arguments.circuit:
        parser.error("--beside must name another circuit, or the timed request cannot be told from the queue's")
    return arguments, options


def main() -> None:
    arguments, options = read_arguments()
    program = arguments.program
    figures: Figures = {"circuit": arguments.circuit, "options": options}
    own = ["--set", f"srs.preload={winning_for(arguments.circuit)}"]
    if arguments.cold:
        own += ["--params", str(arguments.cold)]
        figures["disk_bytes_per_second"] = round(machine.disk_bytes_per_second(arguments.cold))
    with machine.ram_limit(arguments.cgroup_gib) as launcher, started(launcher, program, own + options) as daemon:
        figures |= (measure_mixed if arguments.beside else measure_alone)(daemon, arguments)
        figures |= closing_figures(daemon, [each for each in (arguments.circuit, arguments.beside) if each])
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
