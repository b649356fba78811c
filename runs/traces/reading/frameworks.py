"""What particular frameworks put in their spans, beyond the conventions."""

import re
from typing import Any

from runs.traces.reading.spans import Span, as_text, decoded

_OPENLLMETRY_PREFIX = "traceloop.association.properties."
_GRAPH_FIELDS = ("lc_agent_name", "langgraph_node", "langgraph_checkpoint_ns")
# The nodes inside LangGraph's ready-made agents. The agent's own name is that of the node around them.
_INNER_NODES = ("agent", "model", "tools", "call_model")
_UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_AUTOGEN_TEAM = re.compile(f"_({_UUID})")
_AUTOGEN_ADDRESSES = ("gen_ai.agent.id", "messaging.destination", "sender_agent_type", "recipient_agent_type")
_UUID_7 = re.compile(f"(?=.{{14}}7){_UUID}")
_CHAT_MANAGER = "GroupChatManager"

_GENAI_SETTING = (
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only and "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)
_CONTENT_SETTINGS = {
    "openinference.instrumentation.openai_agents": (
        "OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true, OPENINFERENCE_HIDE_INPUTS=false and "
        "OPENINFERENCE_HIDE_OUTPUTS=false"
    ),
    "openinference": "OPENINFERENCE_HIDE_INPUTS=false and OPENINFERENCE_HIDE_OUTPUTS=false",
    "pydantic-ai": "InstrumentationSettings(include_content=True)",
    "gcp.vertex.agent": "ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
}


def graph_metadata(attributes: dict[str, Any]) -> dict[str, Any]:
    """LangGraph's metadata, as OpenInference or OpenLLMetry passes it on."""
    if f"{_OPENLLMETRY_PREFIX}langgraph_node" in attributes:
        return {name: attributes.get(_OPENLLMETRY_PREFIX + name) for name in _GRAPH_FIELDS}
    metadata = decoded(attributes.get("metadata"))
    return metadata if type(metadata) is dict else {}


def graph_agent(metadata: dict[str, Any]) -> str:
    if not metadata:
        return ""
    named, node, namespace = (as_text(metadata.get(name)) for name in _GRAPH_FIELDS)
    nodes_around = [part.partition(":")[0] for part in namespace.split("|")[:-1]]
    outer = [name for name in nodes_around if name not in _INNER_NODES]
    return named or (outer[-1] if outer and node in _INNER_NODES else node)


def is_made_up(conversation: str, span: Span) -> bool:
    """Pydantic AI gives each fresh run of an agent an id of its own, even within one team's trace."""
    return span.sender.scope == "pydantic-ai" and _UUID_7.fullmatch(conversation) is not None


def team_of(span: Span) -> str:
    """AutoGen begins a trace for each message of a team, and only the team's id ties them together."""
    if not span.sender.scope.startswith("autogen"):
        return ""
    addresses = (as_text(span.attributes.get(name)) for name in _AUTOGEN_ADDRESSES)
    team = _AUTOGEN_TEAM.search(" ".join(addresses))
    return team[1] if team else ""


def chat_manager(span: Span) -> str:
    recipient = as_text(span.attributes.get("recipient_agent_class"))
    return recipient if only_chooses_speakers(recipient) else ""


def only_chooses_speakers(agent: str) -> bool:
    """What AutoGen's manager gets from its model is the next speaker's name, and no message."""
    return agent.endswith(_CHAT_MANAGER)


def content_setting(span: Span) -> str:
    """Returns what makes this span's instrumentation send the text of messages."""
    if "llm.request.type" in span.attributes or any(
        name.startswith("traceloop.") for name in span.attributes
    ):
        return "TRACELOOP_TRACE_CONTENT=true"
    scope = span.sender.scope
    if "openinference.span.kind" in span.attributes and not scope.startswith("openinference"):
        scope = "openinference"
    return next((how for name, how in _CONTENT_SETTINGS.items() if scope.startswith(name)), _GENAI_SETTING)
