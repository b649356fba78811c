"""What a replay takes from the record, and what it pays for."""

import time
from threading import Event

import pytest

from boards.reading import all_posts
from runs.engine.driving import drive
from runs.engine.lifecycle import close_run
from runs.meeting import cone
from runs.replay.lineage import stored_log
from runs.replay.planning import plan_replay
from runs.replay.report import Report
from tests.replay.support import abc, echo, entries, figures, quoter, replayed, said, with_an_outsider
from tests.support.model_server import HANG, LONG_OUTAGE, Fails, ModelServer, Says, in_turn
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db
both_modes = pytest.mark.parametrize("mode", ["swarm", "meeting"])


def trio(server, **fields):
    server.answer = echo
    run = finished_run(*map(server.member, ("ann", "bob", "cy")), **{"rounds": 3, **fields})
    server.calls.clear()
    return run


def called(server):
    return sorted(call.model for call in server.calls)


def test_swapping_a_tag_reaches_its_post_and_the_next_round():
    source = abc()
    replay = replayed(source, {"b": {"tag": "X"}})
    shown = figures(replay)
    assert (shown["source"], shown["reused"], shown["ran"], shown["equal"]) == (source.id, 2, 4, [])
    assert (shown["unaffected"], shown["different"]) == (["p1", "p2", "p4"], ["p3", "p5", "p6", "p7"])
    assert [post.id for post in all_posts(replay.id) if post.reused] == ["p2", "p4"]
    assert shown["first_divergence"] == {"member": "b", "round": 1}


@both_modes
def test_no_swap_makes_no_call_and_needs_no_server(mode):
    with ModelServer() as server:
        source = trio(server, mode=mode)
    replay = replayed(source)
    assert said(replay) == said(source)
    assert (figures(replay)["reused"], figures(replay)["ran"], replay.tokens) == (9, 0, 0)
    assert (replay.end_reason, server.calls) == ("rounds", [])


@both_modes
def test_swapping_one_of_three_reuses_the_first_turns_of_the_others(models, mode):
    source, swap = trio(models, mode=mode), {"bob": {"model": "other"}}
    assert plan_replay(source, swap, trusted=True).cost.calls == 7
    replay = replayed(source, swap)
    assert called(models) == ["ann"] * 2 + ["cy"] * 2 + ["other"] * 3
    assert (figures(replay)["reused"], figures(replay)["ran"], replay.tokens) == (2, 7, 7 * 110)


@both_modes
def test_a_swap_that_changes_no_post_costs_only_the_turns_of_that_member(models, mode):
    models.answer = lambda call: f"VOTE: {call.model}\nTurn {len(call.messages)}"
    source = finished_run(*map(models.member, ("ann", "bob", "cy")), mode=mode)
    models.calls.clear()
    shown = figures(replayed(source, {"bob": {"persona": "Be brief."}}))
    assert (called(models), shown["different"], len(shown["equal"])) == (["bob"] * 3, [], 7)


@both_modes
def test_a_fork_keeps_earlier_rounds_and_changes_the_persona_from_there(models, mode):
    source = trio(models, mode=mode)
    fork = replayed(source, {"bob": {"persona": "Doubt all."}}, from_round=2)
    assert called(models) == ["ann", "bob", "bob", "cy"]
    assert all(call.messages[0]["content"].startswith("Doubt all.") for call in models.calls_to("bob"))
    assert [post for post in said(fork) if post[6] == 1] == [post for post in said(source) if post[6] == 1]
    prompts = [r.data["prompt"].get("system", "") for r in entries(fork, "turn_started") if r.member == "bob"]
    assert ["Doubt" in prompt for prompt in prompts] == [False, True, False]
    assert said(replayed(fork, fresh=True)) == said(fork) == said(replayed(fork))


def test_fresh_reuses_nothing_and_a_fork_with_no_swap_runs_on_afresh(models):
    source = trio(models)
    assert (figures(replayed(source, fresh=True))["reused"], len(models.calls)) == (0, 9)
    assert (figures(replayed(source, from_round=3))["reused"], len(models.calls)) == (6, 12)


def test_turns_are_committed_in_the_order_of_the_source(models):
    def slow(name):
        return lambda call: time.sleep(0.15 * (call.model == name)) or echo(call)

    models.answer = slow("ann")
    source = finished_run(models.member("ann"), models.member("bob"), rounds=2)
    models.answer = slow("bob")
    assert said(replayed(source, fresh=True)) == said(source)


def test_a_reader_that_cites_nothing_is_never_unaffected():
    source = finished_run(script("a", "VOTE: x"), script("b", "VOTE: y", "VOTE: y\nStill."), rounds=2)
    replay = replayed(source, {"a": {"replies": ["VOTE: z"]}})
    shown, last = figures(replay), stored_log(replay.id)[-1]
    assert (last.parents, cone(last)) == ((), {"a", "b"})
    assert (shown["different"], shown["unaffected"], shown["equal"]) == (["p1"], ["p2"], ["p3"])


