"""An IPFS gateway on loopback that misbehaves on request."""

import contextlib
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ERROR_PAGE = b"<html>Please try again later</html>"


class Gateway(ThreadingHTTPServer):
    """Serves `files` by content id. Each request for an id uses up the first of its `faults`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.files: dict[str, bytes] = {}
        self.faults: dict[str, list[str]] = {}
        self.asked: list[tuple[str, int]] = []  # the id and the first byte of each request
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/ipfs/"

    def offsets(self, content_id: str) -> list[int]:
        return [offset for name, offset in self.asked if name == content_id]


class Handler(BaseHTTPRequestHandler):
    server: Gateway

    def log_message(self, format: str, *args: object) -> None:
        pass

    def answer(self, status: int, body: bytes, headers: dict[str, object]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def send_file(self, data: bytes, start: int, fault: str) -> None:
        quarter = len(data) // 4
        headers: dict[str, object] = {}
        if fault == "lie":
            data = data[:-1] + bytes([data[-1] ^ 1])
        if fault in ("no ranges", "wrong range"):
            start = 0 if fault == "no ranges" else start - 1
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        if fault != "silent cut":
            headers["Content-Length"] = len(data) - start
        end = start + quarter if fault in ("cut", "silent cut", "stall") else len(data)
        self.answer(206 if start else 200, data[start:end], headers)
        if fault == "stall":
            self.server.stalled.set()
            self.server.closing.wait()

    def do_GET(self) -> None:
        name = self.path.removeprefix("/ipfs/")
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        self.server.asked.append((name, start))
        data, faults = self.server.files.get(name), self.server.faults.get(name)
        fault = faults.pop(0) if faults else ""
        with contextlib.suppress(ConnectionError):
            if data is None or fault == "busy":
                self.answer(503 if fault else 404, ERROR_PAGE, {})
            elif fault == "page":
                self.answer(200, ERROR_PAGE, {"Content-Length": len(ERROR_PAGE)})
            elif fault in ("redirect", "redirect to a file"):
                self.answer(
                    302, b"", {"Location": self.server.url + name if fault == "redirect" else f"file://{__file__}"}
                )
            elif fault == "huge":
                self.answer(200, data, {"Content-Length": 1 << 40})
            elif fault == "endless":
                self.answer(200, data, {})
                while True:
                    self.wfile.write(data)
            elif start >= len(data):
                self.answer(416, ERROR_PAGE, {"Content-Range": f"bytes */{len(data)}"})
            else:
                self.send_file(data, start, fault)


@contextlib.contextmanager
def running_gateway() -> Iterator[Gateway]:
    with Gateway() as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.closing.set()
            gateway.shutdown()
