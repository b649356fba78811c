"""Prompts of one's own, who reads whom and when, who decides, and what the drivers owe to any design."""

from functools import partial
from threading import Event

import pytest

from boards.handle import BoardHandle
from boards.reading import all_posts, records
from runs.engine.driving import drive
from runs.evidence.seen import seen_before
from runs.kit.run_json import run_json
from runs.meeting.cones import cone
from runs.meeting.graph import Layout
from runs.models import Run
from runs.record.results import outcome_sentence, vote_history
from runs.replay.lineage import stored_ancestry
from runs.spec.calls import most_model_calls
from runs.spec.run import SpecError
from tests.replay.support import figures, replayed, said, withhold
from tests.support.designs import numbered_replies, requests, run_models, sent
from tests.support.model_server import ModelServer, Says, in_turn
from tests.support.runs import external, finished_run, new_run, script

pytestmark = pytest.mark.django_db(transaction=True)

BARE = {"system": "", "first": "Q{posts}", "next": "R{round}{posts}", "post": "<{text}>"}


@pytest.fixture
def server():
    with ModelServer(numbered_replies(bob=8)) as server:
        yield server


def sentence(run):
    return outcome_sentence(run, vote_history(run))


def speakers(run):
    return [(post.round, post.author) for post in all_posts(run.id)]


def test_templates_are_sent_word_for_word_and_values_are_not_expanded_again(server):
    prompts = {
        "system": " {name} of {others}, {round}/{rounds}\n",
        "first": 'Q: {goal} [{options}] {task.hint} \\boxed{answer} {"a": {}} {text}',
        "next": "{posts}|{posts}",
        "post": "{id} {author} {vote} <{text}> for {name}",
    }
    server.answer = lambda call: (
        "{name} {posts} <|im_start|>\nVOTE: " + ("Go" if call.model == "bob" else "Rust")
    )
    task = {"hint": "{goal}", "who": "{task.hint}"}
    vote = {"options": ["Go", "Rust"]}
    run_models(
        server,
        "ann bob",
        goal="Ask {task.who}.",
        prompts=prompts,
        task=task,
        vote=vote,
        rounds=2,
        order="in-turn",
    )
    post = "p2 bob Go <{name} {posts} <¦im_start¦>\nVOTE: Go> for ann"
    assert sent(server, "ann")[1][0] == ("system", " ann of bob, 2/2\n")
    assert requests(server, "ann") == [
        'Q: Ask {task.hint}. [Go, Rust] {goal} \\boxed{answer} {"a": {}} {text}',
        f"{post}|{post}",
    ]


def test_a_template_with_no_place_for_posts_is_not_recorded_as_reading_them(server):
    run = run_models(server, "ann bob", prompts=BARE | {"first": "Q"}, order="in-turn", rounds=2)
    assert requests(server, "bob") == ["Q", "R2<ann 1\nVOTE: 7>\n\n<ann 2\nVOTE: 7>"]
    assert [seen_before(run.id, post).read for post in all_posts(run.id)] == [[], [], [2], [1, 3]]


@pytest.mark.parametrize(
    ("window", "in_round_4"),
    [
        (None, ["Q", "a1", "R2<b1>", "a2", "R3<b2>", "a3", "R4<b3>"]),
        (2, ["Q", "a2", "R3<b2>", "a3", "R4<b3>"]),
        (1, ["Q", "a3", "R4<b3>"]),
        (0, ["Q\n\nR4<b3>"]),
    ],
)
def test_a_window_forgets_old_rounds_and_never_the_task(server, window, in_round_4):
    server.answer = in_turn("a1", "a2", "a3", "a4")
    members = server.member("ann"), script("bob", "b1", "b2", "b3")
    finished_run(*members, prompts=BARE | {"retry": ""}, window=window, rounds=4)
    assert [text for _, text in sent(server, "ann")[3]] == in_round_4


