"""A model server on loopback that speaks the OpenAI, Anthropic and Google dialects, and fails on request.

    with ModelServer(lambda call: "VOTE: Go") as server:
        finished_run(server.member("ann"), server.member("bob"))
        assert len(server.calls) == 2

The function returns a string, a `Says`, a `Fails`, HANG or DROP. `in_turn(a, b, c)` makes one from a list.
`server.restart(seconds)` takes the server away for a while.
"""

import json
import socket
import sys
import threading
import weakref
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model_dialects import anthropic_events, reply_body

HANG = object()
DROP = object()
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class Says:
    text: str | None = ""
    cut_off: bool = False
    reasoning: str | None = None
    tools: list = field(default_factory=list)
    """Pairs of a tool's name and its arguments."""
    finish: str | None = None
    """Another finish reason, in the OpenAI dialect."""
    refusal: str | None = None
    signature: str | None = None
    """What the provider signs its reasoning with, and wants back."""
    usage: tuple | None = (INPUT_TOKENS, OUTPUT_TOKENS)
    """Tokens in and out. With None, the OpenAI dialect reports none."""
    cached_tokens: int = 0
    reasoning_tokens: int = 0


@dataclass
class Fails:
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    inside_200: bool = False
    """The status is only in the body, as OpenRouter sends it once a request is under way."""


LONG_OUTAGE = Fails(503, "Back in an hour.", headers={"retry-after": 3600})
"""It loses a turn at once, where any other 5xx is waited out for the whole `turn_timeout`."""


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body["messages"]


def in_turn(*answers, **by_model):
    """Each model gets these answers (or its own) in order, and the last one from then on."""
    counts = defaultdict(int)

    def answer(call):
        own = by_model.get(call.model, answers)
        counts[call.model] += 1
        return own[min(counts[call.model], len(own)) - 1]

    return answer


class ModelServer:
    def __init__(self, answer=lambda call: "VOTE: Go", *, seconds=0, slots=None, queues=False, tls=None):
        """Each answer takes `seconds`. Beyond `slots` calls at once it answers 429, or else it `queues`."""
        self.answer, self.seconds, self.queues, self.tls = answer, seconds, queues, tls
        self.slots = threading.Semaphore(slots or sys.maxsize)
        self.calls = []
        """Those that were given a slot."""
        self.served = []
        self.refused = self.connections = self.in_flight = self.most_in_flight = 0
        self.counting = threading.Lock()
        self.closing = threading.Event()
        self._listener = _Listener(self, port=0)
        self.server_port = self._listener.server_port
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"

    def member(self, name, **fields):
        """A `[[members]]` table. The model has the member's name, so that calls can be told apart."""
        return {"name": name, "kind": "model", "model": name, "base_url": self.url, **fields}

    def calls_to(self, model):
        return [call for call in self.calls if call.model == model]

    def restart(self, seconds):
        """Cuts every connection, and refuses new ones for that long. It may be called from an answer."""
        with self.counting:
            listener, self._listener = self._listener, None
        if listener:
            listener.stop()
            timer = threading.Timer(seconds, self._listen_again)
            timer.daemon = True
            timer.start()

    def _listen_again(self):
        with self.counting:
            if not self.closing.is_set():
                self._listener = _Listener(self, self.server_port)
                self._listener.start()

    def __enter__(self):
        self._listener.start()
        return self

    def __exit__(self, *_):
        with self.counting:
            self.closing.set()
            listener, self._listener = self._listener, None
        if listener:
            listener.stop()


class _Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, models, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.models, self.sockets = models, weakref.WeakSet()
        if models.tls:
            self.socket = models.tls.wrap_socket(self.socket, server_side=True)

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request, address):
        self.models.connections += 1
        self.sockets.add(request)
        super().process_request(request, address)

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        listing = {"data": [{"id": name} for name in self.server.models.served]}
        self._send(200, json.dumps(listing).encode(), {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        with self._counted():
            answer = self._answer_in_a_slot(call)
        if answer is HANG or answer is DROP:
            self.close_connection = True
        elif isinstance(answer, Fails):
            error = {"error": {"code": answer.status, "message": answer.message, "type": "error"}}
            status = 200 if answer.inside_200 else answer.status
            self._send(status, answer.raw or json.dumps(error).encode(), answer.headers)
        else:
            self._say(call, Says(answer) if isinstance(answer, str) else answer)

    @contextmanager
    def _counted(self):
        models = self.server.models
        with models.counting:
            models.in_flight += 1
            models.most_in_flight = max(models.most_in_flight, models.in_flight)
        try:
            yield
        finally:
            with models.counting:
                models.in_flight -= 1

    def _answer_in_a_slot(self, call):
        models = self.server.models
        if not models.slots.acquire(blocking=models.queues):
            with models.counting:
                models.refused += 1
            return Fails(429, "All slots are taken.")
        try:
            models.calls.append(call)
            answer = models.answer(call)
            models.closing.wait(None if answer is HANG else models.seconds)
            return answer
        finally:
            models.slots.release()

    def _say(self, call, says):
        if "/messages" in call.path and call.body.get("stream"):
            self._send(200, anthropic_events(call, says).encode(), {"content-type": "text/event-stream"})
        else:
            self._send(200, json.dumps(reply_body(call, says)).encode(), {})

    def _send(self, status, body, headers):
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(body),
            **headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
