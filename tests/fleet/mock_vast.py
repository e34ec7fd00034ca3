"""Vast.ai's API on loopback, and a gateway for keys. test_client.py holds it to the service's own client."""

import contextlib
import json
import os
import re
import signal
import socket
import ssl
import subprocess
import threading
import time
import urllib.parse
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import PROGRAM

API_KEY = "5ec2e7" * 8
Row = dict[str, Any]

# By the service's documents. Its search and its list have no stated interval.
LEAST_SECONDS = {"PUT /api/v0/asks/": 4.5, "DELETE /api/v0/instances/": 3, "GET /api/v0/instances/": 2}
LONGEST_VARIABLE = 256


@dataclass
class Request:
    method: str
    path: str
    query: Row
    body: Any
    authorization: str | None
    content_type: str | None
    time: float = field(compare=False, default_factory=time.monotonic)


@dataclass
class Reply:
    body: Any
    code: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class Site(ThreadingHTTPServer):
    """Answers with a function. If that gives None, the connection is closed with no answer."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Reply | None], tls: ssl.SSLContext | None = None) -> None:
        class Handler(BaseHTTPRequestHandler):
            def serve(self) -> None:
                url = urllib.parse.urlsplit(self.path)
                body = self.rfile.read(int(self.headers["Content-Length"] or 0))
                query = dict(urllib.parse.parse_qsl(url.query))
                headers = self.headers["Authorization"], self.headers["Content-Type"]
                if reply := answer(Request(self.command, url.path, query, json.loads(body or "null"), *headers)):
                    data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                    self.send_response(reply.code)
                    for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                        self.send_header(name, value)
                    self.send_header("Content-Length", str(len(data)))
                    with contextlib.suppress(OSError):
                        self.end_headers()
                        self.wfile.write(data)

            do_GET = do_PUT = do_POST = do_DELETE = do_CONNECT = serve

            def log_message(self, format: str, *arguments: Any) -> None:
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()


def offer(number: int, price: float = 0.5, **changes: Any) -> Row:
    machine = {"id": number, "machine_id": 100 + number, "host_id": 200 + number, "dph_total": price, "num_gpus": 1}
    sizes = {"gpu_ram": 24564, "cpu_ram": 128000, "disk_space": 500, "compute_cap": 890, "cuda_max_good": 13.0}
    rest = {"gpu_name": "RTX 4090", "geolocation": "Norway, NO", "reliability": 0.99, "inet_down_cost": 0.004}
    return machine | sizes | rest | changes


class Vast:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.offers: list[Row] = []
        self.instances: dict[int, Row] = {}
        self.requests: list[Request] = []
        self.files: dict[str, bytes] = {}
        self.page_size = 25
        self.pace = 0.0  # multiplies LEAST_SECONDS
        self.last_served: dict[str, float] = {}
        self.start: Callable[[Row], None] = lambda row: None  # what a new instance does
        self.meddle: Callable[[Request], Reply | None] = self.answer
        self.processes: dict[int, subprocess.Popen[bytes]] = {}
        self.containers: dict[int, contextlib.ExitStack] = {}
        self.closing = threading.Event()
        self.last_id = 7000
        self.site = Site(self.receive)

    def close(self) -> None:
        self.closing.set()
        self.site.stop()
        for number in list(self.containers):
            self.remove(number)

    def receive(self, request: Request) -> Reply | None:
        self.requests.append(request)
        return self.meddle(request)

    def sent(self, method: str) -> list[Request]:
        return [request for request in self.requests if request.method == method]

    def answer(self, request: Request) -> Reply | None:
        route = f"{request.method} {request.path}"
        if found := re.fullmatch(r"GET /ipfs/(\w+)", route):
            return Reply(self.files[found[1]]) if found[1] in self.files else Reply(b"", 404)
        if request.authorization != f"Bearer {API_KEY}":
            return Reply({"success": False, "error": "auth_error", "msg": "Invalid user key"}, 401)
        if (endpoint := route.rstrip("/0123456789") + "/") in LEAST_SECONDS and self.pace:
            if request.time - self.last_served.get(endpoint, -1e9) < self.pace * LEAST_SECONDS[endpoint]:
                return Reply(b"API requests too frequent", 429)
            self.last_served[endpoint] = request.time
        if route == "POST /api/v0/bundles/":
            return Reply({"offers": self.offers})
        if route == "GET /api/v1/instances/":
            return self.page(request.query)
        if found := re.fullmatch(r"PUT /api/v0/asks/(\d+)/", route):
            return self.create(int(found[1]), request.body)
        if found := re.fullmatch(r"GET /api/v0/instances/(\d+)/", route):
            return Reply({"instances": self.instances.get(int(found[1]))})
        if (found := re.fullmatch(r"DELETE /api/v0/instances/(\d+)/", route)) and int(found[1]) in self.instances:
            self.remove(int(found[1]))
            return Reply({"success": True})
        return Reply({"success": False, "error": "not_found", "msg": "Not found"}, 404)

    def page(self, query: Row) -> Reply:
        after = int(query.get("after_token", "+/= 0").removeprefix("+/= "))
        rows = [row for row in list(self.instances.values()) if row["id"] > after]
        shown = rows[: min(self.page_size, int(query["limit"]))]
        token = f"+/= {shown[-1]['id']}" if len(shown) < len(rows) else None
        return Reply({"success": True, "instances": shown, "next_token": token, "total_instances": len(self.instances)})

    def create(self, number: int, body: Row) -> Reply:
        offered = [each for each in self.offers if each["id"] == number]
        if not offered:
            return Reply({"success": False, "error": "invalid_args", "msg": "no_such_ask"}, 400)
        if any(len(value) > LONGEST_VARIABLE for value in body["env"].values()):
            return Reply({"success": False, "error": "invalid_args", "msg": "a variable is too long"}, 400)
        row = self.add(body["label"], offered[0])
        row |= {"extra_env": [[*pair] for pair in body["env"].items()], "image_args": body.get("args")}
        self.start(row)
        return Reply({"success": True, "new_contract": row["id"]})

    def add(self, label: str | None, machine: Row) -> Row:
        self.last_id += 1
        state = {"actual_status": "loading", "status_msg": "pulling the image", "start_date": 1e9, "extra_env": []}
        self.containers[self.last_id] = contextlib.ExitStack()
        self.instances[self.last_id] = machine | state | {"id": self.last_id, "label": label}
        return self.instances[self.last_id]

    def remove(self, number: int) -> None:
        self.instances.pop(number, None)
        self.containers.pop(number).close()

    def reserve_port(self, row: Row) -> int:
        """A socket that is bound but not listening keeps the port from all but a server that asks for it."""
        holder = self.containers[row["id"]].enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return int(holder.getsockname()[1])

    def publish(self, row: Row, prover: int, report: int) -> None:
        outer = {"9820": prover, "9822": report}
        opened = [name.split(":")[1] for name, _ in row["extra_env"] if name.startswith("-p ")]
        ports = {f"{port}/tcp": [{"HostIp": "0.0.0.0", "HostPort": str(outer[port])}] for port in opened}
        row |= {"actual_status": "running", "status_msg": "", "public_ipaddr": "127.0.0.1\n", "ports": ports}

    def run_worker(self, row: Row, *options: str) -> None:
        """The real thing, with options in place of a container's own network and disk."""
        ports = [self.reserve_port(row) for _ in range(3)]
        names = "listen", "report-listen", "status-listen"
        command = [PROGRAM, *row["image_args"], *options, "--folder", str(self.folder / str(row["id"]))]
        command += [f"--{name}=127.0.0.1:{port}" for name, port in zip(names, ports, strict=True)]
        environment = {"IPFS_GATEWAY": f"{self.site.url}/ipfs/"} | dict(row["extra_env"])
        with (self.folder / f"{row['id']}.log").open("w") as log:
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        self.processes[row["id"]] = process
        self.containers[row["id"]].callback(process.wait)
        self.containers[row["id"]].callback(os.killpg, process.pid, signal.SIGKILL)
        self.publish(row, *ports[:2])

    def run_script(self, row: Row, report: Callable[[], Row]) -> None:
        """A worker that reports whatever a test likes."""
        identity = self.folder / f"{row['id']}.pem"
        pieces = [value for name, value in row["extra_env"] if name.startswith("CUZK_WORKER_IDENTITY")]
        identity.write_bytes(bytes.fromhex("".join(pieces)))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(identity)
        site = Site(
            lambda asked: Reply({"version": 1} | report() if asked.path == "/report" else b"a \x1b[2Jlog\n"), tls
        )
        self.containers[row["id"]].callback(site.stop)
        self.publish(row, self.reserve_port(row), site.server_port)