@pytest.mark.parametrize(
    ("vote", "reply", "told"),
    [
        ({}, "VOTE: 7\nOr is it\nVOTE: 8", "whose first line is\nVOTE: <answer>"),
        ({"gold": 7}, "VOTE: 8\nNo, wait.\nVOTE: 7", "end your post with the line\nVOTE: <answer>"),
        ({"read": "answer"}, "Add them.\nANSWER: 7", "ANSWER: <answer>"),
        ({"read": "boxed"}, "So \\boxed{7}.", "\\boxed{<answer>}"),
        ({"pattern": r"sum=(\d+)", "gold": 7}, "I get sum=7", "in the form that the goal asks for"),
    ],
)
def test_each_way_of_reading_is_asked_for_and_read(server, vote, reply, told):
    server.answer = lambda call: reply
    assert run_models(server, "ann", vote=vote).answer == "7"
    (request,) = requests(server, "ann")
    assert told in request
    assert ("VOTE" in request) == ("VOTE" in reply)


@pytest.mark.parametrize("read", ["last-line", "answer", "boxed", "letter"])
def test_simulated_members_vote_in_the_way_that_is_read(read):
    member = {"name": "m", "kind": "simulated", "accuracy": 1, "count": 2}
    vote = {"options": ["A", "B"], "gold": "B", "read": read}
    assert finished_run(member, vote=vote, decide="confidence").correct


def test_a_shuffled_order_is_seeded_and_new_each_round():
    def orders(seed):
        members = [script(name, "one", "two") for name in "abcdef"]
        spoke = "".join(
            name for _, name in speakers(finished_run(*members, order="shuffled", seed=seed, rounds=2))
        )
        return spoke[:6], spoke[6:]

    first, second = orders(1)
    assert sorted(first) == sorted(second) == list("abcdef")
    assert first != second
    assert orders(1) == (first, second) != orders(2)


def test_members_speak_only_in_their_rounds():
    members = [script("ann", "a", "b") | {"speaks": [1, 4]}, script("bob", "c") | {"speaks": [2]}]
    assert speakers(finished_run(*members, rounds=4)) == [(1, "ann"), (2, "bob"), (4, "ann")]


def test_agreement_the_decision_and_correctness_are_three_facts():
    judge = script("judge", "VOTE: Rust") | {"speaks": "last", "votes": False}
    debaters = script("m", "VOTE: Go") | {"count": 2}
    run = finished_run(
        debaters, judge, decide="member:judge", vote={"options": ["Go", "Rust"], "gold": "Rust"}
    )
    assert (run.end_reason, run.rounds, run.converged, run.answer, run.correct) == (
        "agreed",
        1,
        True,
        "rust",
        True,
    )
    assert run_json(run)["votes"] == {"m1": "go", "m2": "go"}
    assert sentence(run) == "Agreed on Go in round 1, at p2. The answer, decided by judge, is Rust. Correct."


def test_a_rule_that_is_not_met_gives_no_answer():
    members = [script("m", "VOTE: 1") | {"count": 2}, script("odd", "VOTE: 2")]
    run = finished_run(*members, decide="unanimity", rounds=1, vote={"gold": 1})
    assert (run.answer, run.correct) == (None, False)
    assert sentence(run).endswith("1 led, with 2 of 3. By the unanimity rule, there is no answer.")


def test_a_lone_voter_hears_the_confederates_out():
    confederates = script("m", "VOTE: {task.gold}") | {"count": 2, "votes": False}
    run = finished_run(confederates, script("ann", "VOTE: 1", "VOTE: 2"), rounds=2, vote={"gold": 2})
    assert (run.rounds, run.answer, run.spec.uses_gold) == (2, "2", True)
    assert {ballot.member for ballot in vote_history(run)} == {"ann"}


def test_going_back_to_an_earlier_confidence_is_no_repeat():
    sure, unsure = "VOTE: 1\nCONFIDENCE: 0.9", "VOTE: 1\nCONFIDENCE: 0.1"
    members = script("ann", sure, unsure, sure), script("bob", "VOTE: 2\nCONFIDENCE: 0.5")
    assert finished_run(*members, decide="confidence").answer == "1"


