"""A loopback server that answers as 17Lands' bucket and Scryfall's API do, on a clock that never waits."""

import hashlib
import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from pipeline.download.http import Clock

PAGE = 175
LAST_MODIFIED = "Tue, 01 Oct 2024 00:00:00 GMT"


@dataclass(frozen=True)
class Request:
    time: float
    path: str
    status: int


class Services(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # by path under /analysis_data
        self.cards = []  # the newest printing last
        self.mtgo_codes = {}  # Scryfall's code for each of MTGO's that differs
        self.faults = defaultdict(list)  # by the end of a path: a status, "cut" or "stall" for each request
        self.requests = []
        self.bytes_sent = 0
        self.has_ranges = True  # which a proxy can take away
        self.has_etags = True
        self.has_rate_limit = True  # only a client on this clock can keep to it
        self.link_base = self.url
        self.time = 1e9
        self.allowed_at = 0
        self.is_closing = threading.Event()
        self.clock = Clock(lambda: self.time, self.sleep)

    def sleep(self, seconds):
        self.time += seconds

    def statuses(self, part):
        return [request.status for request in self.requests if part in request.path]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        path = urlsplit(self.path).path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        faults = next((faults for end, faults in server.faults.items() if path.endswith(end)), [])
        self.fault = faults.pop(0) if faults else None
        if self.fault == "stall":
            server.is_closing.wait()
        elif isinstance(self.fault, int):
            self.answer(self.fault)
        elif isinstance(self.fault, tuple):
            self.answer(*self.fault)
        elif path.startswith("/analysis_data/"):
            self.bucket(server.files.get(path.removeprefix("/analysis_data/")))
        elif not (self.headers["User-Agent"].startswith("draftcal/") and self.headers["Accept"]):
            self.answer(400)
        elif server.has_rate_limit and server.time < server.allowed_at:
            self.answer(429)
        else:
            server.allowed_at = server.time + 0.5
            if (self.command, path) == ("GET", "/cards/search"):
                self.search()
            elif (self.command, path) == ("POST", "/cards/collection"):
                self.collection()
            elif server.mtgo_codes.get(path.removeprefix("/sets/")):
                code = server.mtgo_codes[path.removeprefix("/sets/")]
                self.answer(200, json.dumps({"object": "set", "code": code}).encode())
            else:
                self.answer(404)

    do_POST = do_GET

    def bucket(self, data):
        """Answer for a key, which must match in case too. If-Range is not among S3's documented headers."""
        if data is None:
            return self.answer(403, b"<Error><Code>AccessDenied</Code></Error>")
        headers = {"Last-Modified": LAST_MODIFIED}
        is_current = self.headers["If-Modified-Since"] == LAST_MODIFIED
        if self.server.has_etags:
            headers["ETag"] = f'"{hashlib.md5(data).hexdigest()}"'
            is_current = self.headers["If-None-Match"] == headers["ETag"]
        if is_current:
            return self.answer(304, b"", headers)
        if not (self.server.has_ranges and self.headers["Range"]):
            return self.answer(200, data, headers)
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        if start >= len(data):
            return self.answer(416, b"<Error><Code>InvalidRange</Code></Error>")
        headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        return self.answer(206, data[start:], headers)

    def search(self):
        query = parse_qs(urlsplit(self.path).query)
        (words,) = query["q"]
        page = int(query.get("page", ["1"])[0])
        cards = [card for card in self.server.cards if words == f"set:{card['set']}"]
        if not cards:
            return self.answer(404)
        next_page = f"{self.server.link_base}/cards/search?q={words}&page={page + 1}"
        return self.cards(
            cards[(page - 1) * PAGE :][:PAGE], has_more=len(cards) > page * PAGE, next_page=next_page
        )

    def collection(self):
        """Match cards' own names only: not a printing's, and not one with a letter lost."""
        identifiers = json.loads(self.body)["identifiers"]
        if not 0 < len(identifiers) <= 75:
            return self.answer(422)
        if any(not 3 <= len(each["set"]) <= 6 for each in identifiers if "set" in each):
            return self.answer(400, b'{"object": "error", "code": "bad_request"}')
        index = {}
        for card in self.server.cards:
            front = card["name"].split(" // ")[0]
            index[front, None] = card
            index[front, card["set"]] = card
        found = [(each, index.get((each["name"], each.get("set")))) for each in identifiers]
        return self.cards(
            [card for _, card in found if card], not_found=[each for each, card in found if not card]
        )

    def cards(self, cards, **fields):
        data = [card | {"prices": {"usd": str(self.server.time)}} for card in cards]
        self.answer(200, json.dumps({"object": "list", "data": data, **fields}).encode())

    def answer(self, status, body=b"", headers=()):
        if status == 429:
            self.server.allowed_at = self.server.time + 30
        self.server.requests.append(Request(self.server.time, self.path, status))
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        sent = body[: len(body) // 2] if self.fault == "cut" else body
        self.server.bytes_sent += len(sent)
        self.wfile.write(sent)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Services() as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.is_closing.set()
            server.shutdown()
            thread.join()
