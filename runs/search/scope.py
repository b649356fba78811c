from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Scope:
    """What a search's filters imply, so that an index can skip the rest. An empty field narrows nothing."""

    projects: list[int] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)
    kind: str = ""
