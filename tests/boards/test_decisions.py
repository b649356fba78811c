from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.decisions import RULES, VOTE_ONLY_RULES, Preferences, decide
from boards.preferences import read_preferences
from boards.votes import VoteRule


def decision(rule, *cast):
    """Each voter is "vote", "vote | its further line", or None if it gave no vote."""
    votes, preferences = {}, {}
    for name, said in enumerate(cast):
        if said is not None:
            vote, _, line = said.partition(" | ")
            votes[name] = vote
            if read := read_preferences(line, rule, VoteRule()):
                preferences[name] = Preferences.from_json(read.as_json())
    return decide(rule, votes, range(len(cast)), preferences)


@pytest.mark.parametrize(
    ("cast", "plurality", "majority", "supermajority", "unanimity"),
    [
        ("aaa", "a", "a", "a", "a"),
        ("aab", "a", "a", "a", None),
        ("aaabb", "a", "a", None, None),
        ("aabc", "a", None, None, None),
        ("aabb", None, None, None, None),
        ("abc", None, None, None, None),
        (["a", "a", None], "a", "a", "a", None),
        (["a", None, None], "a", None, None, None),
        ([None, None], None, None, None, None),
        ([], None, None, None, None),
    ],
)
def test_rules_that_need_only_votes(cast, plurality, majority, supermajority, unanimity):
    decided = [decision(rule, *cast) for rule in VOTE_ONLY_RULES]
    assert decided == [plurality, majority, supermajority, unanimity]


@pytest.mark.parametrize(
    ("rule", "cast", "answer"),
    [
        # 0.9 against 0.4 + 0.4.
        ("confidence", ["a | CONFIDENCE: 0.9", "b | CONFIDENCE: 0.4", "b | CONFIDENCE: 40%"], "a"),
        # In floating point, 0.1 + 0.2 would win.
        ("confidence", ["a | CONFIDENCE: 0.3", "b | CONFIDENCE: 0.1", "b | CONFIDENCE: 0.2"], None),
        ("confidence", ["a | CONFIDENCE: 0.1", "b", "b | CONFIDENCE: high"], "a"),
        ("confidence", ["a", "a"], None),
        # a 2, b 3, c 1.
        ("approval", ["a | APPROVE: a; b", "a | APPROVE: b", "c | APPROVE: c, b"], "b"),
        ("approval", ["a | APPROVE: a; b", "b | APPROVE: a; b"], None),
        ("approval", ["a", "a", "b"], "a"),
        # a 2+2+2+0+0 = 6, b 1+1+1+2+2 = 7, c 0+0+0+1+1 = 2: the plurality's answer loses.
        ("ranked", ["a | RANKING: a > b > c"] * 3 + ["b | RANKING: b > c > a"] * 2, "b"),
        ("ranked", ["a | RANKING: a > b > c", "b | RANKING: b > c > a", "c | RANKING: c > a > b"], None),
        # a 2+0, b 1+2, c 0: a short ranking gives nothing to what it leaves out.
        ("ranked", ["a | RANKING: a > b > c", "b"], "b"),
        ("ranked", ["a", "a"], "a"),
        # a 0.6+0.6 = 1.2, b 0.4+0.4+1 = 1.8.
        ("cumulative", ["a | POINTS: a = 6; b = 4", "a | POINTS: a=6, b=4", "b | POINTS: b = 10"], "b"),
        # A thousand points count for as much as ten.
        ("cumulative", ["a | POINTS: a = 1000", "b | POINTS: b = 10"], None),
        ("cumulative", ["a | POINTS: a = 7; b = 3", "b"], "b"),
    ],
)
def test_rules_that_need_a_further_line(rule, cast, answer):
    assert decision(rule, *cast) == answer


def test_a_member_decides_whether_or_not_it_votes():
    votes = {"ann": "a", "bob": "a", "judge": "b"}
    assert decide("member:judge", votes, ["ann", "bob"]) == "b"
    assert decide("member:judge", {"ann": "a"}, ["ann", "judge"]) is None


@pytest.mark.parametrize("rule", RULES)
def test_only_voters_are_counted(rule):
    votes = {"ann": "a", "stooge1": "b", "stooge2": "b"}
    sure = dict.fromkeys(votes, Preferences(confidence=Fraction(1)))
    assert decide(rule, votes, ["ann"], sure) == "a"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(list(RULES)), st.lists(st.permutations("abc"), max_size=5), st.randoms())
def test_the_order_of_voters_decides_nothing(rule, rankings, random):
    cast = [
        f"{a} | CONFIDENCE: 0.5\nAPPROVE: {a}; {b}\nRANKING: {a} > {b} > {c}\nPOINTS: {a} = 7; {c} = 3"
        for a, b, c in rankings
    ]
    assert decision(rule, *cast) == decision(rule, *random.sample(cast, len(cast)))


@pytest.mark.parametrize(
    ("line", "confidence"),
    [
        ("CONFIDENCE: 0.8", "4/5"),
        ("**Confidence:** 80%", "4/5"),
        ("confidence: .5 (fairly sure).", "1/2"),
        ("CONFIDENCE: 0", "0"),
        ("CONFIDENCE: 0.2\nCONFIDENCE: 1.", "1"),
        ("CONFIDENCE: 8", None),
        ("CONFIDENCE: 1/10", None),
        ("CONFIDENCE: 1 (out of 10)", None),
        ("CONFIDENCE: 0,8", None),
        ("CONFIDENCE: 0.6 to 0.9", None),
        ("CONFIDENCE: -0.5", None),
        ("> CONFIDENCE: 0.9", None),
        ("<think>\nCONFIDENCE: 0.9\n</think>", None),
    ],
)
def test_a_confidence_is_read_rightly_or_not_at_all(line, confidence):
    read = read_preferences(line, "confidence", VoteRule())
    assert (read and str(read.confidence)) == confidence


def test_lists_of_answers_keep_their_own_commas_and_refuse_strangers():
    numbers, cities = VoteRule(type="number"), VoteRule(options=("Paris, Texas", "Rome"))
    assert read_preferences("APPROVE: 1,000, 12", "approval", numbers).approved == ("1000", "12")
    assert read_preferences("APPROVE: Paris, Texas", "approval", cities).approved == ("paris, texas",)
    assert read_preferences("RANKING: Oslo > Rome", "ranked", cities) is None
    assert read_preferences("RANKING: Rome > Rome", "ranked", cities) is None
    assert read_preferences("POINTS: Rome = 0", "cumulative", cities) is None
