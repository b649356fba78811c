from threading import Event

import pytest
from django.db.models import Q

from boards.handle import BoardHandle
from boards.reading import all_posts, records
from boards.spans import from_spans
from boards.writer import Superseded
from runs.engine.driving import drive
from runs.engine.leases import take_over
from runs.kit.run_json import run_json
from runs.members.base import Reply, TurnError
from runs.members.script import ScriptMember
from runs.record.results import outcome_sentence, vote_history
from runs.record.verification import verify_run
from tests.support.boards import result
from tests.support.runs import external, finished_run, new_run, script

pytestmark = pytest.mark.django_db

ANN = script("ann", "VOTE: Rust", "VOTE: Rust\nStill.", "VOTE: Rust\nAs ever.")
BOB = script("bob", "VOTE: Go", "RE: p1\nVOTE: Rust\nYou convinced me.")
GOLD = {"options": ["Rust", "Go"], "gold": "Rust"}


def handed(run, member):
    return [from_spans(d.data["posts"]) for d in records(run.id, Q(type="delivery", member=member))]


def test_a_swarm_ends_in_the_round_that_it_agrees():
    run = finished_run(ANN, BOB, vote=GOLD)
    shown = run_json(run)

    assert (run.end_reason, run.converged, run.answer, run.correct) == ("agreed", True, "rust", True)
    assert shown["votes"] == {"ann": "rust", "bob": "rust"}
    assert shown["vote_history"][-1] == {"member": "bob", "post": "p4", "round": 2, "vote": "rust"}
    assert outcome_sentence(run, vote_history(run)) == "Agreed on Rust in round 2, at p4. Correct."
    assert verify_run(run, shown["head"]["hash"]).after_saved_head == 0


def test_round_one_is_blind_and_later_rounds_get_only_what_is_new():
    run = finished_run(ANN, BOB, until=[])
    assert (run.end_reason, run.rounds, run.converged) == ("rounds", 3, True)
    assert handed(run, "bob") == [[1], [3]]


def test_without_peers_nothing_is_handed_over():
    run = finished_run(ANN, script("bob", "VOTE: Go"), peers=False)
    assert (handed(run, "ann"), handed(run, "bob"), run.rounds) == ([], [], 3)


def test_two_of_three_is_not_agreement():
    run = finished_run(ANN, BOB, script("cy", "VOTE: Go"), vote=GOLD)
    sentence = "No agreement after 3 rounds. Rust led, with 2 of 3. Correct."
    assert (run.end_reason, run.converged, run.answer) == ("rounds", False, "rust")
    assert outcome_sentence(run, vote_history(run)) == sentence


def test_agreement_can_be_wrong():
    run = finished_run(script("ann", "VOTE: Go"), script("bob", "VOTE: go."), vote=GOLD)
    assert (run.converged, run.correct, run.rounds) == (True, False, 1)


def test_listing_only_bounds_keeps_agreement_as_an_end():
    assert finished_run(ANN, BOB, until=["after 1h"]).end_reason == "agreed"


def test_a_repeat_holds_the_vote_and_posts_nothing():
    run = finished_run(script("ann", "VOTE: Rust", "VOTE: Rust"), BOB)
    assert (run.end_reason, [post.author for post in all_posts(run.id)]) == ("agreed", ["ann", "bob", "bob"])


def test_an_unparsed_result_is_counted_as_that():
    run = finished_run(script("ann", "VOTE: Rust", "VOTE: Zig"), script("bob", "VOTE: Go"), vote=GOLD)
    shown = run_json(run)
    assert (shown["unparsed"], shown["votes"]["ann"], shown["answer"]) == (["p3"], "rust", None)


@pytest.mark.parametrize(
    ("fields", "reason", "posts"),
    [({"until": ["count 3"]}, "count", 3), ({"limits": {"max_posts": 3}}, "board_full", 3)],
)
def test_a_bound_stops_a_round_midway(fields, reason, posts):
    run = finished_run(ANN, script("bob", "VOTE: Go", "VOTE: Go\nStill."), **fields)
    assert (run.end_reason, len(all_posts(run.id))) == (reason, posts)


