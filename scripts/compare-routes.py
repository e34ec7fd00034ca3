#!/usr/bin/env python3
"""Times a PoRep or WindowPoSt request file over gRPC and through the Lotus workers, in turns, on one daemon.

It starts the daemon with development keys, and plays the miner and its storage on loopback. Further options go to the
daemon. Lotus's time runs from the first byte of the call to the proof's arrival, less the daemon's reading of the sectors.
"""

import argparse
import base64
import hashlib
import http.client
import json
import os
import queue
import re
import secrets
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

SECTOR_SIZES = [2 << 10, 8 << 20, 512 << 20, 32 << 30, 64 << 30]
SEALED_CID_PREFIX = bytes.fromhex("0182e20381e80220")
PATIENCE_SECONDS = 900


class Miner(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, request: dict[str, Any]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.token, self.url = secrets.token_hex(), f"http://127.0.0.1:{self.server_port}"
        self.proof_type, self.miner_id = int(request.get("registeredProof", 0)), int(request.get("minerId", 0))
        self.size = SECTOR_SIZES[self.proof_type % 5]
        proofs = map(base64.b64decode, request.get("vanillaProofs", []))
        self.sectors = {int.from_bytes(proof[:8], "little"): proof for proof in proofs}
        self.events: queue.Queue[list[Any]] = queue.Queue()

    def answer(self, method: str, parameters: list[Any]) -> object:
        if method in ("WorkerConnect", "ReturnSealCommit2"):
            self.events.put(parameters)
        return {
            "Session": self.url,
            "AuthVerify": ["admin"],
            "Version": {"Version": "none", "APIVersion": 0x10500},
            "ActorAddress": f"f0{self.miner_id}",
            "ActorSectorSize": self.size,
            "StorageFindSector": [{"ID": "store", "BaseURLs": [self.url]}],
        }.get(method)

    def challenge(self, number: int, randomness: bytes) -> dict[str, object]:
        """As WindowPoSt's types 10 to 14 draw it."""
        messages = (randomness + number.to_bytes(8, "little") + n.to_bytes(8, "little") for n in range(10))
        nodes = [int.from_bytes(hashlib.sha256(each).digest()[:8], "little") % (self.size // 32) for each in messages]
        cid = "b" + base64.b32encode(SEALED_CID_PREFIX + self.sectors[number][8:40]).decode().lower().rstrip("=")
        return {"SealProof": 5, "SectorNumber": number, "SealedCID": {"/": cid}, "Challenge": nodes, "Update": False}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Miner

    def do_POST(self) -> None:
        call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/vanilla/single":
            body = self.server.sectors[call["Sector"]["SectorNumber"]]
        else:
            body = json.dumps({"result": self.server.answer(call["method"].split(".")[1], call["params"])}).encode()
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def worker_call(miner: Miner, request: dict[str, Any]) -> bytes:
    parameters: list[object]
    if miner.sectors:
        sectors = [miner.challenge(number, base64.b64decode(request["randomness"])) for number in sorted(miner.sectors)]
        method, parameters = "GenerateWindowPoSt", [miner.proof_type, miner.miner_id, sectors, 0, request["randomness"]]
    else:
        sector = {
            "ID": {"Miner": miner.miner_id, "Number": int(request["sectorNumber"])},
            "ProofType": miner.proof_type,
        }
        method, parameters = "SealCommit2", [sector, json.loads(base64.b64decode(request["vanillaProof"]))["Phase1Out"]]
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": f"Filecoin.{method}", "params": parameters}).encode()


def prove_through_lotus(miner: Miner, worker: str, call: bytes) -> bytes:
    url = urllib.parse.urlsplit(worker)
    connection = http.client.HTTPConnection(url.netloc, timeout=PATIENCE_SECONDS)
    connection.request("POST", url.path, call, {"Authorization": f"Bearer {miner.token}"})
    reply = json.load(connection.getresponse())
    connection.close()
    assert "result" in reply and not reply["result"].get("Skipped"), reply
    if miner.sectors:
        return base64.b64decode(reply["result"]["PoStProofs"]["ProofBytes"])
    _, proof, failure = miner.events.get(timeout=PATIENCE_SECONDS)
    assert not failure, failure
    return base64.b64decode(proof)


def measure(arguments: argparse.Namespace, miner: Miner, call: bytes, folder: Path) -> dict[str, Any]:
    (worker,) = miner.events.get(timeout=60)
    over_grpc = [arguments.program, "prove", arguments.request, "-o", folder / "proof", "--json"]
    times: dict[str, list[float]] = {"grpc": [], "lotus": [], "lotus_reading": []}
    for _ in range(arguments.rounds + 1):
        output = subprocess.check_output([*over_grpc, "--addr", f"unix://{folder}/socket"])
        times["grpc"].append(json.loads(output)["proofs"][0]["seconds"])
        began = time.monotonic()
        proof = prove_through_lotus(miner, worker, call)
        seconds = time.monotonic() - began
        assert len(proof) == (folder / "proof").stat().st_size
        reading = float([0, *re.findall(r"from storage took (\S+) s", (folder / "log").read_text())][-1])
        times["lotus"].append(round(seconds - reading, 3))
        times["lotus_reading"].append(reading)
    warm = {route: each[1:] for route, each in times.items()}  # the first round makes the key
    extra = statistics.median(warm["lotus"]) - statistics.median(warm["grpc"])
    return {**warm, "median_extra": round(extra, 3), "proof_bytes": len(proof)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("program", help="the path of cuzk")
    parser.add_argument("request", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments, options = parser.parse_known_args()
    request = json.loads(arguments.request.read_text())
    with Miner(request) as miner, tempfile.TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        threading.Thread(target=miner.serve_forever, daemon=True).start()
        command = [arguments.program, "serve", "-c", os.devnull, "-l", f"unix://{name}/socket", "--dev-keys", "1"]
        for setting in (
            "listen=127.0.0.1:0",
            f"state_dir={name}",
            f"tasks={'window_post' if miner.sectors else 'sealing'}",
        ):
            command += ["--set", f"lotus.{setting}"]
        environment = os.environ | {"MINER_API_INFO": f"{miner.token}:{miner.url}", "RUST_LOG": "info"}
        with subprocess.Popen(command + options, stderr=log, env=environment) as daemon:
            try:
                print(json.dumps(measure(arguments, miner, worker_call(miner, request), Path(name))))
            except Exception as error:
                raise SystemExit(f"{Path(name, 'log').read_text()}\n{error!r}") from error
            finally:
                daemon.terminate()


if __name__ == "__main__":
    main()
