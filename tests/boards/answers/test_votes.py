import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.names import name_problem
from boards.votes import (
    VoteRule,
    has_vote_line,
    normalise_answer,
    parse_vote,
    split_reasoning,
    vote_instruction,
)

NUMBER = VoteRule("number")
CASES = Path(__file__).with_name("votes.json")


@pytest.mark.parametrize("reader", [1, 2])
def test_the_founding_cases(reader):
    for case in json.loads(CASES.read_text()):
        rule = VoteRule(case.get("type", "text"), tuple(case.get("options", ())), reader=reader)
        assert parse_vote(case["text"], rule) == case["vote"], case


@pytest.mark.parametrize(
    "answer", ["Zig", "F#", "C++", "D*", ".NET", "-7", "3.10", "f(x)", "snake_case", "日本"]
)
def test_decoration_never_changes_an_answer(answer):
    marks = [
        ("", ""),
        ("**", "**"),
        ("*", "*"),
        ("__", "__"),
        ("`", "`"),
        ('"', '"'),
        ("***", "***"),
        ("[", "]"),
    ]
    shapes = ["{a}VOTE: {x}{b}", "VOTE: {a}{x}{b}", "{a}Vote{b} : {x}", "{a}vote: {x}.{b}", "VOTE:{a}{x}{b}!"]
    for lead in ["", "  ", "* ", "+ ", "### ", "12) ", "• ", "✅ ", "> "]:
        for a, b in marks:
            for shape in shapes:
                line = lead + shape.format(a=a, b=b, x=answer)
                assert parse_vote(line) == answer.lower(), line


@pytest.mark.parametrize(
    ("text", "vote"),
    [
        ("**VOTE:** **A***", "a*"),
        ("*VOTE:* A*", "a*"),
        ("<b>VOTE:</b> Go", "go"),
        ("VOTE: <answer>Go</answer>", "go"),
        ("VOTE: $\\boxed{B}$", "b"),
        ("VOTE: (a) or (b)", "(a) or (b)"),
        ("VOTE: [0, 1]", "[0, 1]"),
        ("VOTE: <Option A>", "option a"),
        ("VOTE: Go**", "go"),
        ("\ufeffVOTE:\u00a0Go\u200b", "go"),
        ("## VOTE: C# ##", "c#"),
        ("```\nVOTE: Go\n```", "go"),
        ("VOTE: <answer>\nVOTE: Go", "go"),
        ("VOTE: [your final answer here]", None),
        ("VOTE: Zig\n</think>\nVOTE: Go", "go"),
        ("<THINK>VOTE: Zig</THINK>VOTE: Go", "go"),
        ("Mind the `<think>` tag.\nVOTE: Go", "go"),
        ("- > VOTE: Go\nNo.", None),
        ("DEVOTE: time", None),
        ("VOTE: ???", None),
    ],
)
def test_text_votes(text, vote):
    assert parse_vote(text) == vote


@pytest.mark.parametrize(
    ("answer", "vote"),
    [
        ("100", "100"),
        ("+007", "7"),
        ("-0.0", "0"),
        (".5", "0.5"),
        ("1/2", "0.5"),
        ("2/6", "1/3"),
        ("1.5e3", "1500"),
        ("\u22124", "-4"),
        ("-$1,234,567.80", "-1234567.8"),
        ("**42** apples", "42"),
        ("about 45%", "45"),
        ("2.5 million", "2500000"),
        ("5km", "5"),
        ("18 (as x = 9)", "18"),
        ("6 * 7 = **42**", "42"),
        ("12345678901234567890123456789012345", "12345678901234567890123456789012345"),
        *((unreadable, None) for unreadable in ["7 + 5", "3-4", "1,2", "1.2.3", "10²", "1/0", "nan", "p3"]),
        *((hedged, None) for hedged in ["x = 1 or x = 2", "x = 1, y = 2", "not 5", ">= 5", "1e999999"]),
    ],
)
def test_number_votes(answer, vote):
    assert parse_vote(f"VOTE: {answer}", NUMBER) == vote


def test_options_are_compared_in_normal_form():
    assert parse_vote("VOTE: 2.0", VoteRule("number", ("1", "2.00"))) == "2"
    assert parse_vote("VOTE: maybe\nVOTE: yes", VoteRule(options=("Yes", "No"))) is None


@pytest.mark.parametrize("rule", [VoteRule(), NUMBER, VoteRule(options=("a", "b"))])
def test_echoing_the_instruction_is_no_vote(rule):
    assert has_vote_line(vote_instruction(rule))
    assert parse_vote(vote_instruction(rule), rule) is None


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text() | st.text("*_`\"'<>()[]{}$.,!-/=e 019aß"), st.sampled_from([VoteRule(), NUMBER]))
def test_normalising_twice_changes_nothing(answer, rule):
    once = normalise_answer(answer, rule)
    assert once is None or normalise_answer(once, rule) == once


@pytest.mark.parametrize(
    "piece", ["*", " ", "(", "<think>", "1.", "VOTE:", "VOTE: **\n", "</a", "\u0301\u0323", "> ", "[THINK]"]
)
def test_a_million_repeated_characters_do_not_hang_the_parser(piece):
    flood = piece * (1_000_000 // len(piece) // (10 if "\n" in piece else 1))
    for text in (flood, f"VOTE: {flood}", f"<b>{flood}VOTE: {flood}"):
        assert parse_vote(text, NUMBER) is None


def test_reasoning_is_split_from_what_is_said():
    assert split_reasoning("<think>a</think> b <think>c") == ("a\nc", "b")
    assert split_reasoning("<think>a<think>b</think>c</think>d") == ("a\nb\nc", "d")


@pytest.mark.parametrize(
    "name", ["", " ", "Runner", "ALL", "\uff41ll", "Person:ada", "a\nb", "a\u202e", "a ", "x" * 65]
)
def test_names_that_no_member_can_have(name):
    assert name_problem(name)


@pytest.mark.parametrize("name", ["ann", "Agent 1", "allan", "personal", "李"])
def test_ordinary_names(name):
    assert name_problem(name) is None
