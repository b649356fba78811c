"""Spans come late, twice, out of order, and before the parents that name their agent."""

import random
from datetime import timedelta
from itertools import batched

import pytest
from django.utils import timezone

from boards.models import Project
from boards.reading import all_posts, records
from runs.evidence.seen import seen_before
from runs.models import Run
from runs.record.verification import verify_run
from runs.tasks import sweep
from runs.traces import waiting
from runs.traces.entry_types import FROM_SPANS
from runs.traces.folds import folds_beneath
from runs.traces.models import Intake, Parcel
from runs.traces.recorder import Recorder
from runs.traces.settling import Settler
from tests.support.spans import Exporter, chat, message, said_in, span, turn
from tests.traces.captures import EXPECTED, captured, joined, one_span_each


@pytest.fixture
def clock(monkeypatch):
    """Stands still unless it is moved, so that no outcome depends on how busy the machine is."""

    class Clock:
        now = 1_900_000_000.0

        def time(self):
            return self.now

    clock = Clock()
    monkeypatch.setattr("runs.traces.inbox.time", clock)
    monkeypatch.setattr("tests.support.spans.time", clock)
    return clock


def conversation_in(run):
    posts = all_posts(run.id)
    folds = folds_beneath(run, posts)
    return [
        (
            *(post.author, post.text, post.vote, seen_before(run.id, post).read),
            [(call.tool, call.hands_to, call.result) for call in folds[post.number].calls],
        )
        for post in posts
    ]


def spans_kept(run):
    return sum("span" in record.texts for record in records(run.id) if record.type in FROM_SPANS)


@pytest.mark.parametrize("name", EXPECTED)
def test_what_a_framework_sent_gives_its_own_conversation(exporter, name):
    exporter.send_request(request := captured(name))
    exporter.settle()
    run, (said, tokens) = exporter.run, EXPECTED[name]
    assert (said_in(run), (run.input_tokens, run.output_tokens)) == (said, tokens)
    assert (run.goal, run.members) == ("What is 5 + 7?", ["ann", "bob", "cy"])
    first, second, third = conversation_in(run)[:3]
    assert first[2:4] == ("12", [])
    assert first[4][0] == ("add", "", "12")
    assert (second[2:4], third[3]) == (("13", [1]), [1, 2])
    assert spans_kept(run) == len(one_span_each(request))
    assert verify_run(run).ok
    assert not Parcel.objects.exists()


