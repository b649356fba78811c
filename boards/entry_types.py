"""The types of entry that a chain holds, and the data of each. `docs/record.md` lists them for readers.

A field that is None when it is written is left out of the entry. Stored entries never change, so a field
may be added here, but none may be removed or given another meaning.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Protocol, Required, TypedDict, cast

if TYPE_CHECKING:
    from boards.chain import Record

type Table = dict[str, Any]
type Spans = list[list[int]]


class Appends(Protocol):
    def append(
        self, type: str, data: Mapping[str, Any], texts: Mapping[str, str] | None, *, at: int | None
    ) -> "Record": ...


class EntryType[Data](str):
    """The name of a type, which also knows its data. mypy checks what is written and read through it."""

    shape: type[Data]

    def write(
        self, board: Appends, data: Data, texts: Mapping[str, str] | None = None, *, at: int | None = None
    ) -> "Record":
        """Appends an entry of this type to the board."""
        return board.append(self, cast(Mapping[str, Any], data), texts, at=at)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """An import stages its entries on disk, where the name is all that they need."""
        return str, (str(self),)

    def data(self, record: "Record") -> Data:
        """Returns the data of an entry of this type."""
        return cast(Data, record.data)


TYPES: dict[str, EntryType[Any]] = {}


def declare[Data](name: str, shape: type[Data]) -> EntryType[Data]:
    entry_type = TYPES[name] = EntryType[Data](name)
    entry_type.shape = shape
    return entry_type


class Nothing(TypedDict):
    pass


class OfMember(TypedDict):
    member: str


class Copied(TypedDict, total=False):
    reused: int | None
    """In a replay, the seq of the source's entry that this one stands for."""


# The board's own.


class Opened(TypedDict):
    format: int
    board: str
    unix_ms: int
    rules: Table


class Post(OfMember, total=False):
    number: Required[int]
    kind: Required[str]
    to: str
    re: Table
    cites: list[int]
    round: int
    vote: str
    preferences: Table
    conflicting: bool
    completion: bool
    turn: int
    cut_off: bool
    reused: bool
    rewritten_by: str
    declared: bool


class Delivery(OfMember):
    after: int
    cursor: int
    posts: Spans
    declared: NotRequired[bool]
    inferred: NotRequired[bool]


class Refusal(OfMember, Copied, total=False):
    """It also holds the refusal's own details, such as the post that it repeats."""

    code: Required[str]
    turn: int | None
    chars: int
    completion: bool | None


class Held(OfMember, Copied):
    round: int


class Key(OfMember):
    key: str
    action: Literal["take", "release"]
    forced: NotRequired[bool]


class MemberDropped(OfMember):
    reason: str


class RoundStarted(TypedDict):
    round: int


class Floor(TypedDict):
    speakers: list[str]


class Reseated(TypedDict):
    seating: Table


class ClaimsCleared(TypedDict):
    check: int


class Withheld(TypedDict):
    seqs: list[int]
    details: NotRequired[list[Any] | None]
    by: str


class Closed(Copied, total=False):
    end_reason: Required[str]
    refusals: Required[int]
    converged: bool | None
    answer: str | None
    correct: bool | None
    verified: bool | None
    spoiled: bool | None
    overshoot: int
    by: str
    cap: str
    rounds: int
    usage: Table


OPENED = declare("opened", Opened)
POST = declare("post", Post)
DELIVERY = declare("delivery", Delivery)
REFUSAL = declare("refusal", Refusal)
HELD = declare("held", Held)
KEY = declare("key", Key)
MEMBER_JOINED = declare("member_joined", OfMember)
MEMBER_DROPPED = declare("member_dropped", MemberDropped)
STARTED = declare("started", Nothing)
ROUND_STARTED = declare("round_started", RoundStarted)
FLOOR = declare("floor", Floor)
RESEATED = declare("reseated", Reseated)
CLAIMS_CLEARED = declare("claims_cleared", ClaimsCleared)
WITHHELD = declare("withheld", Withheld)
CLOSED = declare("closed", Closed)


