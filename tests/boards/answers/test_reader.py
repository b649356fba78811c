"""What the reader makes of answers as models and benchmarks really write them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from boards.rules import Rules
from boards.votes import (
    VoteRule,
    has_vote_line,
    normalise_answer,
    parse_vote,
    pattern_problem,
    read_vote,
    split_reasoning,
    type_for,
    vote_instruction,
)

NUMBER, MATH = VoteRule("number"), VoteRule("math")
LETTERS = VoteRule(options=tuple("ABCD"))
CITIES = VoteRule(options=tuple("ABCD"), aliases=("Rome", "Paris", "Oslo", "None of the above"))
PLACES = ["first-line", "last-line", "answer", "boxed", "letter", "any"]

NUMBERS = {
    "-3": ["negative 3", "minus 3", "\\boxed{\u22123}", "minus three", "$-3$", "x = -3"],
    "0.5": ["\\boxed{\\frac{1}{2}}", "$\\frac{1}{2}$", "\\dfrac12", "½", "\\(\\tfrac{1}{2}\\)"],
    "1.5": ["\\boxed{1\\frac{1}{2}}", "1 1/2", "1½", "1 \\frac{1}{2} \\text{ cups}", "one and a half"],
    "2.5": ["2 and a half"],
    "6": [
        "\\boxed{9 - 3 = 6}",
        "9 - 3 = 6 pens",
        "2 x 3 = 6",
        "6, because 9 - 3 is 6",
        "6 is the answer",
        "6 (Bob was right)",
        "6 m",
        "Jordan changes 6 diapers a day",
        "a tip of $6",
    ],
    "18": ["\\boxed{18 \\text{ eggs}}", "\\$18.00", "Janet makes $18 a day", "18^\\circ", "18 \\text{ cm}^2"],
    "36": ["3 dozen", "thirty-six"],
    "9500": ["\\boxed{9{,}500}", "9,\\!500", "9\\,500", "9.5k", "9.5 \\times 10^3"],
    "10000": ["\\boxed{10 000}", "10\u202f000", "1万"],
    "1500000": ["\\boxed{1.5 \\text{ million}}", "$1.5M"],
    "2500000000": ["$2.5B", "$2,500 M", "2.5bn"],
    "1/3": ["0.\\overline{3}", "\\frac{2}{6}"],
}
NO_NUMBER = [
    *("square root of 2", "\\sqrt{2}", "half of 8", "the opposite of 3", "3 squared", "2 thirds", "5m", "2x"),
    *("2 x", "2\\pi", "2x = 6", "5 (million)", "12 (or 13)", "12 is wrong", "0.333...", "$5!$", "~~12~~"),
    *(
        "5 below zero",
        "3 Millionen",
        "moins 3",
        "the one that Bob gave",
        "one of these",
        "2.5 M",
        "5 (in 1000s)",
        "twenty first",
        "it exceeds 3",
        "Bob voted 3",
        "0,125",
        "1.000,50",
        "7 / 2 = 3 remainder 1",
        "3:30",
        "$5 m",
    ),
    *("x \\neq 5", "x \\le 5", "2^{10}", "1 3/2", "it isn't 4", "one hundred and five", "1010_2", "--3"),
]


@pytest.mark.parametrize(("value", "spellings"), NUMBERS.items())
def test_a_number_is_read_in_each_of_its_spellings(value, spellings):
    assert {each: parse_vote(f"VOTE: {each}", NUMBER) for each in spellings} == dict.fromkeys(
        spellings, value
    )


def test_words_that_could_change_a_number_leave_it_unparsed():
    assert {each: parse_vote(f"VOTE: {each}", NUMBER) for each in NO_NUMBER} == dict.fromkeys(NO_NUMBER)


EQUAL = [
    ["\\frac{\\sqrt{2}}{2}", "\\frac{1}{\\sqrt2}", "$\\dfrac{\\sqrt 2}2$", "sqrt(2)/2", "0.5\\sqrt{2}"],
    ["2\\sqrt{3}", "\\sqrt{12}", "2√3", "2\\sqrt{3} \\text{ cm}", "x = 2\\sqrt3"],
    ["\\frac\\pi2", "\\pi/2", "π/2", "\\frac{1}{2}\\pi"],
    ["(x+1)^2", "x^2+2x+1", "1 + 2x + x**2"],
    ["3+4i", "4i + 3", "(2+i)^2"],
    ["1024", "2^{10}", "2^10", "1,024", "1024.0"],
    ["120", "$5!$"],
    ["6", "2(3)", "3\\sqrt{4}", "\\binom{4}{2}"],
    ["-0.25", "-\\frac{1}{4}", "-2^{-2}"],
    ["(1, 2)", "\\left( 1, 2 \\right)", "(1,2)"],
    ["(2, 1)", "(2,1)"],
    ["(\\pi, 1)", "(\\pi,1)"],
    ["(1, \\pi)"],
    ["(1, 200)", "(1,200)"],
    ["[1, 2)", "[1,2)"],
    ["[1, 2]", "[1,2]"],
    ["1, 2", "2, 1", "\\{1, 2\\}"],
    ["(-\\infty, 3] \\cup (4, 5)", "(4,5)\\cup(-\\infty,3]"],
    ["\\begin{pmatrix} 1/2 \\\\ 2 \\end{pmatrix}", "\\begin{bmatrix}0.5\\\\2\\end{bmatrix}"],
    ["2x + 3y = 6", "4x + 6y - 12 = 0", "6 = 3y + 2x"],
    ["\\text{east}", "East"],
    ["seat"],
    ["3:30"],
    ["1:10"],
    ["1010_2"],
    ["1010_3"],
    ["1990-1995"],
    ["-5"],
]


def test_expressions_are_equal_exactly_when_their_values_are():
    forms = [{each: normalise_answer(each, MATH) for each in spellings} for spellings in EQUAL]
    for form in forms:
        assert len(set(form.values()) - {None}) == 1, form
        assert None not in form.values(), form
    values = [next(iter(each.values())) for each in forms]
    assert len(set(values)) == len(values)
    assert [normalise_answer(value, MATH) for value in values] == values


def test_words_about_a_number_are_unparsed_as_mathematics_too():
    doubtful = ["square root of 2", "12 or 13", "half of 8", "2 thirds", "one hundred and five", "not 5"]
    assert [normalise_answer(each, MATH) for each in doubtful] == [None] * len(doubtful)
    assert normalise_answer("Apollo 11", MATH) == "apollo 11"


def test_an_expression_that_would_take_for_ever_is_unparsed_from_any_thread():
    with ThreadPoolExecutor(2) as threads:
        answers = ["9^{9^{9^{9}}}", "\\sqrt{50}"]
        assert list(threads.map(normalise_answer, answers, [MATH] * 2)) == [None, "5 \\sqrt{2}"]


@pytest.mark.parametrize(
    "answer",
    [
        *("B) Paris", "(B) Paris", "B. Paris", "B)", "Option B", "\\textbf{B}", "**B**: Paris", "B (Paris)"),
        *("Paris", "The answer is (B).", "\\boxed{\\text{(B) Paris}}", "B, because it is a capital"),
    ],
)
def test_a_choice_is_read_by_its_letter_or_its_text(answer):
    assert parse_vote(f"VOTE: {answer}", CITIES) == "b"


@pytest.mark.parametrize(
    "answer",
    ["B) Rome", "A or B", "B) or C)", "not B", "A, B", "A. No, wait, B", "A city", "E) Bern", "B is wrong"],
)
def test_a_choice_that_is_in_doubt_is_unparsed(answer):
    assert parse_vote(f"VOTE: {answer}", CITIES) is None


def test_a_letter_wins_over_a_choice_whose_text_is_a_letter():
    blood_groups = VoteRule(options=tuple("ABC"), aliases=("O", "A", "B"))
    assert [parse_vote(f"VOTE: {each}", blood_groups) for each in ("A", "O")] == ["a", "a"]


@pytest.mark.parametrize(
    ("text", "read", "vote"),
    [
        ("Final vote: B", "first-line", "b"),
        ("My vote: B", "first-line", "b"),
        ("**VOTE:**\nB", "first-line", "b"),
        ("VOTE:\nA) Rome\nB) Paris", "first-line", None),
        ("Bob's vote: A\nMy previous vote: C", "first-line", None),
        ("Bob wrote:\n```\nVOTE: A\n```\nI disagree.\nVOTE: B", "first-line", "b"),
        ("VOTE: A\nOn reflection, no.\nFinal vote: B", "first-line", "b"),
        ("VOTE: A\nWait.\nVOTE: B", "last-line", "b"),
        ("ANSWER: A\nNo.\n**Final answer:** B", "answer", "b"),
        ("ANSWER: $B$", "letter", "b"),
        ("VOTE: B", "answer", None),
        ("\\boxed{A}, no: \\boxed{B}", "boxed", "b"),
        ("\\boxed{A} or \\boxed{B}", "boxed", None),
        ("\\boxed{A}. No, it is \\boxed{\\text{B", "boxed", None),
        ("The answer is (B). The tempting one is (A).", "letter", "b"),
        ("So: \\boxed{\\text{B}}", "letter", "b"),
        ("The answer is B because it floats.", "letter", "b"),
        ("The answer is B. Ann says the answer is A.", "letter", "b"),
        ("The answer is a gas.", "letter", None),
        ("It cannot be (A).", "letter", None),
        ("Steam floats, so (B)", "any", "b"),
    ],
)
def test_where_a_vote_is_read_from(text, read, vote):
    assert parse_vote(text, VoteRule(options=tuple("ABCD"), read=read)) == vote


def test_a_pattern_reads_its_last_match_and_cannot_hang():
    assert parse_vote("I pick 3.\nI pick 4.", VoteRule("number", pattern=r"^I pick (\d+)")) == "4"
    assert parse_vote("a" * 5000 + "!", VoteRule(pattern=r"^((?:a|aa)+)$")) is None
    assert pattern_problem(r"#### (\d+)") is None
    assert all(map(pattern_problem, ["(", "no group", "(a)(b)", "((?:a{9999}){9999})"]))


def test_a_post_with_two_different_votes_is_flagged():
    assert read_vote("VOTE: A\nWait, I misread the question.\nVOTE: B", LETTERS).conflicting
    assert not read_vote("VOTE: B\nSo, again:\nVOTE: (B) Paris", LETTERS).conflicting
    assert not read_vote("<think>VOTE: A</think>\nVOTE: B", LETTERS).conflicting


def test_a_vote_keeps_its_spelling_and_its_place():
    text = "<think>VOTE: SYDNEY</think>\n**VOTE: Sydney.**\nIt is large."
    vote = read_vote(text)
    assert (vote.value, vote.written, text[vote.start : vote.end]) == (
        "sydney",
        "Sydney",
        "**VOTE: Sydney.**",
    )


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *((f"<{tag}>", f"</{tag}>") for tag in ("think", "thinking", "thought", "reasoning", "seed:think")),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
        ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
        ("analysis", "assistantfinal"),
        ("<|channel>thought\n", "<channel|>"),
    ],
)
def test_reasoning_never_votes_whether_or_not_it_is_closed(opening, closing):
    draft = "A guess:\nVOTE: A\nBut no."
    assert split_reasoning(f"{opening}{draft}{closing}VOTE: B") == (draft, "VOTE: B")
    assert split_reasoning(f"{draft}{closing}VOTE: B") == (draft, "VOTE: B")
    assert parse_vote(f"{opening}{draft}{closing}VOTE: B") == "b"
    assert split_reasoning(f"{opening}{draft}") == (draft, "")
    assert not has_vote_line(f"{opening}{draft}")


def test_reasoning_that_is_marked_in_words_is_split_too():
    assert parse_vote("Here is my thought process:\nVOTE: A\nHere is my response:\nVOTE: B") == "b"
    assert parse_vote("VOTE: A\nHere is my response: it is big.") == "a"


@pytest.mark.parametrize("read", PLACES)
def test_echoing_an_instruction_is_no_vote(read):
    rule = VoteRule(read=read)
    assert parse_vote(vote_instruction(rule), rule) is None
    assert "agree" not in vote_instruction(rule, ends_on_agreement=False)


@pytest.mark.parametrize(
    "piece", ["\\boxed{", "\\boxed{1} ", "ANSWER:\n", "(A) ", "the answer is ", "<answer>"]
)
def test_a_flood_of_markers_does_not_hang_the_reader(piece):
    assert parse_vote(piece * 20_000 + "\\boxed{", VoteRule(options=("x", "y"), read="any")) is None


def test_a_gold_answer_says_how_to_compare():
    golds = {"12.0": "number", "$1,200": "number", "\\frac{1}{2}": "math", "Sydney": "text", "C++": "text"}
    assert {gold: type_for(gold) for gold in golds} == golds


def test_a_board_stored_with_no_version_keeps_the_first_reader():
    stored = {**Rules().as_json(), "vote": {"type": "number", "options": []}}
    rule = Rules.from_json(stored).vote
    assert parse_vote("VOTE: minus 3", rule) == "3"
    assert parse_vote("[THINK]\nVOTE: 1\n[/THINK]\nVOTE: 2", rule) == "1"
    assert parse_vote("Final vote: 2", rule) is None
    assert "You may change your vote, and the last one counts. The run ends" in vote_instruction(rule)
    assert Rules.from_json(Rules(vote=CITIES).as_json()).vote == CITIES
