"""What one span says, under the GenAI conventions (current and older), OpenInference and OpenLLMetry."""

import logging
import re
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any
from urllib.parse import urlsplit

from runs.traces.reading import frameworks
from runs.traces.reading.content import prompt_of, reply_of, take
from runs.traces.reading.messages import REDACTED, Said, ToolUse, is_message, messages_in
from runs.traces.reading.spans import Span, as_text, decoded

logger = logging.getLogger(__name__)

LARGEST_COUNT = 2**31 - 1


class Role(IntEnum):
    """Spans that end at the same instant are taken in this order, which puts the inner ones first."""

    MODEL = 0
    TOOL = 1
    OTHER = 2
    AGENT = 3


_KIND_ATTRIBUTES = (
    *("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind", "llm.request.type"),
    "langfuse.observation.type",
)
_ROLES = {
    **dict.fromkeys(("llm", "chat", "text_completion", "completion", "generate_content"), Role.MODEL),
    **dict.fromkeys(("tool", "execute_tool"), Role.TOOL),
    **dict.fromkeys(("agent", "invoke_agent"), Role.AGENT),
    "generation": Role.MODEL,
}
_CONVERSATION_ATTRIBUTES = (
    *("gen_ai.conversation.id", "session.id", "gcp.vertex.agent.session_id", "langfuse.session.id"),
    *(f"traceloop.association.properties.{name}" for name in ("conversation_id", "session_id", "thread_id")),
)
_USAGE_ATTRIBUTES = {
    "input_tokens": ("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens"),
    "output_tokens": (
        *("gen_ai.usage.output_tokens", "llm.token_count.completion", "gen_ai.usage.completion_tokens"),
    ),
    "reasoning_tokens": (
        *("gen_ai.usage.reasoning.output_tokens", "llm.token_count.completion_details.reasoning"),
    ),
    "cached_tokens": ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
}
_COST_ATTRIBUTES = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost")
_MODEL_ATTRIBUTES = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
_PROVIDER_ATTRIBUTES = ("gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system")
_ARGUMENT_ATTRIBUTES = (
    *("gen_ai.tool.call.arguments", "tool_arguments", "gcp.vertex.agent.tool_call_args", "input.value"),
    "traceloop.entity.input",
)
_RESULT_ATTRIBUTES = (
    *("gen_ai.tool.call.result", "tool_response", "gcp.vertex.agent.tool_response", "output.value"),
    "traceloop.entity.output",
)
_HANDOFF = re.compile(r"(?:transfer_(?:back_)?to_|hand_?off[ _]to[ _])(.+)", re.IGNORECASE)


@dataclass(slots=True)
class Step:
    span: Span
    rest: dict[str, Any]
    """The attributes that no other field stands for."""
    role: Role = Role.OTHER
    agent: str = ""
    """The name that the span itself gives. Without one, it belongs to the nearest agent above it."""
    conversation: str = ""
    thread: str = ""
    """An id that its framework made up. It ties traces together, where a conversation also parts them."""
    prompt: list[Said] = field(default_factory=list)
    reply: list[Said] = field(default_factory=list)
    model: str = ""
    provider: str = ""
    server: str = ""
    """The URL of the model's server, if the span gives it."""
    usage: dict[str, Any] = field(default_factory=dict)
    tool: ToolUse | None = None
    speaks: bool = False
    """Whether its reply holds words, and so may become a post."""

    @property
    def lacks_content(self) -> bool:
        """Whether a model gave a reply that was not sent with the span."""
        has_reply = any(said.text or said.reasoning or said.calls for said in self.reply)
        is_silence = bool(self.prompt) and not self.usage.get("output_tokens")
        return not (has_reply or is_silence) and self.span.error is None

    @property
    def order(self) -> tuple[int, int, int, str]:
        """A message is placed by when it was finished. That is also the order in which spans are sent."""
        span = self.span
        return span.end, self.role, span.start, span.id if span.end else ""


def read_step(span: Span) -> Step:
    try:
        return _read(span)
    except (TypeError, ValueError, AttributeError, LookupError, RecursionError):
        # An attribute can hold anything. The span is still kept, as one that is not understood.
        logger.info("A span of trace %s could not be read", span.trace, exc_info=True)
        return Step(span, span.attributes)


def handoff_target(tool: ToolUse) -> str:
    """Returns the agent that a tool call hands the conversation to, if that is what it does."""
    named = _HANDOFF.fullmatch(tool.name)
    if named is None:
        return ""
    arguments = decoded(tool.arguments)
    return as_text(arguments.get("agent_name") if type(arguments) is dict else None) or named[1]


