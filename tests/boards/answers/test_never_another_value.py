"""Given a value in many spellings, among misleading words, the reader gives that value or none."""

from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from boards.votes import VoteRule, parse_vote

seeded = settings(derandomize=True, max_examples=700, deadline=None)

FRAMES = {
    "first-line": ["VOTE: {}", "**Vote:** {}", "Final vote: {}.", "VOTE:\n{}", "VOTE: \\boxed{{{}}}"],
    "last-line": ["VOTE: {}", "- My vote: **{}**"],
    "answer": ["ANSWER: {}", "**Final Answer:** {}", "<answer>{}</answer>"],
    "boxed": ["So \\boxed{{{}}}.", "$$\\boxed{{{}}}$$"],
    "any": ["ANSWER: {}", "\\[\\boxed{{{}}}\\]", "The answer is {}.", "VOTE: {}"],
}
DISTRACTIONS = [
    "Step 1 gave {}, which I discard.",
    "<think>\nVOTE: {0}\nANSWER: {0}\n\\boxed{{{0}}}\n</think>",
    "[THINK]The answer is {0}.\nVOTE: {0}\n[/THINK]",
    "> VOTE: {0}\n> ANSWER: {0}",
    "Bob says the answer is {}.",
    "If the answer is {}, the sum fails.",
    "It is not ({}).",
]
HARMLESS = ["{}", "{} apples", "about {}", "x = {}", "{}, since {other} is too big", "{} (not {other})"]
CHANGING = [
    *("not {}", "{} or {other}", "less than {}", "half of {}", "twice {}", "{} squared", "the cube of {}"),
    *("square root of {}", "\\sqrt{{{}}}", "{} + {other}", "{} to {other}", "{}\\pi", "{} factorial"),
    *("{} is incorrect", "{} (in millions)", "3y = {}", "x > {}", "the successor of {}", "{}^{{2}}"),
]


def spellings(value):
    size, top, bottom = abs(value), abs(value.numerator), value.denominator
    whole, part = divmod(top, bottom)
    forms = [
        f"{top * 3}/{bottom * 3}",
        f"\\frac{{{top}}}{{{bottom}}}",
        f"\\dfrac{{{top * 2}}}{{{bottom * 2}}}",
    ]
    if whole and part:
        forms += [f"{whole} {part}/{bottom}", f"{whole}\\frac{{{part}}}{{{bottom}}}"]
    if bottom == 2:
        forms += [f"{whole} and a half", f"{whole}½"]
    if 1000 % bottom == 0:
        forms += [f"{float(size):.3f}", f"{int(size * 1000)}e-3", f"{int(size * 1000)} \\times 10^{{-3}}"]
    if bottom == 1:
        forms += [f"{top:,}".replace(",", comma) for comma in ("", ",", "{,}", " ", "\\,", ",\\!")]
        forms += [
            f"\\${top:,}.00",
            f"{top / 1000:.3f}k",
            f"{top / 10**6:.6f} million",
            f"${top / 10**6:.6f}M",
        ]
        forms += [f"{top // 12} dozen"] * (top % 12 == 0)
    signs = ["-", "\u2212", "minus ", "negative "] if value < 0 else [""]
    return [sign + form for sign in signs for form in forms]


@st.composite
def posts(draw, answer, other):
    read = draw(st.sampled_from(list(FRAMES)))
    noise = st.lists(st.sampled_from(DISTRACTIONS).map(lambda line: line.format(other)), max_size=2)
    line = draw(st.sampled_from(FRAMES[read])).format(answer)
    return read, "\n".join([*draw(noise), line, *draw(noise)])


values = st.builds(Fraction, st.integers(-3_000_000, 3_000_000), st.sampled_from([1, 1, 1, 2, 3, 4, 7]))


@seeded
@given(values, st.data())
def test_a_number_is_read_in_any_spelling_and_place(value, data):
    read, post = data.draw(posts(data.draw(st.sampled_from(spellings(value))), other=int(value) + 5))
    assert Fraction(parse_vote(post, VoteRule("number", read=read))) == value


@seeded
@given(values, st.sampled_from(HARMLESS), st.data())
def test_words_around_a_number_never_make_it_another(value, words, data):
    other = int(value) + 5
    answer = words.format(data.draw(st.sampled_from(spellings(value))), other=other)
    read, post = data.draw(posts(answer, other))
    vote = parse_vote(post, VoteRule("number", read=read))
    assert vote is None or Fraction(vote) == value


@seeded
@given(values, st.sampled_from(CHANGING), st.data())
def test_a_number_that_its_words_change_is_unparsed(value, words, data):
    other = int(value) + 5
    answer = words.format(data.draw(st.sampled_from(spellings(value))), other=other)
    read, post = data.draw(posts(answer, other))
    assert parse_vote(post, VoteRule("number", read=read)) is None


CHOICES = ["{}", "({})", "{})", "{}) {text}", "({}) {text}", "Option {}", "\\textbf{{{}}}", "{text}"]
DOUBTED = ["not {other}", "{other} or {}", "{other}) or {})", "{other}) {text}", "({other}) is wrong"]


@seeded
@given(st.permutations("ABCD"), st.sampled_from(CHOICES + DOUBTED), st.data())
def test_a_choice_is_never_read_as_another(letters, words, data):
    texts = dict(zip("ABCD", ["a gas", "Vitamin C", "12", "B cells"], strict=True))
    letter, other = letters[:2]
    read, post = data.draw(posts(words.format(letter, other=other, text=texts[letter]), other))
    vote = parse_vote(post, VoteRule(options=tuple(texts), aliases=tuple(texts.values()), read=read))
    assert vote == (letter.lower() if words in CHOICES else None)
