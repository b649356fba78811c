"""Starts an attribution from this machine. The command and the Python API both call these."""

from collections.abc import Mapping
from typing import Any

from runs.attribution.planning import Proposal, propose
from runs.attribution.sampling import create_attribution
from runs.experiments.forms import read_budget
from runs.experiments.management.base import run_or_experiment_named
from runs.experiments.models import Experiment
from runs.replay.planning import check_models, check_source


def propose_here(
    identifier: str, *, trust: bool, filter: Mapping[str, Any] | None, **options: Any
) -> Proposal:
    """Raises `SpecError` if a run that came from elsewhere names what only `trust` may allow."""
    proposal = propose(run_or_experiment_named(identifier), filter=filter, trusted=True, **options)
    for source in proposal.sources:
        if not (source.trusted or trust):
            check_source(source)
    return proposal


def start_here(proposal: Proposal, budget: object) -> Experiment:
    for plan in proposal.baseline_plans():
        check_models(plan)
    return create_attribution(proposal, budget=read_budget(budget))