def test_without_peers_the_others_are_unaffected_and_cost_nothing(models):
    replay = replayed(trio(models, peers=False), {"bob": {"model": "other"}})
    assert (called(models), len(figures(replay)["unaffected"])) == (["other"] * 3, 6)


def test_retries_tools_and_failures_are_reused_too(models):
    vote = Says(tools=[("post", {"kind": "result", "text": "VOTE: Go"})])
    models.answer = in_turn(
        ann=["No vote.", "VOTE: C"], bob=[Says(tools=[("take", {"key": "k"})]), vote], cy=[LONG_OUTAGE]
    )
    members = models.member("ann"), models.member("bob", tools=True), models.member("cy")
    source = finished_run(*members, script("di", "VOTE: Zig"), rounds=4)
    models.calls.clear()
    for replay in (replayed(source), replayed(source, {"di": {"persona": "Unused."}})):
        assert (said(replay), models.calls) == (said(source), [])
        assert [record.member for record in entries(replay, "member_dropped")] == ["cy"]


def test_a_reused_reply_loses_a_key_that_the_swapped_member_now_takes_first():
    source = finished_run(script("a", "VOTE: x"), script("b", "TAKE: k\nVOTE: y"), rounds=1)
    replay = replayed(source, {"a": {"replies": ["TAKE: k\nVOTE: x"]}})
    assert [record.member for record in entries(replay, "key")] == ["a"]


def test_external_members_and_people_are_replayed_from_the_record():
    source = with_an_outsider()
    assert said(replayed(source)) == said(source) == said(replayed(source, fresh=True))
    replay = replayed(source, {"a": {"replies": ["VOTE: z"]}})
    last = stored_log(replay.id)[-1]
    assert (last.author, last.reused, "a" in cone(last)) == ("e", True, True)
    assert last.id in figures(replay)["equal"]
    assert said(replayed(replay)) == said(replay)


def test_edges_of_an_external_member_follow_their_posts_when_ids_shift():
    replay = replayed(with_an_outsider(), {"a": {"replies": []}})
    posts = all_posts(replay.id)
    assert [posts[number - 1].author for number in posts[-1].cites] == ["person:ada"]


def test_an_external_member_can_be_replaced_from_a_round_on(models):
    fork = replayed(with_an_outsider(), {"e": {"model": "m", "base_url": models.url}}, from_round=2)
    votes = [(post.vote, post.reused) for post in all_posts(fork.id) if post.author == "e" and post.vote]
    assert (votes, len(models.calls)) == ([("y", True), ("go", False)], 1)


def test_a_replay_may_outlast_its_source_and_says_how_the_outcome_changed():
    members = script("a", "VOTE: x"), script("b", "VOTE: x")
    source = finished_run(*members, vote={"gold": "y"})
    replay = replayed(source, {"a": {"replies": ["VOTE: y"]}, "b": {"replies": ["VOTE: x", "VOTE: y"]}})
    assert Report(replay.replay).outcome_change == (
        "The answer changed from x to y. It is now correct. It ended in round 2, not 1."
    )


@both_modes
def test_a_source_that_was_cut_short_is_replayed_as_far_as_it_goes(models, mode):
    models.answer = in_turn(ann=["VOTE: x", "VOTE: x\nAgain."], bob=["VOTE: y", HANG, "VOTE: y\nBack."])
    source, stop = (
        new_run(models.member("ann"), models.member("bob"), quoter("c"), mode=mode, rounds=2),
        Event(),
    )

    def stop_in_round_2(record):
        if (record.type, record.member, record.data.get("round")) == ("turn", "ann", 2):
            while len(models.calls) < 4:
                time.sleep(0.01)
            stop.set()

    drive(source, stop=stop, watcher=stop_in_round_2)
    close_run(source)
    replay = replayed(source)
    assert (said(replay), replay.end_reason, len(models.calls)) == (said(source), "owner", 4)
    finished = replayed(source, {"c": {"persona": "Unused."}})
    assert (finished.end_reason, [call.model for call in models.calls[4:]]) == ("rounds", ["bob"])


def test_a_bound_on_posts_stops_a_replay_where_it_stopped_the_source():
    source = finished_run(*(script(name, f"VOTE: {name}") for name in "abc"), until=["count 2"])
    for replay in (replayed(source), replayed(source, fresh=True)):
        assert (said(replay), replay.end_reason) == (said(source), "count")


def test_a_wrong_model_name_can_be_put_right_by_a_swap(models):
    models.answer = in_turn("VOTE: Go", typo=[Fails(404, "No such model.")])
    source = finished_run(models.member("ann", model="typo"), script("bob", "VOTE: Go"))
    assert (source.end_reason, replayed(source).end_reason) == ("error", "error")
    assert replayed(source, {"ann": {"model": "right"}}).end_reason == "agreed"
