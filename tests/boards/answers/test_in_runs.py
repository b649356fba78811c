"""Answers in whole runs: what is counted, flagged and shown."""

import pytest

from boards.reading import all_posts, records
from runs.kit.run_json import run_json, run_json_with_posts
from runs.record.results import outcome_sentence, vote_history
from runs.record.verification import verify_run
from runs.spec.errors import SpecError
from tests.support.model_server import ModelServer, Says, in_turn
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db
LETTERS = {"options": list("ABCD"), "gold": "B"}


def run_of(*replies, **vote):
    members = (script(f"m{number}", reply) for number, reply in enumerate(replies, 1))
    return finished_run(*members, rounds=1, **({"vote": vote} if vote else {}))


def votes(*replies, **vote):
    cast = run_json(run_of(*replies, **vote))["votes"]
    return [cast.get(f"m{number}") for number in range(1, len(replies) + 1)]


def test_a_choice_may_come_with_its_text():
    answers = ["B) Paris", "(B) Paris", "B. Paris", "B)", "Option B", "\\textbf{B}"]
    assert votes(*(f"VOTE: {each}" for each in answers), **LETTERS) == ["b"] * 6


def test_the_forms_of_a_vote_line():
    assert votes("Final vote: B", "My vote: B", "**VOTE:**\nB", **LETTERS) == ["b"] * 3


def test_numbers_in_latex_and_in_words():
    answers = {
        **{"\\boxed{\\frac{1}{2}}": "0.5", "$\\frac{1}{2}$": "0.5", "\\boxed{9{,}500}": "9500"},
        **{"\\boxed{18 \\text{ eggs}}": "18", "negative 3": "-3", "minus 3": "-3", "$5M": "5000000"},
        **{"$2.5B": "2500000000", "3万": "30000", "3 dozen": "36", "2 and a half": "2.5"},
        "square root of 2": None,
    }
    assert votes(*(f"VOTE: {each}" for each in answers), type="number", gold="3") == list(answers.values())


def test_a_corrected_vote_counts_where_there_is_a_gold_and_is_always_flagged(signed_in):
    corrected = "VOTE: A\nWait, I misread the question.\nVOTE: B"
    run = run_of(corrected, "Bob wrote:\n```\nVOTE: A\n```\nI disagree.\nVOTE: B", **LETTERS)
    shown = run_json_with_posts(run)
    assert shown["votes"] == {"m1": "b", "m2": "b"}
    assert {post["from"]: post.get("conflicting") for post in shown["posts"]} == {"m1": True, "m2": None}
    assert signed_in.get(run.get_absolute_url()).text.count("Conflicting votes") == 1
    assert verify_run(run).ok
    assert [(post.vote, post.conflicting) for post in all_posts(run_of(corrected).id)] == [("a", True)]


def test_an_answer_is_shown_as_it_was_written(signed_in):
    run = run_of("VOTE: Sydney", "**VOTE: SYDNEY.**")
    assert run.answer == "sydney"
    assert outcome_sentence(run, vote_history(run)).startswith("Agreed on Sydney")
    for address in ("/", run.get_absolute_url(), f"{run.get_absolute_url()}votes/"):
        page = signed_in.get(address).text
        assert "Sydney" in page
        assert ">sydney" not in page
        assert "Votes sydney" not in page


@pytest.mark.parametrize(
    ("gold", "vote", "correct"),
    [
        ("12.0", "12", True),
        ("0.5", "\\frac12", True),
        ("\\sqrt{8}", "2\\sqrt2", True),
        ("3.10", "3.1", False),
    ],
)
def test_a_gold_that_is_mathematics_is_compared_by_value_unless_the_spec_says_text(gold, vote, correct):
    assert run_of(f"VOTE: {vote}", gold=gold).correct is correct
    assert run_of(f"VOTE: {vote}", gold=gold, type="text").correct is False


def test_an_option_can_be_voted_for_by_its_alias():
    assert votes("VOTE: Paris", "VOTE: A) Paris", options=["A", "B"], aliases=["Rome", "Paris"]) == [
        "b",
        None,
    ]
    with pytest.raises(SpecError, match="as many aliases as options"):
        run_of("VOTE: A", options=["A", "B"], aliases=["Rome"])


@pytest.mark.parametrize(
    ("content", "finish", "posts"),
    [
        (
            "[THINK]A first guess:\nVOTE: A\nNo, the second clue rules that out.[/THINK]\nVOTE: B",
            "stop",
            ["VOTE: B"],
        ),
        ("<think>\nA first guess would be\nVOTE: A\nbut that ignores the second clue, so", "length", []),
        ("<think>\nA first guess would be\nVOTE: A\nbut that ignores the second clue, so", "stop", []),
    ],
)
def test_a_models_reasoning_is_recorded_but_never_posted_or_sent_back(content, finish, posts):
    with ModelServer(in_turn(Says(content, finish=finish))) as server:
        run = finished_run(server.member("ann"), rounds=1, vote=LETTERS)
    assert [post.text for post in all_posts(run.id)] == posts
    assert run.answer == ("b" if posts else None)
    assert "first guess" in str([entry.texts for entry in records(run.id) if entry.type == "turn"])
    assert not any("first guess" in str(call.messages) for call in server.calls)
