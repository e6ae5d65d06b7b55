"""An S3 server on loopback, and a proxy before it that records requests and injects faults."""

import http.client
import re
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

KEY_ID = "made-up-key-id"
SECRET = "made-up-secret"


@contextmanager
def serve(rclone: str, folder: Path) -> Iterator[int]:
    """Serves each folder in `folder`/buckets as a bucket, and yields the port."""
    log = folder / "log"
    command = [rclone, "serve", "s3", folder / "buckets", "--addr", "127.0.0.1:0", "--read-only"]
    # With no cache at all, the timers of rclone spin and take a whole core.
    command += ["--auth-key", f"{KEY_ID},{SECRET}", "--dir-cache-time", "10ms"]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stderr=errors, env={"HOME": str(folder)}) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while not (started := re.search(r"http://127\.0\.0\.1:(\d+)/", log.read_text())):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"rclone did not start: {log.read_text()}")
                time.sleep(0.05)
            yield int(started[1])
        finally:
            server.kill()


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    range: str | None

    @property
    def size(self) -> int:
        if not self.range:
            return 0
        first, last = self.range.removeprefix("bytes=").split("-")
        return int(last) - int(first) + 1


@dataclass
class Response:
    status: int
    headers: dict[str, str]
    body: bytes


# Changes the server's response. None closes the connection instead.
Fault = Callable[[Request, Response], Response | None]


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.behind = server_port
        self.fault: Fault = lambda _, response: response
        self.lock = threading.Lock()
        self.requests: list[Request] = []
        self.in_flight = 0
        self.most_in_flight = 0

    @contextmanager
    def running(self) -> Iterator["Proxy"]:
        with self:
            threading.Thread(target=self.serve_forever, args=[0.01]).start()
            try:
                yield self
            finally:
                self.shutdown()

    @contextmanager
    def recording(self, request: Request) -> Iterator[None]:
        with self.lock:
            self.requests.append(request)
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self.lock:
                self.in_flight -= 1


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def forward(self) -> None:
        request = Request(self.command, unquote(self.path), self.headers["Range"])
        with self.server.recording(request):
            response = self.server.fault(request, self.ask_server())
        if not response:
            self.close_connection = True
            return
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)
            self.close_connection = len(response.body) < int(response.headers["Content-Length"])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

    def ask_server(self) -> Response:
        connection = http.client.HTTPConnection("127.0.0.1", self.server.behind)
        try:
            # The signature covers the Host header, which therefore stays the proxy's.
            connection.request(self.command, self.path, headers=dict(self.headers))
            answer = connection.getresponse()
            body = answer.read()
        finally:
            connection.close()
        headers = {
            name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"
        }
        return Response(answer.status, {"Content-Length": str(len(body)), **headers}, body)

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:
            pass  # tarn gave up on the response
