"""What each mode of run declares. Other code asks these declarations, and never compares modes' names."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from runs.spec.until import Until

DEFAULT_CLAIM = "DONE"
DEFAULT_GOAL_SECONDS = 3600.0

TURN_FIELDS = ("turn_timeout", "workspace", "copy_workspace", "protect", "hidden", "check")
KEY_FIELDS = ("keys", "max_keys_per_member")
DESIGN_FIELDS = ("protocol", "topology", "order", "window", "anonymous", "seed", "prompts")
POLICY_FIELDS = ("initiation_policy", "termination_policy", "routing")
_GOAL_FIELDS = (*POLICY_FIELDS, "policy_seed", "harness_mode", "judge", "check_every", "check_timeout")

type Defaults = Callable[[Until, bool], Until]
"""Takes the conditions that a spec lists, and whether it says `until = []`. Returns those in force."""


def _as_listed(listed: Until, told_to_go_on: bool) -> Until:
    return listed


@dataclass(frozen=True, slots=True, kw_only=True)
class Mode:
    name: str
    description: str = ""
    """One sentence, for the New run form."""
    driver: str | None = None
    """The dotted path of its `Driver`. A mode without one holds runs that were made elsewhere."""
    steps: str = "runs.engine.steps.Steps"
    """The dotted path of its opening step, and of the others that are taken with no driver looking."""
    fields: tuple[str, ...] = ()
    """The spec's fields that it takes, beyond those that no mode lists and so all take."""
    conditions: tuple[str, ...] = ()
    """Likewise for the conditions in `until`."""
    defaults: Defaults = _as_listed
    gives_turns: bool = True
    """Its driver calls members, so a run needs a goal, members and a worker."""
    takes_external: bool = True
    asks_for_votes: bool = False
    """With no `[vote]` table too."""
    lockstep: bool = False
    """The goal is the first post, and members speak only through replies that are posted together."""
    replayable: bool = False
    extracts_votes: bool = False
    """Its votes were not cast on a board: an extractor reads them from the posts."""

    @property
    def has_rounds(self) -> bool:
        return "rounds" in self.fields

    @property
    def has_design(self) -> bool:
        """Whether a spec chooses its prompts, who reads whom, and who speaks when."""
        return "topology" in self.fields

    @property
    def has_policies(self) -> bool:
        """Whether members work in a workspace, and policies say who wakes and who may finish."""
        return "termination_policy" in self.fields


MODES: dict[str, Mode] = {}
MEMBER_FIELD_NEEDS: dict[str, Callable[[Mode], bool]] = {
    **dict.fromkeys(("reads", "speaks", "prompts"), lambda mode: mode.has_design),
    "muted": lambda mode: mode.has_rounds,
}
"""For each field of a member that only some modes take, what it needs of the mode."""


def register_mode(mode: Mode) -> Mode:
    MODES[mode.name] = mode
    return mode


def mode_named(name: str) -> Mode:
    """Returns a mode that allows nothing for a name that is not known, as a stored run may have one."""
    return MODES.get(name) or Mode(name=name, gives_turns=False)


def startable_modes() -> dict[str, Mode]:
    return {name: mode for name, mode in MODES.items() if mode.driver}


def modes_with_field() -> dict[str, tuple[str, ...]]:
    """For each field that only some modes take, their names."""
    return _inverted({name: mode.fields for name, mode in MODES.items()})


def modes_with_condition() -> dict[str, tuple[str, ...]]:
    return _inverted({name: mode.conditions for name, mode in MODES.items()})


def modes_that(holds: Callable[[Mode], bool]) -> tuple[str, ...]:
    return tuple(name for name, mode in MODES.items() if holds(mode))


def _inverted(listed_by_mode: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    modes_listing: dict[str, tuple[str, ...]] = {}
    for mode, listed in listed_by_mode.items():
        for name in listed:
            modes_listing[name] = (*modes_listing.get(name, ()), mode)
    return modes_listing


def _end_on_agreement(listed: Until, told_to_go_on: bool) -> Until:
    return listed if told_to_go_on or listed.said else replace(listed, agreed=True)


def _end_on_a_claim_or_in_time(listed: Until, told_to_go_on: bool) -> Until:
    return replace(listed, said=listed.said or DEFAULT_CLAIM, after=listed.after or DEFAULT_GOAL_SECONDS)


SWARM = register_mode(
    Mode(
        name="swarm",
        description="Members vote in rounds, until all agree.",
        driver="runs.modes.swarm.driver.SwarmDriver",
        steps="runs.modes.swarm.steps.SwarmSteps",
        fields=("rounds", "peers", *DESIGN_FIELDS, *TURN_FIELDS, *KEY_FIELDS),
        conditions=("said", "budget"),
        defaults=_end_on_agreement,
        asks_for_votes=True,
        replayable=True,
    )
)
GOAL = register_mode(
    Mode(
        name="goal",
        description="Members work on a goal until it is done.",
        driver="runs.modes.goal.driver.GoalDriver",
        steps="runs.modes.goal.steps.GoalSteps",
        fields=(*_GOAL_FIELDS, *TURN_FIELDS, *KEY_FIELDS),
        conditions=("said", "check", "budget"),
        defaults=_end_on_a_claim_or_in_time,
    )
)
MEETING = register_mode(
    Mode(
        name="meeting",
        description="Members answer each other in lockstep.",
        driver="runs.modes.meeting.driver.MeetingDriver",
        steps="runs.modes.meeting.steps.MeetingSteps",
        fields=("rounds", *TURN_FIELDS),
        conditions=("budget",),
        takes_external=False,
        lockstep=True,
        replayable=True,
    )
)
OPEN = register_mode(
    Mode(
        name="open",
        description="Your own agents post when they like.",
        driver="runs.modes.open.driver.OpenDriver",
        steps="runs.modes.open.steps.OpenSteps",
        fields=KEY_FIELDS,
        conditions=("said",),
        gives_turns=False,
    )
)
IMPORTED_LOG = register_mode(Mode(name="imported", gives_turns=False, extracts_votes=True))
OBSERVED = register_mode(
    Mode(name="observed", steps="runs.traces.observed.ObservedSteps", gives_turns=False, extracts_votes=True)
)
