"""What turns and runs cost, and budgets in dollars."""

import pytest

from runs.kit.run_json import run_json
from runs.members.prices import price_of
from runs.members.readiness import check_ready
from runs.record.verification import verify_run
from runs.replay.swaps import read_swaps
from runs.spec.members import ModelChoice
from runs.spec.money import dollars, parse_money
from runs.spec.run import SpecError, parse_spec
from tests.members.record import entries
from tests.replay.support import replayed
from tests.support.model_server import Fails, Says, in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
PRICE = {"input": 1000, "output": 10_000}
"""Twenty cents for each of the stand-in's calls."""


def test_a_runs_cost_is_the_sum_of_its_turns_and_a_replay_pays_nothing(models):
    run = finished_run(models.member("ann", price=PRICE), script("bob", "VOTE: C"), rounds=3)

    assert [turn.data["usage"].get("cost") for turn in entries(run, "turn") if turn.member == "ann"] == [
        0.2
    ] * 3
    assert run_json(run)["usage"]["cost"] == 0.6
    assert verify_run(run).ok
    assert replayed(run).cost == 0


def test_a_part_of_the_cost_is_not_given_as_the_whole(models):
    assert finished_run(models.member("ann", price=PRICE), models.member("bob")).cost is None


def test_a_providers_model_has_its_listed_price_and_cached_tokens_cost_less(models):
    models.answer = in_turn(Says("VOTE: Go", usage=(1_000_000, 1_000_000), cached_tokens=400_000))
    run = finished_run(models.member("ann", model="openai:gpt-4o-mini"))
    assert run.cost == pytest.approx(0.6 * 0.15 + 0.4 * 0.075 + 0.6)


@pytest.mark.parametrize(
    ("model", "base_url", "is_known"),
    [
        ("anthropic:claude-sonnet-4-5", None, True),
        ("google:gemini-2.5-flash", None, True),
        ("deepseek-chat", "https://api.deepseek.com", True),
        ("openai:no-such-model", None, False),
        ("gpt-4o", "http://127.0.0.1:8080/v1", False),
        ("deepseek-chat", "https://models.invalid/v1", False),
    ],
)
def test_a_price_is_known_only_for_a_known_model_at_a_known_provider(model, base_url, is_known):
    price = price_of(ModelChoice(model=model, base_url=base_url))
    assert (price is not None and 0 < price.input < price.output) == is_known


def test_what_a_gateway_says_that_it_charged_is_believed(models):
    reply = (
        b'{"choices": [{"message": {"content": "VOTE: Go"}}], "usage": {"prompt_tokens": 9, "cost": 0.03}}'
    )
    models.answer = in_turn(Fails(200, raw=reply))
    assert finished_run(models.member("ann")).cost == 0.03


def test_a_budget_in_dollars_ends_the_run(models):
    run = finished_run(
        models.member("ann", price=PRICE), script("bob", "VOTE: C"), rounds=9, until=["budget $0.50"]
    )
    assert (run.end_reason, run.cost) == ("budget", 0.6)


@pytest.mark.parametrize("budget", ["budget 1k", "budget $1"])
def test_a_budget_holds_though_the_server_reports_no_usage(models, budget):
    models.answer = in_turn(Says("VOTE: Go", usage=None))
    run = finished_run(models.member("ann", price=PRICE), script("bob", "VOTE: C"), rounds=50, until=[budget])

    assert (run.end_reason, len(models.calls) < 10) == ("budget", True)
    assert all(turn.data["usage_estimated"] for turn in entries(run, "turn") if turn.member == "ann")


def test_a_budget_in_dollars_needs_a_price(models):
    with pytest.raises(SpecError, match="The price of 'ann' is not known"):
        check_ready(parse_spec({"goal": "Pick.", "until": ["budget $2"], "members": [models.member("ann")]}))


@pytest.mark.parametrize(
    ("text", "amount"), [("$2", 2), ("$ 0.50", 0.5), ("$.5", 0.5), ("$1,500.25", 1500.25)]
)
def test_money_is_read(text, amount):
    assert parse_money(text) == amount


@pytest.mark.parametrize("text", ["2", "$", "$0", "$-1", "$1,5", "$0,500", "$2k", "€2", "$1e9", "2$"])
def test_what_is_not_plainly_money_is_refused(text):
    with pytest.raises(ValueError, match="not an amount of money"):
        parse_money(text)


def test_a_small_cost_is_never_shown_as_nothing():
    shown = [dollars(amount) for amount in (0, 0.000042, 0.0123, 0.05, 0.0999, 1234.5)]
    assert shown == ["$0.00", "$0.000042", "$0.012", "$0.05", "$0.10", "$1,234.50"]


def test_a_swapped_model_does_not_keep_the_old_ones_price(models):
    source = finished_run(models.member("ann", price=PRICE))
    assert replayed(source, {"ann": {"model": "other"}}).cost is None
    swaps = read_swaps(['ann.price={"input": 0, "output": 1000}', 'ann.extra_body={"top_k": 1}'], ["ann"])
    assert (replayed(source, swaps).cost, models.calls[-1].body["top_k"]) == (0.01, 1)
