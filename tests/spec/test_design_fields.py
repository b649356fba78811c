import pytest

from runs.spec.arrangement import seating_of
from runs.spec.public import public_spec
from runs.spec.run import SpecError, parse_spec, stored_spec
from tests.support.runs import external, script

MODEL = {"name": "ann", "kind": "model", "model": "small"}


def spec(*members, **fields):
    return parse_spec({"goal": "Pick.", "members": list(members or [MODEL]), **fields})


def test_a_count_stands_for_members_with_seeds_of_their_own():
    judge = script("judge") | {"reads": ["ann"]}
    counted = spec(MODEL | {"count": 3, "seed": 7}, judge)
    assert [(each.name, each.seed) for each in counted.members[:3]] == [("ann1", 7), ("ann2", 8), ("ann3", 9)]
    assert counted.members[3].reads == ("ann1", "ann2", "ann3")
    assert stored_spec(counted.model_dump(mode="json", exclude_none=True)) == counted


@pytest.mark.parametrize(
    ("fields", "size", "reads"),
    [
        (
            {"topology": "ring"},
            4,
            {"m1": ["m4", "m2"], "m2": ["m1", "m3"], "m3": ["m2", "m4"], "m4": ["m3", "m1"]},
        ),
        ({"topology": "ring"}, 2, {"m1": ["m2"], "m2": ["m1"]}),
        ({"topology": "ring"}, 1, {"m1": []}),
        ({"topology": "star"}, 3, {"m2": ["m1"], "m3": ["m1"]}),
        ({"topology": "ring", "peers": False}, 2, {"m1": [], "m2": []}),
    ],
)
def test_topologies(fields, size, reads):
    assert seating_of(spec(script("m") | {"count": size}, **fields)).reads == reads


def test_an_alias_is_never_a_members_name():
    aliases = seating_of(spec(script("agent-1"), script("bob"), anonymous=True)).aliases
    assert sorted(aliases.values()) == ["Agent-2", "Agent-3"]


def test_a_stored_spec_gets_none_of_todays_defaults():
    data = {"goal": "Say {task.x}.", "members": [MODEL], "vote": {"gold": "1"}, "rounds": 300}
    old, new = stored_spec(data), parse_spec(data | {"task": {"x": 1.5}})
    assert (old.goal, old.vote_rule.read, old.caps.max_post_chars, old.caps.max_posts) == (
        "Say {task.x}.",
        "first-line",
        2000,
        200,
    )
    assert (new.goal, new.vote.read, new.caps.max_post_chars, new.caps.max_posts) == (
        "Say 1.5.",
        "last-line",
        20_000,
        601,
    )


def test_an_open_run_keeps_a_bare_boards_caps():
    assert spec(external("ann"), mode="open").caps.max_post_chars == 2000


@pytest.mark.parametrize(
    ("persona", "marked"), [("{task.gold}", True), ("{task.answer}", True), ("{task.hint}", False)]
)
def test_a_template_that_uses_the_gold_marks_the_run(persona, marked):
    task = {"answer": 42, "hint": "even"}
    assert spec(MODEL | {"persona": persona}, vote={"gold": 42}, task=task).uses_gold == marked


def test_a_share_link_gets_the_design_and_none_of_its_words():
    member = MODEL | {"persona": "SECRET {task.fact}", "prompts": {"next": "SECRET"}, "speaks": [1]}
    vote = {"gold": "SECRET", "pattern": "(SECRET)"}
    whole = spec(member, prompts={"first": "SECRET"}, task={"fact": "SECRET"}, vote=vote, topology="star")
    shown = public_spec(whole.model_dump(mode="json", exclude_none=True))
    assert (shown["topology"], shown["members"][0]["speaks"]) == ("star", [1])
    assert "SECRET" not in repr(shown)


@pytest.mark.parametrize(
    ("members", "fields", "problem"),
    [
        (
            [MODEL | {"count": 3}, script("bob") | {"reads": ["anne1"]}],
            {},
            "members[1].reads: no member is named 'anne1'; did you mean 'ann1'?",
        ),
        ([MODEL | {"count": 2}, script("ann2")], {}, "members[1].name: 'ann2' is taken"),
        ([MODEL | {"count": 0}], {}, "members[0].count: must be greater than 0"),
        ([MODEL | {"count": 10**9}], {}, "members: there would be 1,000,000,000"),
        ([MODEL | {"count": 1000, "persona": "x" * 10**5}], {}, "members: their tables would pass"),
        ([MODEL | {"count": 5000, "reads": ["ann"]}], {}, "members: their reads would name"),
        ([MODEL], {"protocol": "self-consistency@1", "rounds": 100_000}, "members: there would be 100,000"),
        ([MODEL | {"speaks": [4]}], {}, "members[0].speaks: lists round 4, and the run has 3"),
        ([MODEL | {"speaks": "first"}], {}, 'members[0].speaks: must be "always", "last" or a list'),
        ([MODEL | {"speaks": [0]}], {}, "members[0].speaks: must be a list of rounds"),
        ([MODEL | {"speaks": "last"}], {}, "members: all of them speak last"),
        ([MODEL | {"votes": False}], {}, "members: none of them votes"),
        ([MODEL], {"decide": "member:bob"}, "decide: no member is named 'bob'"),
        ([MODEL], {"decide": "majorty"}, "decide: 'majorty' is not known; did you mean 'majority'?"),
        ([MODEL], {"topology": "rnig"}, "topology: 'rnig' is not known; did you mean 'ring'?"),
        ([MODEL], {"window": -1}, "window: must be greater than or equal to 0"),
        ([MODEL], {"mode": "goal", "order": "in-turn"}, "order: has no meaning in goal mode"),
        ([MODEL], {"mode": "meeting", "protocol": "debate@1"}, "protocol: has no meaning in meeting mode"),
        ([MODEL | {"reads": []}], {"mode": "meeting"}, "members[0].reads: has no meaning in meeting mode"),
        (
            [MODEL],
            {"prompts": {"first": "{task.fcat}"}, "task": {"fact": "x"}},
            "prompts.first: the task has no column 'fcat'; did you mean 'fact'?",
        ),
        ([script("ann", "{task.fact}")], {}, "members[0].replies: the task has no column 'fact'"),
        ([MODEL], {"goal": "{task.gold}"}, "goal: the task has no column 'gold'"),
        ([MODEL], {"prompts": {"frist": "x"}}, "prompts.frist: unknown field; did you mean 'first'?"),
        ([MODEL], {"prompts": {"system": "{posts}"}}, "prompts.system: cannot hold {posts}"),
        (
            [MODEL],
            {"prompts": {"first": "{goal}" * 101}},
            "prompts.first: uses variables more than 100 times",
        ),
        (
            [MODEL | {"persona": "Be kind."}],
            {"prompts": {"system": ""}},
            "members[0].persona: would not be sent",
        ),
        (
            [script("bob"), MODEL | {"speaks": "last"}],
            {"prompts": {"first": "{goal}"}},
            "members[1].prompts.first: it speaks once, and would read nothing",
        ),
        (
            [external("bob") | {"prompts": {"first": "x"}}],
            {},
            "members[0].prompts: an external member is sent no prompt",
        ),
        ([MODEL], {"vote": {"pattern": "no group"}}, "vote.pattern: "),
        (
            [MODEL],
            {"vote": {"pattern": "(x)", "read": "boxed"}},
            "vote.pattern: takes the place of vote.read",
        ),
    ],
)
def test_what_is_refused(members, fields, problem):
    with pytest.raises(SpecError) as refused:
        spec(*members, **fields)
    assert str(refused.value).startswith(problem)
