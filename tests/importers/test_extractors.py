import pytest

from runs.record.extractors import EXTRACTORS


@pytest.mark.parametrize(
    ("name", "text", "vote", "marked"),
    [
        ("boxed@1", r"\boxed{3}, no: \boxed{\$45,000.00} in all", "45000", r"\boxed{\$45,000.00}"),
        ("boxed@1", r"\boxed{\text{-52 WPM}}", "-52", r"\boxed{\text{-52 WPM}}"),
        ("boxed@1", r"\boxed{\frac{1}{2}}", "0.5", r"\boxed{\frac{1}{2}}"),
        ("boxed@1", r"\boxed{30 * 3 = 90}", "30", r"\boxed{30 * 3 = 90}"),
        ("boxed@1", r"\boxed{4}<think>or \boxed{5}</think>", "4", r"\boxed{4}"),
        ("boxed@1", r"<think>surely \boxed{5}", None, None),
        ("boxed@1", r"\boxed{2\sqrt{3}}", None, None),
        ("boxed@1", r"\boxed{3} or \boxed{cannot tell}", None, None),
        ("boxed@1", r"It is 12, \boxed{12", None, None),
        ("boxed-result@1", r"\boxed{30 * 3 = 90}", "90", r"\boxed{30 * 3 = 90}"),
        ("boxed-result@1", r"\boxed{20 + 10 = \boxed{30}}", "30", r"\boxed{30}"),
        ("boxed-result@1", r"\boxed{11-19 inches}", None, None),
        ("boxed-text@1", r"So \boxed{\text{Paris}}.", "paris", r"\boxed{\text{Paris}}"),
        ("letter@1", "(A) is wrong, and (B) too.\n\n**(D)**", "d", "(D)"),
        ("letter@1", "Not (A).\n(X) C", "c", "(X) C"),
        ("letter@1", "The answer is (D). As for (A), it fails.", "d", "answer is (D)"),
        ("letter@1", "I pick (B) because it fits.", "b", "(B)"),
        ("letter@1", "Both (A) and (B) have merit.", None, None),
        ("letter@1", "The answer is (A) or (B).", None, None),
        ("letter@1", "The answer is A matter of taste", None, None),
        ("answer@1", "ANSWER: A\nOn reflection\n**Final answer:** C) Rome", "c", "**Final answer:** C) Rome"),
        ("answer@1", "I will answer: later", None, None),
        ("vote@1", "Well.\n**VOTE: C#**\nIt is fast.", "c#", "**VOTE: C#**"),
    ],
)
def test_what_an_extractor_reads_and_marks(name, text, vote, marked):
    found = EXTRACTORS[name].find(text)
    assert (found and found.vote, found and text[found.start : found.end]) == (vote, marked)


def test_a_ballot_comes_from_beside_the_text():
    ballot = EXTRACTORS["ballot@1"]
    assert ballot.find("ANSWER: A", "B) No").vote == ballot.normalise("B")
    assert ballot.find("ANSWER: A", None) is None


@pytest.mark.timeout(60)
@pytest.mark.parametrize("piece", ["\\boxed{", "(", " \n", "answer ", "<think></think>", "vote\n"])
def test_long_repetitive_text_holds_no_vote_and_does_not_hang(piece):
    assert not any(extractor.find(piece * 100_000) for extractor in EXTRACTORS.values())
