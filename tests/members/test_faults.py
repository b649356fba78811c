"""A service's fault is never the members' result, and a member's own fault is."""

import pytest

from runs.engine.lifecycle import close_run
from runs.kit.run_filters import RunFilter
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.results import outcome_sentence, trouble_words, vote_history
from runs.record.verification import verify_run
from runs.replay.report import Report
from tests.replay.support import replayed
from tests.support.model_server import DROP, HANG, Fails, in_turn
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db
OVERFLOW = Fails(400, "This model's maximum context length is 4096 tokens.")


def debate(models, **fields):
    members = (models.member("ann"), script("bob", "VOTE: Go", "VOTE: Go\nStill."))
    return finished_run(*members, rounds=2, vote={"gold": "Go"}, **{"turn_timeout": "1s", **fields})


def filtered(outcome):
    return list(RunFilter({"outcome": outcome}, Run.objects.all()).qs)


@pytest.mark.parametrize(
    ("failure", "cause", "words"),
    [
        (Fails(503, "Back soon."), "service", "Back soon."),
        (Fails(429, "Slow down."), "rate_limit", "Slow down."),
        (DROP, "service", "connection"),
        (HANG, "no_reply", "time limit"),
    ],
)
def test_a_turn_lost_to_a_service_spoils_the_run_however_well_it_ends(models, failure, cause, words):
    models.answer = lambda call: "VOTE: Go" if "round 2" in str(call.messages).lower() else failure
    run = debate(models)

    shown = run_json(run)
    assert (shown["end_reason"], shown["answer"]) == ("agreed", "go")
    assert (shown["spoiled"], shown["converged"], shown["correct"]) == (True, None, None)
    (fault,) = shown["faults"]
    assert (fault["member"], fault["round"], fault["cause"]) == ("ann", 1, cause)
    assert words in fault["message"]
    assert words in trouble_words(run)
    assert outcome_sentence(run, vote_history(run)).startswith("Spoiled: ann lost a turn in round 1")
    assert (filtered("failed"), filtered("correct"), filtered("wrong")) == ([run], [], [])
    assert verify_run(run).ok


def test_an_overflowed_context_is_the_members_own_loss(models):
    models.answer = in_turn("VOTE: Zig", OVERFLOW)
    shown = run_json(debate(models))

    assert (shown["spoiled"], shown["converged"], shown["correct"]) == (False, False, False)
    assert [(fault["round"], fault["cause"]) for fault in shown["faults"]] == [(2, "overflow")]


def test_a_program_that_fails_does_not_spoil_its_run():
    run = finished_run({"name": "ann", "kind": "command", "command": "exit 3"}, rounds=1, vote={"gold": "Go"})
    assert (run.spoiled, run.correct, run_json(run)["faults"][0]["cause"]) == (False, False, "crash")


def test_a_row_that_hides_the_spoiling_does_not_verify(models):
    models.answer = in_turn(Fails(404))
    run = debate(models)
    Run.objects.filter(pk=run.pk).update(spoiled=False)
    assert not verify_run(run).ok


@pytest.mark.parametrize("reason", ["owner", "error"])
def test_an_interrupted_run_is_not_a_wrong_answer(reason):
    run = new_run(script("ann", "VOTE: Go"), vote={"gold": "Go"})
    close_run(run, reason)
    assert (run.converged, run.correct, run.spoiled, run.whole) == (None, None, False, False)
    assert verify_run(run).ok


def test_a_judges_outage_spoils_the_run(models):
    models.answer = in_turn(Fails(503, "Back soon."))
    judge = {"model": "judge", "base_url": models.url}
    run = finished_run(script("ann", "DONE"), mode="goal", judge=judge, check_timeout="1s")

    (fault,) = run_json(run)["faults"]
    assert (run.spoiled, fault["member"], fault["cause"]) == (True, "judge", "service")
    assert "Back soon." in fault["message"]


def test_a_fork_whose_model_is_down_is_not_said_to_end_the_same(models):
    models.answer = in_turn("VOTE: Go", other=[Fails(503, "Back soon.")])
    fork = replayed(debate(models), {"ann": {"model": "other"}})
    assert Report(fork.replay).outcome_change == (
        "The outcomes cannot be compared: the replay was spoiled by a service."
    )


def test_an_exact_replay_of_a_spoiled_run_is_spoiled_too(models):
    models.answer = in_turn(Fails(503, "Back soon."))
    source = debate(models)
    models.calls.clear()
    assert (run_json(replayed(source))["faults"], models.calls) == (run_json(source)["faults"], [])


def test_a_run_whose_time_went_by_in_an_outage_is_spoiled(models):
    models.answer = in_turn(Fails(503, "Back soon."))
    run = debate(models, until=["after 2s"], turn_timeout="10m")
    assert (run.end_reason, run.spoiled, run.correct) == ("after", True, None)
    assert "Back soon." in trouble_words(run)


def test_the_page_and_the_row_give_the_servers_words_as_text(models, signed_in):
    models.answer = in_turn(Fails(503, "<b>Back</b> soon.", headers={"retry-after": 3600}))
    run = debate(models)
    for path in (run.get_absolute_url(), "/runs/?outcome=failed"):
        shown = signed_in.get(path).text
        assert "Spoiled</span>" in shown
        assert "HTTP 503: &lt;b&gt;Back&lt;/b&gt; soon." in shown
