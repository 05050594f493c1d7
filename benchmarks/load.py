"""A small HTTP load generator for a server on loopback. It is several times as fast as the fastest page."""

import itertools
import re
import selectors
import socket
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field

import numpy as np

CONNECTIONS = 8
TIMEOUT = 120
BROWSER = (
    "Host: 127.0.0.1\r\n"
    "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/150.0.0.0 Safari/537.36\r\n"
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8\r\n"
    "Accept-Encoding: gzip, deflate, br, zstd\r\n"
    "Accept-Language: en-GB,en;q=0.9\r\n"
    'Sec-Ch-Ua: "Chromium";v="150", "Google Chrome";v="150"\r\n'
    "Sec-Ch-Ua-Mobile: ?0\r\n"
    'Sec-Ch-Ua-Platform: "Windows"\r\n'
    "Sec-Fetch-Dest: document\r\n"
    "Sec-Fetch-Mode: navigate\r\n"
    "Sec-Fetch-Site: none\r\n"
    "Upgrade-Insecure-Requests: 1\r\n"
)
LENGTH = re.compile(rb"(?i)content-length: (\d+)")

# One visit: yields each request, and is sent the response.
Visit = Generator[bytes, bytes, None]


def get(path: str, cookies: str = "") -> bytes:
    return f"GET {path} HTTP/1.1\r\n{BROWSER}{_cookie(cookies)}\r\n".encode()


def post(path: str, body: str, cookies: str = "", kind: str = "text/plain") -> bytes:
    head = f"POST {path} HTTP/1.1\r\n{BROWSER}{_cookie(cookies)}Content-Type: {kind}\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def _cookie(cookies: str) -> str:
    return f"Cookie: {cookies}\r\n" if cookies else ""


@dataclass
class Result:
    seconds: float = 0
    failed: int = 0  # visits that met an error status
    received: int = 0  # bytes
    latencies: list[float] = field(default_factory=list)  # of the visits that succeeded

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def milliseconds(self, percentile: float) -> float:
        return float(np.percentile(self.latencies, percentile)) * 1000


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.response = b""

    def begin(self, visit: Visit) -> None:
        self.visit, self.started = visit, time.perf_counter()
        self.socket.sendall(next(visit))

    def receive(self) -> bytes | None:
        """The response, once it is whole."""
        if not (data := self.socket.recv(1 << 17)):
            raise ConnectionError("the server closed the connection")
        self.response += data
        head = self.response.find(b"\r\n\r\n")
        length = LENGTH.search(self.response, 0, max(head, 0))
        if not length or len(self.response) < head + 4 + int(length[1]):
            return None
        response, self.response = self.response, b""
        return response


def drive(port: int, visit: Callable[[], Visit], seconds: float, most: int = 1_000_000, at_once: int = 0) -> Result:
    """Each connection starts its next visit as its last one ends, until the time or the count runs out."""
    result, begun, started = Result(), itertools.count(1), time.perf_counter()
    with selectors.DefaultSelector() as selector:

        def next_visit(connection: Connection) -> None:
            if next(begun) <= most and time.perf_counter() - started < seconds:
                connection.begin(visit())
            else:
                selector.unregister(connection.socket)
                connection.socket.close()

        for _ in range(at_once or CONNECTIONS):
            connection = Connection(port)
            selector.register(connection.socket, selectors.EVENT_READ, connection)
            next_visit(connection)
        while selector.get_map():
            if not (ready := selector.select(TIMEOUT)):
                raise TimeoutError("the server stopped answering")
            for key, _ in ready:
                if (response := key.data.receive()) and _ends_visit(key.data, response, result):
                    next_visit(key.data)
    result.seconds = time.perf_counter() - started
    return result


def _ends_visit(connection: Connection, response: bytes, result: Result) -> bool:
    result.received += len(response)
    # A form that was accepted answers 302.
    if response[9:12] not in (b"200", b"302"):
        result.failed += 1
        return True
    try:
        connection.socket.sendall(connection.visit.send(response))
    except StopIteration:
        result.latencies.append(time.perf_counter() - connection.started)
        return True
    return False
