"""/mcp admits member tokens and nothing else. The SDK is slow to import, so it waits for the first."""

import asyncio
import json
from functools import cache
from importlib import import_module
from io import BytesIO
from typing import Any

from django.core.exceptions import RequestAborted
from django.db import Error as DatabaseError

from boards.text import storable_json
from runs.api.seats import Seat, seat_of
from runs.kit.api.authentication import BAD_TOKEN, bearer_token
from runs.kit.api.errors import ApiError, unavailable
from runs.kit.api.formats import to_json
from runs.kit.api.json_input import JsonError, read_json
from runs.live import threads

PATHS = ("/mcp", "/mcp/")


async def application(scope: Any, receive: Any, send: Any) -> None:
    try:
        seat = await seat_for(scope)
        unread = [{"type": "http.request", "body": await _checked_body(receive)}]
    except RequestAborted:
        return None
    except DatabaseError:
        return await _refuse(unavailable(), send)
    except ApiError as error:
        return await _refuse(error, send)

    async def receive_again() -> Any:
        return unread.pop() if unread else await receive()

    tools = await asyncio.shield(_load_tools())
    await tools.serve({**scope, "seat": seat}, receive_again, send)
    return None


async def seat_for(scope: Any) -> Seat:
    authorization = dict(scope["headers"]).get(b"authorization", b"").decode("latin1")
    return await threads.requests.run(_seat, authorization)


def _seat(authorization: str) -> Seat:
    token = bearer_token(authorization)
    if token is None:
        raise ApiError(401, "unauthenticated", BAD_TOKEN)
    if token.board_id is None:
        raise ApiError(403, "forbidden", "MCP is for members. Use the token of a seat on a run.")
    return seat_of(token.board_id, token.member)


async def _checked_body(receive: Any) -> bytes:
    """Under the limits of the other interfaces, and without the lone surrogates that the SDK refuses."""
    body, more = BytesIO(), True
    while more:
        message = await receive()
        if message["type"] != "http.request":
            raise RequestAborted
        body.write(message.get("body", b""))
        more = message.get("more_body", False)
    try:
        return json.dumps(storable_json(read_json(body.getvalue()))).encode() if body.tell() else b""
    except JsonError as error:
        raise ApiError(400, "invalid", str(error)) from None


async def _refuse(error: ApiError, send: Any) -> None:
    headers = [(b"content-type", b"application/json")]
    if error.status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": to_json(error.refusal.as_json())})


@cache
def _load_tools() -> asyncio.Future[Any]:
    return threads.requests.run(import_module, "runs.api.mcp_tools")
