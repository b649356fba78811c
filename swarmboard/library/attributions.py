"""`swarmboard.attribute`, and the attribution that it returns."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from runs.attribution.launching import propose_here, start_here
from runs.experiments.management.launching import see_through
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from swarmboard.library.inputs import progress_console
from swarmboard.library.session import blocking


class Attribution:
    """`report` is its findings as JSON, as they stood when it was loaded."""

    def __init__(self, stored: Experiment) -> None:
        self.report = report(stored)
        self.id: str = self.report["id"]
        self.url: str = self.report["url"]
        self.sentence: str = self.report["sentence"]

    def __repr__(self) -> str:
        return f"<Attribution {self.id}: {self.sentence} {self.url}>"

    def members(self) -> pd.DataFrame:
        """One row for each member's effect."""
        return _effects(self.report["members"])

    def posts(self) -> pd.DataFrame:
        """One row for each post that was tried."""
        return _effects(self.report["posts"])


def attribute(
    subject: Any,
    *,
    samples: int | None = None,
    posts: bool = False,
    filter: Mapping[str, Any] | None = None,
    budget: int | str | None = None,
    seed: int | None = None,
    trust: bool = False,
    dry_run: bool = False,
    progress: bool = True,
) -> Any:
    """Measures each member's effect on a run or an experiment, given itself or its id, by sampling replays.

    `seed` fixes the seeds that the samples are given. `dry_run` returns the cost, and starts nothing.
    """
    console = progress_console(progress)

    @blocking
    def carry_out() -> Attribution | dict[str, Any]:
        identifier = str(getattr(subject, "id", subject))
        proposal = propose_here(
            identifier, samples=samples, posts=posts, filter=filter, seed=seed, trust=trust
        )
        if dry_run:
            return proposal.as_json()
        console.print(proposal.sentence)
        stored = start_here(proposal, budget)
        if not see_through(stored, console):
            raise KeyboardInterrupt(f"To carry on: swarmboard.experiment(resume={stored.id!r})")
        return Attribution(stored)

    return carry_out()


def _effects(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows).drop(columns="arms", errors="ignore")
