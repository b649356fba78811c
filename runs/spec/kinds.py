"""What a kind of member declares. Other code asks these declarations, and never compares kinds' names."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Kind:
    """Every default is the cautious one: a kind may do only what it says."""

    builder: str | None = None
    """The dotted path of a function from the member's spec and a `Context` to a `Member`."""
    web_fields: tuple[str, ...] | None = None
    """The fields of its own that a spec from the web may set. With None, the web cannot use the kind."""
    named_by_operator: str | None = None
    """The field that, from the web, must name an entry in the operator's table of the same name."""
    external: bool = False
    """It takes no turns from a driver: it joins by itself, with a token."""
    calls_model: bool = False
    """It uses tokens, and is asked again within a turn when its reply cannot be used."""
    runs_program: bool = False
    """It runs code on this machine, in the spec's folder or the run's workspace."""
    gets_token: bool = False
    """Each of its turns is given the board's address and a member token."""
    simulated: bool = False
    """It is told the gold answer, and its run is labelled as simulated."""

    @property
    def costs_a_call(self) -> bool:
        """Whether a turn waits for something outside Swarmboard, which reads the prompt."""
        return self.calls_model or self.runs_program
