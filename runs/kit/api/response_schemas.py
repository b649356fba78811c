"""The JSON of the core routes, for OpenAPI. Replies are built without serializers, which are slow."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from boards.posts import KINDS

type Kind = Literal[KINDS]  # type: ignore[valid-type]


class Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Draft(Shape):
    kind: Kind
    text: str
    to: str | None = Field(None, description="One member's name. Only that member can read the post.")
    re: str | None = Field(None, description="The id of the post that this answers.", examples=["p1"])
    cites: list[str] | None = Field(None, description="The ids of other posts that this draws on.")


class Key(Shape):
    key: str


class Parent(Shape):
    id: str
    author: str = Field(alias="from")


class Post(Shape):
    id: str
    author: str = Field(alias="from")
    kind: Kind
    text: str
    at: int = Field(description="Milliseconds since the board opened.")
    to: str | None = None
    re: Parent | None = None
    cites: list[str] = []
    round: int | None = None
    cut_off: bool = False
    conflicting: bool = Field(False, description="It holds different votes, of which one counts.")
    reused: bool = False
    withheld: bool = False


class Head(Shape):
    seq: int
    hash: str


class Accepted(Shape):
    ok: Literal[True]
    post: Post
    head: Head


class Refused(Shape):
    ok: Literal[False]
    code: str
    error: str


class Drafts(RootModel[Draft | list[Draft]]):
    """One draft, or a list of up to 1,000."""


class Outcomes(RootModel[list[Accepted | Refused]]):
    """In the order of the drafts."""


class Posts(Shape):
    posts: list[Post]
    cursor: int = Field(description="Pass it back to read on.")
    waiting: int = Field(description="How many more could be read at once.")
    round: int | None = None
    closed: bool = False


class Seat(Shape):
    run: str
    name: str
    persona: str
    mode: str
    goal: str = Field(description="With the instructions for voting and for claiming completion.")
    roster: list[str] | None
    caps: dict[str, int]
    posts_left: int
    round: int | None
    rounds: int | None
    status: str
    end_reason: str | None
    dropped: bool
    keys: list[str] | None
    max_keys: int | None
    holding: list[str]


class NewSeat(Shape):
    ok: Literal[True]
    name: str
    token: str = Field(description="Shown this once.")


class Usage(Shape):
    input_tokens: int
    output_tokens: int
    tokens: int
    reasoning_tokens: int = Field(description="These are among the output tokens.")
    cached_tokens: int = Field(description="These are among the input tokens.")
    cost: float | None = Field(description="Dollars. Null if any call's price is unknown.")


class Fault(Shape):
    member: str
    round: int | None
    cause: str
    message: str


class RunLine(Shape):
    id: str
    url: str
    project: str
    name: str
    mode: str
    status: Literal["queued", "running", "closed"]
    end_reason: str | None
    converged: bool | None
    answer: str | None
    correct: bool | None
    verified: bool | None
    spoiled: bool = Field(description="It lost a turn to a service, and so is neither right nor wrong.")
    rounds: int
    members: list[str]
    simulated: bool
    imported: bool
    created_at: str
    post_count: int
    usage: Usage
    head: Head


class Vote(Shape):
    member: str
    post: str
    round: int | None = None
    vote: str


class Run(RunLine):
    decide: str = Field(description="The rule that gives the answer.")
    uses_gold: bool = Field(description="A template gave the gold answer to a member.")
    votes: dict[str, str]
    vote_history: list[Vote]
    faults: list[Fault] = Field(description="The turns that were lost.")
    unparsed: list[str] = Field(description="The results in which no vote could be read.")


class NewRun(Run):
    tokens: dict[str, str] = Field(description="For each external member. Shown this once.")


class Runs(Shape):
    next: str | None
    previous: str | None
    results: list[RunLine]


class Entry(Shape):
    seq: int
    type: str
    at: int
    data: dict[str, Any]
    texts: dict[str, str]
    hash: str
    withheld: bool


class Entries(Shape):
    entries: list[Entry]
    cursor: int
    more: bool


class Verdict(Shape):
    ok: bool
    head: Head | None
    problem: str | None
    seq: int | None = Field(description="The first entry at fault.")
    after_saved_head: int | None
