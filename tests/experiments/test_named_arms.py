import tomllib

import pytest

from runs.experiments.freezing import freeze
from runs.experiments.reports import report
from runs.spec.errors import SpecError
from tests.support.experiments import experiment_spec, finished_experiment, simulated
from tests.support.runs import script

ARMS = [{"name": "vote", "rounds": 1}, {"name": "debate", "rounds": 4}]


def design_of(arms, **fields):
    return freeze(experiment_spec(**{"factors": {}, "arms": arms, **fields})).design


def test_an_arm_changes_only_the_fields_that_it_names():
    arms = tomllib.loads("""
        [[arms]]
        name = "base"
        [[arms]]
        name = "changed"
        limits.max_posts = 50
        members.ann.pull = 0.1
        "members.*.accuracy" = 0.9
        [[arms]]
        name = "solo"
        members = [{ name = "dee", kind = "simulated" }]
    """)["arms"]
    design = design_of(arms, run={"limits": {"max_post_chars": 900}})
    base, changed, solo = design.arm_specs()
    assert [arm.name for arm in design.arms] == ["base", "changed", "solo"]
    assert (changed.caps.max_posts, changed.caps.max_post_chars) == (50, 900)
    assert [(member.pull, member.accuracy) for member in changed.members[:2]] == [(0.1, 0.9), (0.5, 0.9)]
    assert (base.members[0].pull, solo.roster) == (0.5, ("dee",))


def test_arms_need_no_base_run():
    spec = experiment_spec(factors={}, arms=[{"name": "one", "members": [simulated("ann")]}])
    del spec["run"]
    assert freeze(spec).design.arm_specs()[0].roster == ("ann",)


def test_arms_cross_with_factors():
    design = design_of(ARMS, factors={"peers": [False, True]})
    assert [arm.name for arm in design.arms][1:3] == ["vote + peers=true", "debate + peers=false"]
    assert [(spec.rounds, spec.peers) for spec in design.arm_specs()][1:3] == [(1, True), (4, False)]


@pytest.mark.parametrize(
    ("arms", "factors", "message"),
    [
        ([{"rounds": 1}], {}, "arms[0].name"),
        ([*ARMS, {"name": "vote"}], {}, "two arms are named 'vote'"),
        ([*ARMS, {"name": "x", "round": 2}], {}, "arms[2].round: unknown field; did you mean 'rounds'"),
        ([{"name": "x", "members.al.pull": 0}], {}, "arms[0].members.al.pull: no member is named 'al'"),
        (ARMS, {"rounds": [1, 2]}, "arms[0].rounds: is also set by the factor rounds"),
        ([{"name": "x", "members.ann.pull": 0}], {"members.*.pull": [0, 1]}, "also set by the factor"),
        (ARMS, {"members.*.seed": list(range(40))}, "the most is 64"),
    ],
)
def test_a_bad_arm_names_its_cause(arms, factors, message):
    with pytest.raises(SpecError) as raised:
        design_of(arms, factors=factors)
    assert message in str(raised.value)


def test_the_first_arm_is_the_baseline(db):
    arms = [{"name": name, "members": [script("ann", f"VOTE: {name}")]} for name in "BA"]
    found = report(finished_experiment(tasks=6, factors={}, arms=arms))
    assert found["verdict"]["headline"] == "Accuracy: 100 points higher with A than with B."
