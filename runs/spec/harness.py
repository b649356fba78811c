"""The policies of a goal run, and the frozen profiles that bundle them."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Literal

import rfc8785

type Initiation = Literal["all", "random-single"]
type Termination = Literal["first", "all-agents"]
type Routing = Literal["broadcast", "mentions", "mentions-only"]

LARGEST_SEED = 2**32 - 1


@dataclass(frozen=True, slots=True)
class Policy:
    initiation_policy: Initiation = "all"
    termination_policy: Termination = "first"
    routing: Routing = "broadcast"


@dataclass(frozen=True, slots=True)
class HarnessMode:
    """Never edit one that has been released: add the next version, so that old runs keep their meaning."""

    name: str
    policy: Policy
    members: int | None = None

    @property
    def digest(self) -> str:
        profile = {"name": self.name, "members": self.members, **asdict(self.policy)}
        return hashlib.sha256(rfc8785.dumps(profile)).hexdigest()


HARNESS_MODES = {
    mode.name: mode
    for mode in (
        HarnessMode("baseline@1", Policy("all", "first", "broadcast")),
        HarnessMode("mentions@1", Policy("all", "first", "mentions")),
        HarnessMode("single@1", Policy("all", "first", "broadcast"), members=1),
    )
}
