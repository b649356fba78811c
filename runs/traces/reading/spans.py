"""The one shape that a span is read into, whether it came over OTLP or from a file."""

import json
from dataclasses import dataclass, field
from typing import Any

import orjson

NS_PER_MS = 1_000_000
_UNNAMED_SERVICE = "unknown_service"


@dataclass(frozen=True, slots=True)
class Sender:
    """The process and the instrumentation that made a span."""

    resource: dict[str, Any] = field(default_factory=dict)
    scope: str = ""

    @property
    def service(self) -> str:
        """Its `service.name`, or nothing if that is only the SDK's default."""
        name = str(self.resource.get("service.name", ""))
        return "" if name.startswith(_UNNAMED_SERVICE) else name

    @property
    def process(self) -> str:
        return str(self.resource.get("service.instance.id") or self.resource.get("service.name", ""))


@dataclass(slots=True)
class Span:
    trace: str
    id: str
    parent: str
    """Empty for a trace's root."""
    name: str
    start: int
    """Nanoseconds since 1970, like `end`."""
    end: int
    attributes: dict[str, Any]
    sender: Sender
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    error: str | None = None


def decoded(value: Any) -> Any:
    """Returns the object or list that a string holds as JSON. Any other value is returned as it is."""
    if type(value) is str and value[:1] in ("{", "["):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
    return value


def as_text(value: Any) -> str:
    if value is None or type(value) is str:
        return value or ""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        # A file may hold a lone surrogate, or a number of more than 64 bits.
        return json.dumps(value, ensure_ascii=False)