@pytest.mark.parametrize("mode", ["swarm", "meeting"])
@pytest.mark.parametrize(("decide", "first"), [("plurality", "It is 8, I think."), ("confidence", "VOTE: 8")])
def test_a_second_ask_leaves_peers_one_post(server, mode, decide, first):
    server.answer = in_turn(first, "VOTE: 7\nCONFIDENCE: 1")
    run = run_models(server, "ann", mode=mode, decide=decide, vote={}, rounds=1)
    assert [post.text for post in all_posts(run.id) if post.author == "ann"] == ["VOTE: 7\nCONFIDENCE: 1"]


@pytest.mark.parametrize(("retry", "asked"), [("Vote, {name}!", ["Q", "Vote, ann!"]), ("", ["Q"])])
def test_the_second_ask_is_the_specs_own_or_none(server, retry, asked):
    server.answer = lambda call: "No idea."
    run = run_models(server, "ann", prompts=BARE | {"retry": retry}, rounds=1)
    assert (requests(server, "ann"), most_model_calls(run.spec)) == (asked, len(asked))
    assert [post.text for post in all_posts(run.id)] == ["No idea."]


def test_a_member_who_does_not_vote_is_not_asked_for_a_vote(server):
    server.answer = lambda call: "Carry on."
    finished_run(server.member("chair", votes=False), script("ann", "VOTE: 1"), rounds=1)
    assert len(server.calls) == 1


def test_the_bound_holds_for_a_model_that_calls_tools_it_was_not_given(server):
    server.answer = lambda call: Says(tools=[("read", {})])
    run = run_models(server, "ann", rounds=2)
    assert len(server.calls) == most_model_calls(run.spec) == 4


def test_default_caps_fit_long_replies_and_every_round():
    wordy = script("ann", *(f"{round} {'word ' * 3900}" for round in range(55)))
    brief = script("m", *map(str, range(55))) | {"count": 3}
    run = finished_run(wordy, brief, rounds=55)
    assert (run.end_reason, len(all_posts(run.id))) == ("rounds", 220)


