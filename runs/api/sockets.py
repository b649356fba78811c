"""/ws/runs/{id}: posts as they come, for people and members; and for members, posting and keys."""

import asyncio
import time
from io import BytesIO
from typing import Any

import orjson
from channels.generic.websocket import AsyncWebsocketConsumer
from django.core.exceptions import SuspiciousOperation
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.urls import path, re_path

from boards.posts import Accepted, Outcome, Refusal
from boards.reading import CursorError, read_cursor
from runs.api.commits import commit_soon
from runs.api.seats import ACTS, Reading, Seat, described_run
from runs.kit.api.errors import unavailable
from runs.kit.api.formats import to_json
from runs.kit.api.json_input import JsonError, read_json
from runs.live import threads
from runs.live.feed import Feed, patiently
from runs.live.frames import PLAIN_VIEWS, READ_CHARS, READ_POSTS, Frame, View, encode_post, frames_of
from runs.live.hub import hub
from runs.live.marks import Mark, mark_of
from runs.live.socket_auth import Credentials, Pass, admit, doorkeeper
from runs.live.window import Window
from runs.models import Run

BAD_CURSOR, REVOKED = 4400, 4403
MOST_UNANSWERED = 32
# Each delivery is an entry in the record, so on a busy board a member gets many posts in one.
SHORTEST_REST_SECONDS, LONGEST_REST_SECONDS = 0.02, 1.0

_UNKNOWN = Refusal(
    "invalid", 'Send one of {"ack": CURSOR}, {"post": DRAFT}, {"take": KEY}, {"release": KEY}.'
)
_READ_ONLY = Refusal("forbidden", "Only a member can post or use keys over a socket.")


class Ending(Exception):
    """Tells the client why, and closes the socket."""

    def __init__(self, code: int, refusal: Refusal) -> None:
        self.code, self.refusal = code, refusal


