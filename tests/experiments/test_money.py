"""Budgets in dollars, the dry run's estimate, and the progress line."""

import random
import re
from collections import Counter
from io import StringIO

import pytest
from django.core.management import call_command
from rich.console import Console

from runs.engine.allowance import Allowance
from runs.experiments import lifecycle
from runs.experiments.freezing import freeze
from runs.experiments.management.foreground import run_in_foreground
from runs.experiments.preview import preview
from runs.experiments.reports import report
from runs.spec.budgets import Dollars
from runs.spec.errors import SpecError
from tests.support.experiments import experiment_spec, model_experiment, worked
from tests.support.model_server import Says

pytestmark = pytest.mark.django_db
PRICED = {"price": {"input": 10, "output": 100}}
DOLLARS_A_CALL = 0.002


@pytest.mark.parametrize("seed", range(20))
def test_an_allowance_holds_and_is_nearly_used_up_with_hundreds_under_way(seed):
    rng = random.Random(seed)
    allowance, spent, under_way, most = Allowance(5000, last_may_cross=False), 0, [], 0

    def admits(kind):
        kinds = Counter(kind for kind, _ in under_way)
        return allowance.admits(kind, settled=spent, unsettled=0, under_way=kinds)

    while admits(kind := rng.randrange(2)) or under_way:
        if admits(kind):
            under_way.append((kind, rng.uniform(0.5, 1.5) * (1 + 4 * kind)))
        else:
            kind, cost = under_way.pop(rng.randrange(len(under_way)))
            allowance.note(kind, cost)
            spent += cost
        most = max(most, len(under_way))
    assert (4990 < spent <= 5000, most > 200) == (True, True)


def test_a_dollar_budget_holds_and_a_larger_one_carries_on(tmp_path, models):
    models.answer = lambda call: "VOTE: A"
    experiment = worked(model_experiment(models, tmp_path, member=PRICED, tasks=20, budget="$0.25"))
    found = report(experiment)
    assert (found["status"], found["stop_reason"], found["dollar_budget"]) == ("stopped", "budget", 0.25)
    assert 0.23 < found["cost"] == pytest.approx(len(models.calls) * DOLLARS_A_CALL)
    assert found["cost"] <= 0.25
    with pytest.raises(lifecycle.CannotResume, match=r"its budget is \$0.25. Give a larger one"):
        lifecycle.resume(experiment)
    lifecycle.resume(experiment, Dollars(1))
    assert (worked(experiment).status, len(models.calls)) == ("finished", 20 * 9)


def test_runs_that_turn_out_far_dearer_are_paused_and_carry_on_later(tmp_path, models):
    models.seconds = 0.15
    models.answer = lambda call: Says(
        "VOTE: A", usage=(100, 10 if "Question 0" in str(call.messages) else 3000)
    )
    design = {"tasks": 2, "factors": {}, "budget": "$0.50", "run": {"rounds": 12}}
    experiment = worked(model_experiment(models, tmp_path, ["ann"], PRICED, **design))
    assert (experiment.stop_reason, experiment.finished) == ("budget", 1)
    assert len(models.calls) < 2 * 12
    models.seconds = 0
    lifecycle.resume(experiment, Dollars(10))
    assert (worked(experiment).status, len(models.calls)) == ("finished", 2 * 12)


def test_a_dollar_budget_is_refused_where_a_price_is_unknown(tmp_path, models):
    with pytest.raises(SpecError, match="no price is known for ann"):
        model_experiment(models, tmp_path, ["ann"], budget="$5")


def test_the_estimate_spans_what_is_then_spent(tmp_path, models):
    models.answer = lambda call: Says("word " * 160 + "\nVOTE: A", usage=(len(str(call.messages)) // 4, 200))
    run = {
        "rounds": 2,
        "until": [],
        "members": [models.member(name, max_tokens=300, **PRICED) for name in "ab"],
    }
    plan = freeze(experiment_spec(tasks=3, run=run), tmp_path)
    estimate = preview(plan, trusted=True)["estimate"]
    assert not models.calls
    spent = worked(model_experiment(models, tmp_path, run=run, tasks=3))
    assert estimate["cost"]["low"] < spent.cost < estimate["cost"]["high"] < 3 * spent.cost
    assert estimate["tokens"]["low"] < spent.tokens < estimate["tokens"]["high"]


def test_an_estimate_gives_no_cost_where_a_price_is_unknown(tmp_path, models):
    run = {"members": [models.member("ann", **PRICED), models.member("bob")]}
    estimate = preview(freeze(experiment_spec(run=run), tmp_path), trusted=True)["estimate"]
    assert (estimate["cost"], estimate["tokens"]["low"] > 0) == (None, True)


def test_the_progress_line_shows_time_money_calls_and_what_limits_them(tmp_path, models):
    models.answer, models.seconds = lambda call: "VOTE: A", 0.02
    experiment = model_experiment(models, tmp_path, member={**PRICED, "max_connections": 2}, tasks=10)
    assert run_in_foreground(experiment, Console(file=(out := StringIO()), width=200), only_watch=False)
    line = (
        r"of 20 runs · 0:\d\d:\d\d left · \$0\.\d+ · [\d,]+ tokens · 2 calls in flight · limited by max_conn"
    )
    assert re.search(line, out.getvalue())


def test_the_dry_run_shows_the_estimate_and_the_budget_on_the_page_and_in_the_terminal(
    signed_in, configure, models, tmp_path
):
    configure(f'[models.local]\nmodel = "m"\nbase_url = "{models.url}"\nprice = {{input = 1, output = 4}}')
    member = '{name = "ann", kind = "model", model = "local"}'
    spec = f'name = "Trial"\nbudget = "$5"\ntasks = [{{goal = "Why?"}}]\nrun.members = [{member}]'
    page = signed_in.post("/experiments/new/", {"spec": spec, "project": "default", "dry_run": "1"}).text
    assert re.search(r"Estimated cost</dt><dd>\$0\.000\d+ to \$0\.0\d+<", page)
    assert "Budget</dt><dd>$5.00" in page
    (tmp_path / "trial.toml").write_text(spec)
    call_command(
        "experiment", str(tmp_path / "trial.toml"), "--dry-run", "--budget=$7", stdout=(out := StringIO())
    )
    assert re.search(r"Estimate: .* tokens, or \$0\.000\d+ to .*past \$7\.00", out.getvalue(), re.DOTALL)
