"""Loopback stand-ins for a chat server and for Wikipedia."""

import json
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit


class Raw(NamedTuple):
    status: int
    body: object
    headers: dict = {}
    delay: float = 0


def error(status, message, code=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, headers)


def completion(content, finish="stop", prompt_tokens=10, **message):
    choice = {"index": 0, "finish_reason": finish}
    choice["message"] = {"role": "assistant", "content": content, **message}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 2, "total_tokens": 12}
    return Raw(200, {"id": "1", "model": "m", "choices": [choice], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._answer(dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self._answer(json.loads(body) if body.startswith("{") else dict(parse_qsl(body)))

    def _answer(self, asked):
        self.server.requests.append(asked)
        self.server.headers.append({k.lower(): v for k, v in self.headers.items()})
        raw = self.server.respond(asked)
        time.sleep(raw.delay)
        body = raw.body if isinstance(raw.body, str | bytes) else json.dumps(raw.body)
        body = body.encode() if isinstance(body, str) else body
        with suppress(OSError):
            self.send_response(raw.status)
            kind = "text/plain" if isinstance(raw.body, str) else "application/json"
            for pair in {"Content-Type": kind, "Content-Length": len(body), **raw.headers}.items():
                self.send_header(*pair)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.headers = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # A client that was killed.


class Chat(Server):
    """Replies from `script` in turn, or else through `policy`, which fills the schema."""

    def __init__(self):
        super().__init__()
        self.script, self.policy, self.delay = None, obedient, 0

    def respond(self, asked):
        if "input" in asked:
            data = [{"index": at, "embedding": _bag(t)} for at, t in enumerate(asked["input"])]
            return Raw(200, {"data": data})
        if self.script == []:
            return error(401, "the script ran out")
        reply = self.policy(asked) if self.script is None else self.script.pop(0)
        if not isinstance(reply, Raw):
            reply = completion(reply if isinstance(reply, str) else json.dumps(reply))
        return reply._replace(delay=reply.delay or self.delay)

    @property
    def chats(self):
        return [asked for asked in self.requests if "messages" in asked]


def _bag(text):
    counts = [0.0] * 64
    for word in text.lower().split():
        counts[zlib.crc32(word.encode()) % 64] += 1
    return counts


def fields(asked):
    return asked["response_format"]["json_schema"]["schema"]["properties"]


def obedient(asked):
    """The first allowed value of each field, and `singer` where any will do."""
    reply = {name: field.get("enum", ["singer"])[0] for name, field in fields(asked).items()}
    return reply | ({"action": "finish"} if "action" in reply else {})


class Wiki(Server):
    """`pages` maps a title to its text, or to the list of titles that it disambiguates."""

    def __init__(self):
        super().__init__()
        self.pages, self.redirects, self.faults = {}, {}, []

    def respond(self, asked):
        if self.faults:
            return self.faults.pop(0)
        if asked["generator"] == "links":
            titles = dict.fromkeys(self.pages[asked["titles"]])
        else:
            phrase = asked["gsrsearch"].strip('"').lower()
            titles = {title: None for title in self.pages if phrase in title.lower()}
            titles |= {to: name for name, to in self.redirects.items() if phrase in name.lower()}
        pages = [self._page(at, *pair) for at, pair in enumerate(titles.items())]
        return Raw(200, {"query": {"pages": pages[::-1]}} if pages else {"batchcomplete": True})

    def _page(self, index, title, redirect):
        page = {"title": title, "index": index, "extract": self.pages[title]}
        if isinstance(self.pages[title], list):
            page |= {"extract": f"{title} may refer to:", "pageprops": {"disambiguation": ""}}
        return page | ({"redirecttitle": redirect} if redirect else {})