# Turns.


class Spec(TypedDict):
    spec: Table


class TurnStarted(OfMember):
    round: NotRequired[int | None]
    turn: int
    attempt: int
    cursor: int
    window: NotRequired[int | None]
    prompt: Table


class CallFacts(TypedDict, total=False):
    """What is known of a call to a member or a judge, whether it was answered or lost."""

    model: str | None
    parameters: Table | None
    finish_reason: str | None
    usage: Table
    usage_estimated: bool | None
    cause: str | None
    setup: bool | None


class Turn(CallFacts, Copied, total=False):
    member: str
    round: int | None
    turn: int
    attempt: int
    started: int
    """The seq of its `turn_started` entry."""
    ms: int
    queued_ms: int | None
    failed: bool
    shared: bool
    paid_by: str


class Notice(OfMember, Copied):
    pass


class ToolResult(OfMember, Copied):
    turn: int
    posted: NotRequired[bool | None]


class Drafted(OfMember, Copied):
    turn: int
    tool: NotRequired[int | None]


class Workspace(TypedDict):
    named: list[str]
    protected: str
    tests: str


class Changes(OfMember):
    files: int
    tests: int
    beside: list[OfMember]
    cut_short: bool
    whole: bool


SPEC = declare("spec", Spec)
RESUMED = declare("resumed", Nothing)
TURN_STARTED = declare("turn_started", TurnStarted)
TURN = declare("turn", Turn)
NOTICE = declare("notice", Notice)
TOOL_RESULT = declare("tool_result", ToolResult)
DRAFTED = declare("drafted", Drafted)
WORKSPACE = declare("workspace", Workspace)
CHANGES = declare("changes", Changes)


# Goal runs.


class PolicySet(TypedDict):
    initiation_policy: str
    termination_policy: str
    routing: str
    harness_mode: NotRequired[str]
    harness_digest: NotRequired[str]


class PolicyEvent(TypedDict, total=False):
    event: Required[str]
    member: str
    reason: str
    policy_seed: int
    post: str
    earlier: str
    confirmed: int
    required: int
    members: list[str]
    cleared: list[str]
    check: int


class CheckStarted(TypedDict):
    trigger: str
    verifier: str
    prompt: NotRequired[Table]


class Check(CallFacts, total=False):
    """It also holds what its kind of verifier reports, such as a command's exit code."""

    started: Required[int]
    trigger: Required[str]
    passed: Required[bool]


POLICY_SET = declare("policy_set", PolicySet)
POLICY = declare("policy", PolicyEvent)
CHECK_STARTED = declare("check_started", CheckStarted)
CHECK = declare("check", Check)


# Experiments, replays and imports.


class Membership(TypedDict):
    experiment: str
    design: str
    seal: NotRequired[str]
    task: str
    arm: str
    repeat: int
    policy_seed: NotRequired[int]
    attempt: NotRequired[int]


class Grade(TypedDict):
    passed: bool
    score: float
    exit_code: NotRequired[int | None]
    problem: str
    sandbox: NotRequired[bool]


class Replay(TypedDict):
    source: str
    source_head: Table
    at_most: Table
    swaps: list[Table]
    from_round: int
    fresh: bool
    earlier: list[Table]
    muted: NotRequired[list[str]]
    from_post: NotRequired[int | None]
    edit: NotRequired[Table | None]


class Committed(OfMember):
    turn: int


class CarriedOver(OfMember, Copied):
    round: int
    what: str
    posts: NotRequired[Spans | None]


class Edited(OfMember, Copied):
    round: int
    turn: NotRequired[int | None]
    action: str
    post: int
    by: str


class Imported(TypedDict):
    kind: str
    member: NotRequired[str | None]


EXPERIMENT = declare("experiment", Membership)
GRADE = declare("grade", Grade)
REPLAY = declare("replay", Replay)
COMMITTED = declare("committed", Committed)
CARRIED_OVER = declare("carried_over", CarriedOver)
EDITED = declare("edited", Edited)
IMPORTED = declare("imported", Imported)
