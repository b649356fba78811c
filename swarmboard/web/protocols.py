"""Daphne, with limits on what a client can make it hold. Importing this makes Daphne's event loop."""

from daphne.server import Server  # isort: skip - it must install its reactor first

import asyncio
from functools import partial
from io import BytesIO
from typing import Any
from urllib.parse import unquote

from daphne.http_protocol import WebRequest
from django.db import Error as DatabaseError
from twisted.web.http import RESPONSES

from runs.kit.api.errors import ApiError, too_large, unavailable
from runs.kit.api.formats import to_json
from runs.kit.api.json_input import MAX_BODY_BYTES
from runs.live import threads
from swarmboard.web.bodies import body_limit, upload_refusal
from swarmboard.web.flow import Inbox, Valve
from swarmboard.web.socket_protocol import PacedSocket

CHUNK_BYTES = 2**20
# Many clients read nothing until they have sent everything, and would see only a broken pipe.
LINGER_SECONDS = 10
STALLED_SECONDS = 60


class LimitedRequest(WebRequest):  # type: ignore[misc]
    refused = False
    has_answered = False
    content: Any
    body: Any = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse a whole upload in memory, only for Django to parse it again.
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.valve = Valve()
        self._received, self._limit = 0, MAX_BODY_BYTES

    def gotLength(self, length: int | None) -> None:
        if length and length > self._limit:
            self._ask_for_room(length)
        if self.refused:
            self.requestHeaders.removeHeader(b"Expect")
        super().gotLength(0 if self.refused else length)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > self._limit and not self.refused:
            self._ask_for_room(self._received)
        if not self.refused:
            self.content.write(data)

    def process(self) -> None:
        if self.refused:
            self.channel.loseConnection()
        elif self.requestHeaders.getRawHeaders(b"Upgrade", [b""])[0].lower() == b"websocket":
            super().process()
        else:
            # Daphne would copy the whole body into its queue. The application reads the file instead.
            self.body, self.content = self.content, BytesIO()
            self.registerProducer(self.valve, True)
            if self._received:  # A body sent in chunks states no length, and DRF would take it for empty.
                self.requestHeaders.setRawHeaders(b"Content-Length", [b"%d" % self._received])
            super().process()

    def finish(self) -> None:
        if self.producer:
            self.unregisterProducer()
        super().finish()

    def connectionLost(self, reason: Any) -> None:
        self.valve.resumeProducing()
        super().connectionLost(reason)

    def handle_response(self, message: dict[str, Any]) -> None:
        self.has_answered = True
        super().handle_response(message)

    def handle_exception(self, exception: BaseException) -> None:
        """A download that fails halfway must not look complete."""
        if self.has_answered:
            self.transport.abortConnection()
        else:
            super().handle_exception(exception)

    async def receive(self, queue: asyncio.Queue[Any]) -> Any:
        if self.body.closed:
            return await queue.get()
        chunk = self.body.read(CHUNK_BYTES)
        if len(chunk) < CHUNK_BYTES:
            self.body.close()
            queue.get_nowait()  # Daphne's message for the empty stand-in.
        return {"type": "http.request", "body": chunk, "more_body": not self.body.closed}

    def _ask_for_room(self, length: int) -> None:
        # Twisted gives a request its path only after the body, which is too late to refuse it.
        path = unquote(self.channel._path.decode("latin1").partition("?")[0])
        self._limit = body_limit(path)
        if length > self._limit:
            self._refuse(too_large(self._limit))
        else:
            self.transport.pauseProducing()
            named = self.requestHeaders.getAllRawHeaders()
            headers = [(name.lower(), value) for name, values in named for value in values]
            threads.requests.run(upload_refusal, path, headers).add_done_callback(self._go_on)

    def _go_on(self, checked: asyncio.Future[ApiError | None]) -> None:
        try:
            refusal = checked.result()
        except (DatabaseError, ValueError):
            refusal = unavailable()
        if refusal and self.body is None:
            self._refuse(refusal)
        self.transport.resumeProducing()

    def _refuse(self, error: ApiError) -> None:
        self.refused = True
        body = to_json(error.refusal.as_json())
        head = b"HTTP/1.1 %d %b\r\nContent-Type: application/json\r\nContent-Length: %d\r\nConnection: close"
        self.transport.write(head % (error.status, RESPONSES[error.status], len(body)) + b"\r\n\r\n" + body)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.loseConnection)


class BoundedServer(Server):  # type: ignore[misc]
    def listen_success(self, port: Any) -> None:
        """Daphne makes its factories as it starts. This is the first hook after that."""
        super().listen_success(port)
        self.ws_factory.protocol = PacedSocket
        self.ws_factory.setProtocolOptions(failByDrop=False)  # Say why, as with a frame that is too large.
        # Twisted would format a line of access log for each request, which Daphne then throws away.
        self.http_factory.log = lambda request: None
        self.http_factory.buildProtocol = partial(_with_limits, self.http_factory.buildProtocol)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> asyncio.Queue[Any]:
        is_http = scope["type"] == "http"
        queue: asyncio.Queue[Any] = asyncio.Queue() if is_http else Inbox(protocol.transport)
        receive = partial(protocol.receive, queue) if is_http else queue.get
        scope["asgi"] = {"version": "3.0"}
        running = self.application(scope, receive, partial(self.handle_reply, protocol))
        self.connections[protocol]["application_instance"] = asyncio.ensure_future(running)
        return queue

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        await super().handle_reply(protocol, message)
        more_to_come = message.get("more_body") or message["type"] == "websocket.send"
        if more_to_come and not protocol.valve.open.is_set():
            try:
                await asyncio.wait_for(protocol.valve.open.wait(), STALLED_SECONDS)
            except TimeoutError:
                protocol.transport.abortConnection()


def _with_limits(build: Any, address: Any) -> Any:
    protocol = build(address)
    protocol.requestFactory = LimitedRequest
    return protocol