class RunSocket(AsyncWebsocketConsumer):
    seat: Seat | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # The stock loop hops to a thread for each frame, and a crowd's acks alone would swamp that.
        self.scope, self.base_send, self.next_message = scope, send, receive
        await receive()
        request = ASGIRequest({**scope, "method": "GET"}, BytesIO())
        entry = await threads.requests.run(_enter, request, scope["url_route"]["kwargs"]["run_id"])
        if entry is None:
            return await self.close()
        await self.accept()
        try:
            await self.serve(request, *entry)
        except* Ending as endings:
            ending = endings.exceptions[0]
            assert isinstance(ending, Ending)
            await asyncio.gather(self.send_json(ending.refusal.as_json()), self.close(ending.code))
        return None

    async def serve(self, request: ASGIRequest, held: Pass, run: Run, mark: Mark) -> None:
        try:
            cursor = read_cursor(request.GET.get("cursor"), mark.post_count)
        except CursorError as error:
            raise Ending(BAD_CURSOR, Refusal("bad_cursor", str(error))) from None
        self.seat = Seat(run, held.member) if held.member else None
        self.window = Window()
        self.outcomes: asyncio.Queue[asyncio.Future[Outcome] | Refusal] = asyncio.Queue(MOST_UNANSWERED)
        view, revoked = _view(request, held), asyncio.Event()
        with hub().following(run, mark, view) as feed, doorkeeper().watching(held, revoked.set):
            async with asyncio.TaskGroup() as group:
                pushing = self.show(feed, view, cursor) if view else self.deliver(feed, cursor)
                tasks = [group.create_task(job) for job in (pushing, self.answer(), _end_when(revoked))]
                await self.listen()
                for task in tasks:
                    task.cancel()

    async def show(self, feed: Feed, view: View, cursor: int) -> None:
        """A page hears of every change. Any other viewer hears of posts, and of the close."""
        told_of_close = False
        while True:
            await self.window.make_room()
            mark = feed.mark
            if view not in PLAIN_VIEWS or cursor < mark.post_count or mark.closed > told_of_close:
                cursor = await self.push(await feed.frames(view, cursor))
            if cursor >= mark.post_count:
                told_of_close = mark.closed
                await feed.past(mark)

    async def deliver(self, feed: Feed, cursor: int) -> None:
        standing: dict[str, Any] = {}
        while True:
            await self.window.make_room()
            mark, started = feed.mark, time.perf_counter()
            reading = await self.read(cursor)
            spent = time.perf_counter() - started
            cursor = reading.page.cursor
            if reading.page.posts or reading.standing != standing:
                standing = reading.standing
                await self.push(frames_of(reading.page.posts, cursor, standing))
            if not reading.page.waiting:
                await asyncio.sleep(min(SHORTEST_REST_SECONDS + 4 * spent, LONGEST_REST_SECONDS))
                await feed.past_for_members(mark)

    async def read(self, cursor: int) -> Reading:
        assert self.seat
        run, action = self.seat.run, self.seat.read(cursor, READ_POSTS, READ_CHARS)
        reading = await patiently(lambda: commit_soon(run, action))
        if isinstance(reading, CursorError):
            raise Ending(BAD_CURSOR, Refusal("bad_cursor", str(reading)))
        return reading

    async def push(self, frames: list[Frame]) -> int:
        for frame in frames:
            self.window.sent(frame)
            await self.send(frame.text)
        return frames[-1].cursor

    async def listen(self) -> None:
        while (message := await self.next_message())["type"] == "websocket.receive":
            outcome = self.handle(message.get("bytes") or message.get("text", "").encode())
            if outcome is not None:
                await self.outcomes.put(outcome)

    def handle(self, frame: bytes) -> asyncio.Future[Outcome] | Refusal | None:
        try:
            asked = read_json(frame)
        except JsonError as error:
            return Refusal("invalid", str(error))
        if not isinstance(asked, dict) or len(asked) != 1:
            return _UNKNOWN
        ((act, argument),) = asked.items()
        if act == "ack" and type(argument) is int:
            self.window.acknowledge(argument)
            return None
        if act not in ACTS:
            return _UNKNOWN
        return commit_soon(self.seat.run, self.seat.act(act, argument)) if self.seat else _READ_ONLY

    async def answer(self) -> None:
        """In the order asked. A client need not wait for one outcome before it sends its next post."""
        while True:
            pending = await self.outcomes.get()
            try:
                outcome = pending if isinstance(pending, Refusal) else await asyncio.shield(pending)
            except DatabaseError:
                outcome = unavailable().refusal
            shown = outcome.as_json()
            if isinstance(outcome, Accepted):
                shown["post"] = orjson.Fragment(encode_post(outcome.post))
            elif "free" in shown:
                shown["free"] = shown["free"][:READ_POSTS]
            await self.send_json({"outcome": shown})

    async def send_json(self, document: object) -> None:
        await self.send(to_json(document).decode())


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


def _enter(request: ASGIRequest, run_id: str) -> tuple[Pass, Run, Mark] | None:
    try:
        held = admit(Credentials.of(request, run_id))
        return (held, described_run(run_id), mark_of(run_id)) if held else None
    except (SuspiciousOperation, DatabaseError):
        return None


def _view(request: ASGIRequest, held: Pass) -> View | None:
    if held.member:
        return None
    if request.GET.get("view") != "page":
        return View.SHARED if held.shared else View.PLAIN
    return View.SHARED_PAGE if held.shared else View.PAGE


async def _end_when(revoked: asyncio.Event) -> None:
    await revoked.wait()
    raise Ending(REVOKED, Refusal("unauthenticated", "Your access to this run has ended."))


routes: list[Any] = [path("ws/runs/<slug:run_id>", RunSocket.as_asgi())]  # type: ignore[arg-type]
no_route: Any = re_path("", NoSuchSocket.as_asgi())  # type: ignore[arg-type]