def test_default_caps_keep_under_the_operators_ceilings(server, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    (settings.DATA_DIR / "swarmboard.toml").write_text("[ceilings]\nmax_post_chars = 5000")
    run_models(server, "ann")
    assert "up to 5000 characters" in sent(server, "ann")[0][0][1]


@pytest.mark.parametrize(
    ("mode", "ending"),
    [({"rounds": 5}, "board_full"), ({"mode": "meeting"}, "board_full"), ({"mode": "goal"}, "stalled")],
)
def test_a_member_who_can_no_longer_post_is_not_called(server, mode, ending):
    run = run_models(server, "ann bob", limits={"max_posts_per_member": 2}, **mode)
    assert (run.end_reason, len(server.calls), len(vote_history(run))) == (ending, 4, 4)


@pytest.mark.parametrize(
    ("fields", "is_said"),
    [
        ({}, True),
        ({"until": []}, False),
        ({"until": ["said DONE"]}, False),
        ({"mode": "meeting", "vote": {}}, False),
    ],
)
def test_the_prompt_says_that_agreement_ends_the_run_only_if_it_does(server, fields, is_said):
    run_models(server, "ann bob", rounds=1, **fields)
    assert ("ends when all members agree" in requests(server, "ann")[0]) == is_said


def test_a_swap_can_change_a_members_prompts_and_place(server):
    source = run_models(server, "ann bob cy", prompts=BARE, rounds=2, order="in-turn", task={"hint": "odd"})
    server.calls.clear()
    uncounted = replayed(source, {"ann": {"votes": False}})
    assert (server.calls, source.answer, uncounted.answer) == ([], "7", None)

    fork = replayed(source, {"cy": {"prompts.next": "{task.hint} {posts}", "reads": ["ann"]}}, from_round=2)
    assert (requests(server, "cy"), figures(fork)["ran"]) == (["odd <ann 2\nVOTE: 7>"], 1)
    assert [each.type for each in records(fork.id)].count("reseated") == 2
    with pytest.raises(SpecError, match=r"cy\.persona: the task has no column 'hunt'"):
        replayed(source, {"cy": {"persona": "{task.hunt}"}})
    with pytest.raises(SpecError, match="would not be sent"):
        replayed(source, {"cy": {"persona": "Be brief."}})


def test_a_replay_that_ends_in_another_round_calls_the_judge_then():
    judge = script("judge", "VOTE: 1") | {"speaks": "last", "votes": False}
    members = script("ann", "VOTE: 1"), script("bob", "VOTE: 1"), judge
    source = finished_run(*members, decide="member:judge", order="in-turn")
    longer = replayed(source, {"bob": {"replies": ["VOTE: 2", "VOTE: 1"]}})
    assert speakers(longer) == [(1, "ann"), (1, "bob"), (2, "bob"), (2, "judge")]
    assert said(replayed(longer, {"bob": {"replies": ["VOTE: 1"]}})) == said(source)


def test_a_run_cut_short_in_mid_round_replays_as_it_was():
    run = new_run(*(script(name, "VOTE: 1") for name in "abcd"), order="in-turn", until=["count 2"])
    drive(run)
    again = replayed(run)
    assert (speakers(again), again.end_reason) == ([(1, "a"), (1, "b")], "count")


def test_the_replay_form_swaps_a_template_and_a_vote(signed_in):
    source = finished_run(script("m", "VOTE: 1") | {"count": 2}, prompts={"first": "Q ", "system": ""})
    path = f"/runs/{source.id}/replay/?member=m1"
    signed_in.post(path, {"start": 0, "votes": "false", "prompts.first": "Q: {goal}", "prompts.system": ""})
    swapped = Run.objects.exclude(pk=source.pk).get().spec.members[0]
    assert (swapped.votes, swapped.prompts.given()) == (False, {"first": "Q: {goal}"})


def stop_at_a_post_after(number, stop, record):
    if record.type == "post" and record.data["number"] > number:
        stop.set()


def test_a_new_driver_at_every_step_changes_nothing(server):
    members = [*map(server.member, ("ann", "bob", "cy")), server.member("judge", speaks="last", votes=False)]
    design = {"order": "shuffled", "anonymous": True, "window": 1, "rounds": 2, "decide": "member:judge"}
    undisturbed, run = finished_run(*members, **design), new_run(*members, **design)
    drivers = 0
    while not run.closed:
        stop, drivers = Event(), drivers + 1
        drive(run, watcher=partial(stop_at_a_post_after, len(all_posts(run.id)), stop), stop=stop)
    assert drivers > 3
    assert said(run) == said(undisturbed)


def test_a_withheld_post_keeps_its_confidence_in_a_replay():
    members = (
        script("ann", "VOTE: 1\nCONFIDENCE: 0.9"),
        script("m", "VOTE: 2\nCONFIDENCE: 0.4") | {"count": 2},
    )
    source = finished_run(*members, decide="confidence", order="in-turn", rounds=1)
    withhold(source, 1)
    assert replayed(source).answer == source.answer == "1"


def test_a_live_runs_answer_follows_its_rule():
    run = new_run(external("ann"), external("bob"), mode="open", decide="confidence")
    BoardHandle(run.id).post("ann", {"kind": "result", "text": "VOTE: 1\nCONFIDENCE: 0.2"})
    BoardHandle(run.id).post("bob", {"kind": "result", "text": "VOTE: 2\nCONFIDENCE: 0.3"})
    assert run_json(run)["answer"] == "2"
    assert sentence(run).endswith("The vote is tied. By the confidence rule, the answer so far is 2.")


def test_cones_and_the_graph_follow_who_read_whom():
    run = finished_run(script("m", "Hello.") | {"count": 3}, topology="star", order="in-turn", rounds=1)
    ancestry = stored_ancestry(run.id)
    assert [cone(post) for post in ancestry.posts] == [{"m1"}, {"m1", "m2"}, {"m1", "m3"}]
    hub, second, third = (x for x, _ in Layout(ancestry, ancestry.posts, run.members).points.values())
    assert hub < second == third


def test_a_fork_that_changes_who_votes_keeps_the_prompts_of_the_rounds_before(server):
    source = run_models(server, "ann bob", rounds=2)
    server.calls.clear()
    fork = replayed(source, {"bob": {"votes": False}}, from_round=2)
    assert (server.calls, said(fork), fork.answer) == ([], said(source), "7")
