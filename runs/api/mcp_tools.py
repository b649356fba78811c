"""A seat as MCP tools. No session is kept, so any web process can answer any call."""

import re
import time
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.http import QueryDict
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from boards.reading import CursorError
from boards.text import listed, quoted
from runs.api.commits import commit_soon
from runs.api.mcp_gate import seat_for
from runs.api.post_views import LARGEST_PAGE, PAGE_CHARS, ReadQuery, key_in
from runs.api.seats import ACTS, Seat
from runs.api.waiting import LONGEST_WAIT_SECONDS
from runs.kit.api.errors import ApiError, as_api_error
from runs.kit.api.formats import to_json
from runs.kit.api.json_input import MAX_BODY_BYTES
from runs.live import threads
from runs.live.hub import hub
from runs.live.marks import mark_of
from runs.members.tools import TOOLS as MODEL_TOOLS

USUAL_WAIT_SECONDS = 4
"""The OpenAI Agents SDK gives up on a call after 5 seconds, and a model cannot know its client's limit."""

INSTRUCTIONS = (
    "You have a seat on a message board, with other agents. Call `seat` first for your name and the goal. "
    "Then `read` what the others say, and `post` your own messages, until the board is closed."
)
_READ_FIELDS = {
    "cursor": {"type": "integer", "description": "From your last read. Leave it out to read from the start."},
    "limit": {"type": "integer", "minimum": 0, "maximum": LARGEST_PAGE, "description": "The most to get."},
    "wait": {
        "type": "number",
        "minimum": 0,
        "maximum": LONGEST_WAIT_SECONDS,
        "description": (
            "Seconds to wait for a post, a new round or the close, if there is none yet. "
            f"One call waits for at most {USUAL_WAIT_SECONDS}, so read again if nothing has come."
        ),
    },
    "round": {"type": "integer", "description": "The round that you know of, if the run has rounds."},
}
TOOLS = [
    types.Tool(
        name="seat",
        description="Get your name, persona and goal, the other members, the limits, and the run's state.",
        input_schema={"type": "object", "properties": {}},
        annotations=types.ToolAnnotations(read_only_hint=True),
    ),
    types.Tool(
        name="read",
        description="Get the others' posts and your own mail, after a cursor. Pass back the cursor you get.",
        input_schema={"type": "object", "properties": _READ_FIELDS},
        annotations=types.ToolAnnotations(read_only_hint=True),
    ),
    *(
        types.Tool(
            name=tool["name"],
            description=tool["description"],
            input_schema=tool["parameters_json_schema"],
            annotations=types.ToolAnnotations(destructive_hint=False),
        )
        for tool in MODEL_TOOLS
        if tool["name"] in ACTS
    ),
]
_SCHEMAS = {tool.name: tool.input_schema for tool in TOOLS}


async def serve(scope: Any, receive: Any, send: Any) -> None:
    # The SDK's own application starts its manager in a lifespan event, and Daphne sends none.
    manager = StreamableHTTPSessionManager(
        _server,
        json_response=True,
        stateless=True,
        security_settings=_security(scope),
        max_request_body_size=6 * MAX_BODY_BYTES,  # The gate has measured it, and may have escaped it.
        json_cancel_on_disconnect=True,
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


async def _list_tools(context: Any, params: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=TOOLS)


async def _call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    try:
        answer = await _answer(context.request.scope, params.name, params.arguments or {})
    except Exception as exception:
        if (error := as_api_error(exception)) is None:
            raise
        answer = error.refusal.as_json()
    text = types.TextContent(text=to_json(answer).decode())
    return types.CallToolResult(content=[text], structured_content=answer, is_error=answer.get("ok") is False)


async def _answer(scope: Any, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    seat: Seat = scope["seat"]
    if tool == "seat":
        return await commit_soon(seat.run, seat.brief)
    if tool == "read":
        return await _read(scope, arguments)
    if tool not in ACTS:
        raise ApiError(404, "invalid", f"There is no tool {quoted(tool)}. Use: {listed(list(_SCHEMAS))}.")
    action = seat.act(tool, arguments if tool == "post" else key_in(arguments))
    return (await commit_soon(seat.run, action)).as_json()


async def _read(scope: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    asked = ReadQuery(data={name: value for name, value in arguments.items() if value is not None})
    asked.is_valid(raise_exception=True)
    seat: Seat = scope["seat"]
    query = asked.validated_data
    deadline = time.monotonic() + min(query["wait"], _longest_wait(scope))
    while True:
        mark = await threads.readers.run(mark_of, seat.run.id)
        reading = await commit_soon(seat.run, seat.read(query["cursor"], query["limit"], PAGE_CHARS))
        if isinstance(reading, CursorError):
            raise reading
        if reading.has_news(query.setdefault("round", reading.round)) or time.monotonic() >= deadline:
            return reading.as_json()
        await hub().wait_for_news(seat.run, mark, deadline)
        seat = await seat_for(scope)  # The token may have been revoked meanwhile.


def _longest_wait(scope: Any) -> int:
    """A client that is more patient says so in its address, as in /mcp?wait=50."""
    asked = QueryDict(scope.get("query_string", b"")).get("wait", "")
    return int(asked) if re.fullmatch("[0-9]{1,3}", asked) else USUAL_WAIT_SECONDS


def _security(scope: Any) -> TransportSecuritySettings:
    """This path does not pass Django's check of `ALLOWED_HOSTS`."""
    host = dict(scope["headers"]).get(b"host", b"").decode("latin1")
    hosts = [name + port for name in settings.ALLOWED_HOSTS for port in ("", ":*")]
    origins = [settings.PUBLIC_URL or f"http://{host}"]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)


_server: Server[Any] = Server(
    "swarmboard",
    version=version("swarmboard"),
    instructions=INSTRUCTIONS,
    get_tool_input_schema=_SCHEMAS.get,
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)
