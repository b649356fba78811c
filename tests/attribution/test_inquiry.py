"""The rules that turn counts of reruns into a finding."""

from random import Random

import pytest

from runs.attribution import sentences
from runs.attribution.conditions import Subject, Suspect
from runs.attribution.effects import Tally, effect_of
from runs.attribution.inquiry import Inquiry

MEMBERS = ("ann", "bob", "cy", "dee")
SUSPECTS = tuple(Suspect(n + 1, MEMBERS[n % 4], 1 if n < 4 else 5, 0) for n in range(8))
SUBJECT = Subject(1, MEMBERS, ("bob", "dee"), SUSPECTS)


def inquire(hits_under, samples=20):
    """Follows the waves to their end. Returns the inquiry, and the conditions in the order tried."""
    tallies = {}
    while wave := (inquiry := Inquiry(SUBJECT, dict(tallies), narrows_to_posts=True)).next_conditions():
        tallies |= {condition: Tally(hits_under(condition), samples) for condition in wave}
    return inquiry, [condition.name for condition in tallies]


def test_an_effect_has_the_interval_and_p_value_that_are_published_for_it():
    # Newcombe (1998), example (b): 9 of 10 against 3 of 10.
    effect = effect_of(Tally(9, 10), Tally(3, 10))
    assert (effect.value, effect.low, effect.high) == pytest.approx((0.6, 0.1705, 0.8090), abs=1e-4)
    assert effect.p_value == pytest.approx(0.01977, abs=1e-5)


def test_only_a_decisive_members_posts_are_tried_and_the_sentence_gives_the_counts():
    inquiry, tried = inquire(lambda c: 2 if c.mute == ("dee",) or (c.drop and c.post == 4) else 19)

    assert tried[5:] == ["nothing changed from p1", "nothing changed from p5", "p4 dropped", "p8 dropped"]
    assert sentences.headline(inquiry, "42") == (
        "Without dee's p4, the group answers 42 in 2 of 20 reruns, against 19 of 20 with it."
    )


def test_two_members_that_back_each_other_up_are_named_together():
    inquiry, tried = inquire(lambda c: 1 if {"bob", "dee"} <= set(c.mute) else 19)

    assert tried[5:] == ["everybody muted", "bob and dee muted"]
    assert sentences.headline(inquiry, "42").startswith("bob and dee back each other up.")


def test_a_member_whose_effect_is_too_weak_to_show_is_not_said_to_have_a_partner():
    inquiry, _ = inquire(lambda c: 18 if "dee" not in c.mute else 11 if len(c.mute) == 1 else 7)
    assert inquiry.backing_pair is None
    assert sentences.headline(inquiry, "42").startswith("Talk mattered")


def test_a_stable_answer_that_no_muting_moves_was_decided_by_nobody():
    inquiry, _ = inquire(lambda c: 20)
    assert sentences.headline(inquiry, "42").startswith("Nobody decided it.")


def test_an_inconclusive_result_names_a_number_of_samples_that_does_settle_it():
    def share(condition):
        return 0.45 if "dee" in condition.mute else 0.8

    inquiry, _ = inquire(lambda c: round(20 * share(c)))
    needed = sentences.samples_needed(inquiry)
    assert f"About {needed} samples" in sentences.headline(inquiry, "42")

    dice, found = Random(1), 0
    for _ in range(60):
        muted, usual = (Tally(dice.binomialvariate(needed, p), needed) for p in (0.45, 0.8))
        found += effect_of(muted, usual).p_value * inquiry.tests < 0.05
    assert 0.7 <= found / 60 <= 0.97


@pytest.mark.parametrize("share", [0.5, 0.85])
def test_with_no_influence_somebody_is_blamed_at_most_one_time_in_twenty(share):
    dice, blamed = Random(share), 0
    for _ in range(150):
        inquiry, _ = inquire(lambda c: dice.binomialvariate(20, share))
        blamed += bool(inquiry.decisive_members or inquiry.everybody.decisive)
    assert blamed <= 150 * 0.05