@pytest.mark.parametrize("name", EXPECTED)
def test_shuffled_split_and_repeated_batches_give_the_same_conversation(exporter, user, clock, name):
    exporter.send_request(captured(name))
    exporter.settle()
    singles = one_span_each(captured(name))
    for seed in range(4):
        chance, project = random.Random(seed), Project.objects.create(slug=f"p{seed}")
        project.memberships.create(user=user, role="runner")
        other = Exporter(project, user)
        sent = singles + chance.sample(singles, len(singles) // 3)
        if seed:
            chance.shuffle(sent)
        for batch in batched(sent, max(seed * 2 + 1, len(sent) // 12)):
            other.send_request(joined(batch))
            clock.now += 0.004
            other.settle(0)
            if chance.random() < 0.2:
                other.restart()
        other.settle()
        assert conversation_in(other.run) == conversation_in(exporter.run), seed
        assert (other.run.tokens, spans_kept(other.run)) == (exporter.run.tokens, len(singles))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_slow_stream_with_restarts_gives_the_same_conversation(exporter, clock, name):
    singles = one_span_each(captured(name))
    for number, batch in enumerate(batched(singles, 1 + len(singles) // 30)):
        exporter.send_request(joined(batch))
        exporter.settle(1.5)
        clock.now += 1.5
        if number % 2:
            exporter.restart()
    exporter.settle()
    run, (said, tokens) = exporter.run, EXPECTED[name]
    assert (said_in(run), (run.input_tokens, run.output_tokens)) == (said, tokens)
    assert conversation_in(run)[0][4][0] == ("add", "", "12")


def test_a_span_that_names_its_agent_waits_only_briefly(exporter, clock):
    exporter.send(chat("a", 1, "ann", "One.", parent="not sent yet"))
    exporter.settle(0)
    assert exporter.said == []
    exporter.settle(waiting.BRIEF_SECONDS)
    assert exporter.said == [("ann", "One.")]


def test_a_child_waits_for_its_parent_and_holds_back_later_messages(exporter, clock):
    exporter.send(chat("a", 1, None, "One.", parent="turn"), chat("b", 2, "bob", "Two."))
    exporter.settle(waiting.PARENT_SECONDS - 1)
    assert exporter.said == []
    assert Intake.objects.get().waiting == 2
    exporter.restart()
    exporter.send(turn("turn", 3, "ann"))
    exporter.settle(waiting.CALM_SECONDS)
    assert exporter.said == [("ann", "One."), ("bob", "Two.")]


def test_a_child_whose_parent_never_comes_goes_under_its_service(exporter, clock):
    exporter.send(chat("a", 1, None, "One.", parent="lost"))
    exporter.settle(waiting.PARENT_SECONDS)
    assert exporter.said == [("team", "One.")]


def test_a_prompt_that_quotes_an_unseen_message_waits_for_it(exporter, clock):
    exporter.send(chat("b", 2, "bob", "Two.", [message("assistant", "One.")]))
    exporter.settle(waiting.CALM_SECONDS / 2)
    clock.now += waiting.CALM_SECONDS / 2
    exporter.send(chat("a", 1, "ann", "One."))
    exporter.settle(waiting.CALM_SECONDS)
    assert exporter.said == [("ann", "One."), ("bob", "Two.")]


def test_a_span_that_comes_too_late_is_added_at_the_end_under_its_agent(exporter):
    exporter.run_of(turn("turn", 2, "ann"), chat("b", 3, "bob", "Two."))
    exporter.restart()
    exporter.run_of(chat("a", 1, None, "One.", parent="turn"))
    assert exporter.said == [("bob", "Two."), ("ann", "One.")]


def test_a_call_that_comes_after_its_turn_is_neither_posted_nor_counted_again(exporter):
    said = {"output.value": "One.", "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10}
    exporter.run_of(turn("turn", 2, "ann", said))
    run = exporter.run_of(chat("a", 1, None, "One.", parent="turn"))
    assert (exporter.said, run.tokens) == ([("ann", "One.")], 110)


def test_two_processes_take_turns_and_nothing_is_doubled(exporter):
    settlers = [exporter.settler, Settler(exporter.project.pk)]
    for number in range(6):
        exporter.send(chat(number, number, "ann", f"Post {number}."), chat(0, 0, "ann", "Post 0."))
        settlers[0].settle(0)
        settlers[1].settle(0)
        exporter.settler = settlers[number % 2]
        exporter.settle()
    assert exporter.said == [("ann", f"Post {number}.") for number in range(6)]
    assert verify_run(exporter.run).ok


def test_a_failure_loses_nothing_and_holds_up_no_other_conversation(exporter, monkeypatch, clock):
    record = Recorder.record

    def failing(self, arrival):
        record(self, arrival)
        if arrival.step.agent == "ann":
            raise RuntimeError

    exporter.send(chat("a", 1, "ann", "One."), chat("b", 2, "bob", "Two.", trace="other"))
    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "record", failing)
        with pytest.raises(RuntimeError):
            exporter.settle(5)
        exporter.settle(6)
    assert exporter.said == [("bob", "Two.")]
    exporter.settle()
    assert exporter.said == [("bob", "Two."), ("ann", "One.")]


def test_spans_are_grouped_by_conversation_and_else_by_trace(exporter):
    exporter.send(
        chat("a", 1, "ann", "One.", trace="1", more={"gen_ai.conversation.id": "c"}),
        chat("b", 2, "bob", "Two.", trace="2", parent="root"),
        span("root", 3, {"session.id": "c"}, trace="2"),
        chat("c", 4, "cy", "Apart.", trace="3"),
        chat("d", 5, "di", "Another.", trace="1", more={"gen_ai.conversation.id": "d"}),
    )
    exporter.settle()
    assert [[author for author, _ in said_in(run)] for run in exporter.runs] == [
        ["ann", "bob"],
        ["cy"],
        ["di"],
    ]


def test_a_quiet_run_closes_and_later_spans_go_on_in_another(exporter):
    first = exporter.run_of(chat("a", 1, "ann", "VOTE: Go"), chat("b", 3, "bob", "ANSWER: go"))
    sweep()
    assert not exporter.run.closed
    Run.objects.update(due_at=timezone.now() - timedelta(seconds=1))
    sweep()
    first.refresh_from_db()
    assert (first.end_reason, first.converged, first.answer, first.duration_ms) == ("idle", True, "go", 2500)
    exporter.send(chat("a", 1, "ann", "VOTE: Go"), chat("c", 4, "cy", "Late."))
    exporter.settle()
    later = exporter.runs[1]
    assert (said_in(later), later.name) == ([("cy", "Late.")], f"{first.name} (continued)")
    assert verify_run(first).ok
    assert verify_run(later).ok


def test_spans_of_no_conversation_share_one_run(exporter):
    exporter.send(*(span(n, n, {"http.route": f"/page/{n}"}, trace=n) for n in range(3)))
    exporter.settle()
    assert (exporter.run.name, spans_kept(exporter.run)) == ("Other spans from team", 3)


def test_spans_that_are_each_others_parents_are_kept(exporter):
    run = exporter.run_of(chat("a", 1, None, "One.", parent="b"), span("b", 2, parent="a"))
    assert (said_in(run), spans_kept(run)) == ([("team", "One.")], 2)