@pytest.fixture
def failing(monkeypatch):
    """Makes a member's calls fail where its list says so."""
    plans, reply = {}, ScriptMember.reply

    async def planned(self, turn) -> Reply:
        if plans.get(turn.member) and plans[turn.member].pop(0):
            raise TurnError("The server is down.")
        return await reply(self, turn)

    monkeypatch.setattr(ScriptMember, "reply", planned)
    return plans


def test_a_failed_turns_deliveries_are_offered_again(failing):
    failing["bob"] = [False, True, False]
    run = finished_run(ANN, BOB)

    prompts = [r.data["prompt"] for r in records(run.id, Q(type="turn_started", member="bob"))]
    assert [from_spans(prompt.get("posts", [])) for prompt in prompts] == [[], [1], [1, 3]]
    assert (run.end_reason, run.rounds) == ("agreed", 3)


def test_a_dropped_member_blocks_agreement_for_good(failing):
    failing["bob"] = [False, True, True, True]
    late = script("ann", "VOTE: Rust", "", "", "", "VOTE: Go")
    run = finished_run(late, BOB, rounds=6)

    assert [record.member for record in records(run.id, Q(type="member_dropped"))] == ["bob"]
    assert (run.end_reason, run.rounds, run.answer, run.converged) == ("rounds", 6, "go", False)


def test_a_run_ends_when_all_have_dropped(failing):
    failing["ann"] = [True] * 3
    assert finished_run(ANN, rounds=9).end_reason == "members"


def test_an_external_turn_ends_with_its_result_or_its_repeat():
    run = new_run(BOB, external("ann"))
    board = BoardHandle(run.id)
    assert board.post("ann", result("VOTE: Rust")).post.round == 1

    def hold_in_round_two(record):
        if record.type == "round_started" and record.data["round"] == 2:
            assert board.post("ann", result("VOTE: Rust")).code == "duplicate"

    assert drive(run, watcher=hold_in_round_two)
    assert (run.end_reason, run.rounds) == ("agreed", 2)


def test_a_silent_external_member_times_out_and_is_dropped():
    run = finished_run(ANN, external("bob"), turn_timeout="20ms", rounds=4)
    assert [record.member for record in records(run.id, Q(type="member_dropped"))] == ["bob"]
    assert (run.end_reason, run.converged) == ("rounds", False)


@pytest.mark.parametrize("stop_at", range(4, 16))
def test_a_second_driver_carries_on_from_any_point(stop_at):
    run, stop = new_run(ANN, BOB), Event()
    drive(run, stop=stop, watcher=lambda record: record.seq >= stop_at and stop.set())

    assert drive(run)
    assert [post.text for post in all_posts(run.id)] == [p.text for p in all_posts(finished_run(ANN, BOB).id)]
    assert len(list(records(run.id, Q(type="turn")))) == 4


def test_a_driver_that_was_taken_over_writes_nothing():
    run = new_run(ANN, BOB)
    with pytest.raises(Superseded):
        drive(run, watcher=lambda record: take_over(run))
    assert all_posts(run.id) == []


def test_the_record_grows_in_line_with_the_run():
    def size(rounds):
        talkers = [script(name, *(f"VOTE: {name}\n{n} " + "x" * 200 for n in range(rounds))) for name in "ab"]
        run = finished_run(*talkers, rounds=rounds)
        return sum(len(entry.body) + len(entry.texts) for entry in run.board.entries.all())

    assert size(40) < 11 * size(4)


def test_a_round_that_a_bound_cuts_short_decides_nothing():
    run = finished_run(
        script("a", "VOTE: x", "VOTE: y"), script("b", "VOTE: y", "VOTE: x"), until=["count 3"]
    )
    assert (len(all_posts(run.id)), run.end_reason) == (3, "count")


def test_a_board_that_fills_in_the_last_round_is_the_end_reason():
    members = [script(name, *(f"VOTE: {name}{round}" for round in range(3))) for name in "abc"]
    assert finished_run(*members, limits={"max_posts": 8}).end_reason == "board_full"
    assert finished_run(*members, limits={"max_posts": 9}).end_reason == "rounds"