def _read(span: Span) -> Step:
    attributes = span.attributes
    step = Step(span, dict(attributes), _role(attributes))
    graph = frameworks.graph_metadata(attributes)
    step.agent = _agent(step, graph)
    step.conversation = _stated(attributes, _CONVERSATION_ATTRIBUTES) or _stated(graph, ("thread_id",))
    step.conversation = step.conversation or _stated(span.sender.resource, _CONVERSATION_ATTRIBUTES[:2])
    if frameworks.is_made_up(step.conversation, span):
        step.thread, step.conversation = step.conversation, ""
    elif not step.conversation:
        step.thread = frameworks.team_of(span)
    if step.role is Role.TOOL:
        step.tool = _tool(step)
    elif step.role is not Role.OTHER:
        step.prompt = prompt_of(span, step.rest, is_model=step.role is Role.MODEL)
        step.reply = reply_of(span, step.rest, is_model=step.role is Role.MODEL)
        step.speaks = any(said.text and not said.text.isspace() for said in step.reply)
        step.model = _stated(attributes, _MODEL_ATTRIBUTES)
        step.provider = _stated(attributes, _PROVIDER_ATTRIBUTES)
        step.server = _server(attributes)
        step.usage = _usage(attributes)
    return step


def _role(attributes: dict[str, Any]) -> Role:
    for name in _KIND_ATTRIBUTES:
        if name in attributes:
            return _ROLES.get(str(attributes[name]).lower(), Role.OTHER)
    is_call = "gen_ai.request.model" in attributes or "gen_ai.output.messages" in attributes
    is_call = is_call or any(name.startswith(("gen_ai.completion", "llm.output_m")) for name in attributes)
    return Role.MODEL if is_call else Role.OTHER


def _agent(step: Step, graph: dict[str, Any]) -> str:
    span = step.span
    named = _stated(span.attributes, ("gen_ai.agent.name", "agent.name", "agent_name"))
    named = named or frameworks.graph_agent(graph) or frameworks.chat_manager(span)
    if named or step.role is not Role.AGENT:
        return named
    named = _stated(span.attributes, ("graph.node.id", "traceloop.entity.name"))
    return named or span.name.removeprefix("invoke_agent").removesuffix(".agent").strip()


def _tool(step: Step) -> ToolUse:
    span = step.span
    name = _stated(span.attributes, ("gen_ai.tool.name", "tool.name", "traceloop.entity.name"))
    call_id = _stated(span.attributes, ("gen_ai.tool.call.id", "tool.id"))
    arguments, result = take(step.rest, _ARGUMENT_ATTRIBUTES), take(step.rest, _RESULT_ATTRIBUTES)
    tool = ToolUse(
        name or span.name.removeprefix("execute_tool").strip(),
        call_id,
        "" if arguments == REDACTED else as_text(arguments),
        None if result in (None, REDACTED) else as_text(result),
    )
    # LangChain gives the result as a whole message, which also says which call it answers.
    message = decoded(result)
    message = message.get("output", message) if type(message) is dict else None
    answers = messages_in(message, "")[0].results if is_message(message) else ()
    return replace(tool, id=call_id or answers[0].id, result=answers[0].result) if answers else tool


def _server(attributes: dict[str, Any]) -> str:
    if host := _stated(attributes, ("server.address",)):
        url = f"https://[{host}]/" if ":" in host else f"https://{host}/"
    else:
        parameters = decoded(attributes.get("llm.invocation_parameters"))
        url = _stated(parameters, ("base_url",)) if type(parameters) is dict else ""
        url = url or _stated(attributes, ("gen_ai.openai.api_base",))
    try:
        return url and urlsplit(url).geturl()
    except ValueError:
        return "unreadable"


def _usage(attributes: dict[str, Any]) -> dict[str, Any]:
    usage: dict[str, Any] = {}
    for count, names in _USAGE_ATTRIBUTES.items():
        if (number := _number(attributes, names)) is not None:
            usage[count] = int(number)
    if (cost := _number(attributes, _COST_ATTRIBUTES)) is not None:
        usage["cost"] = cost
    return usage


def _number(attributes: dict[str, Any], names: tuple[str, ...]) -> float | None:
    for name in names:
        if (value := attributes.get(name)) is None:
            continue
        if type(value) is str and value.isdecimal() and len(value) < 11:
            value = int(value)
        if type(value) in (int, float) and 0 <= value <= LARGEST_COUNT:
            return float(value)
    return None


def _stated(attributes: dict[str, Any], names: tuple[str, ...]) -> str:
    for name in names:
        if name in attributes and (value := as_text(attributes[name]).strip()):
            return value
    return ""
