import pytest

from runs.spec.files import load_spec
from runs.spec.harness import HARNESS_MODES, Policy
from runs.spec.run import SpecError, parse_spec
from runs.spec.until import Until, parse_count, parse_duration

ANN = {"name": "ann", "kind": "script", "replies": ["hello"]}
BOB = {"name": "bob", "kind": "script", "replies": ["hello"]}


def spec(**fields):
    return parse_spec({"goal": "Decide.", "members": [ANN, BOB], **fields})


def problems(**fields):
    with pytest.raises(SpecError) as caught:
        spec(**fields)
    return {problem.field: problem.message for problem in caught.value.problems}


@pytest.mark.parametrize(
    "fields",
    [
        {"mode": "open", "members": []},
        {
            "mode": "swarm",
            "until": [],
            "vote": {"options": ["A", "B"], "gold": "a"},
            "limits": {"max_posts": 5},
        },
        {"mode": "meeting", "rounds": 9, "turn_timeout": 1.5},
        {"mode": "goal", "initiation_policy": "random-single", "policy_seed": 0, "until": ["check true"]},
        {"mode": "goal", "harness_mode": "mentions@1", "judge": {"model": "openai:m"}, "check_every": "1m"},
    ],
)
@pytest.mark.parametrize("exclude_none", [True, False])
def test_a_frozen_spec_reads_back_equal(fields, exclude_none):
    original = spec(**fields)
    assert parse_spec(original.model_dump(mode="json", exclude_none=exclude_none)) == original


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, Until(agreed=True)),
        ({"until": ["after 10m"]}, Until(agreed=True, after=600)),
        ({"until": []}, Until()),
        ({"until": ["said STOP"]}, Until(said="STOP")),
        ({"mode": "open", "members": []}, Until()),
        ({"mode": "goal"}, Until(said="DONE", after=3600)),
        (
            {"mode": "goal", "until": ["check a  b", "budget 4k"]},
            Until(False, "DONE", "a  b", 3600, budget=4000),
        ),
    ],
)
def test_each_mode_has_its_default_conditions(fields, expected):
    assert spec(**fields).conditions == expected


def test_a_vote_is_asked_for_only_in_swarms_or_on_request():
    assert spec().vote_rule is not None
    assert spec(mode="goal").vote_rule is None
    assert spec(mode="goal", until=["agreed"]).vote_rule is not None
    assert spec(mode="meeting", vote={}).vote_rule is not None


def test_a_meetings_default_caps_grow_but_given_ones_stand():
    assert spec(mode="meeting", rounds=300).caps.max_posts == 601
    assert spec(mode="meeting", rounds=300, limits={"max_posts": 7}).caps.max_posts == 7


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"round": 2}, "round", "did you mean 'rounds'"),
        ({"mode": "swam"}, "mode", "did you mean 'swarm'"),
        ({"vote": {"option": ["a"]}}, "vote.option", "did you mean 'options'"),
        ({"members": [{**ANN, "replys": []}]}, "members[0].replys", "did you mean 'replies'"),
        ({"members": [{"name": "a", "kind": "scrip"}]}, "members[0].kind", "did you mean 'script'"),
        ({"members": [ANN, ANN]}, "members[1].name", "is taken"),
        ({"members": []}, "members", "at least one"),
        ({"mode": "open"}, "members[0].kind", "make it external"),
        ({"until": ["agred"]}, "until", "did you mean 'agreed'"),
        ({"until": ["after 10"]}, "until", "a number and a unit"),
        ({"until": "agreed"}, "until", "square brackets"),
        ({"until": ["count 1", "count 2"]}, "until", "twice"),
        ({"until": ["check true"]}, "until", "use mode goal"),
        ({"rounds": True}, "rounds", "whole number"),
        ({"limits": {"max_posts": None}}, "limits.max_posts", "above zero"),
        ({"limits": {"max_posts": 0}}, "limits.max_posts", "above zero"),
        ({"limits": {"max_posts": "unlimited"}}, "limits.max_posts", "above zero"),
        ({"vote": {"options": ["Go", "go."]}}, "vote.options", "same vote"),
        ({"vote": {"options": ["Rust", "Go"], "gold": "Rusty"}}, "vote.gold", "not an option"),
        ({"vote": {"type": "number", "gold": "many"}}, "vote.gold", "number"),
        ({"policy_seed": 1}, "policy_seed", "use mode goal"),
        ({"mode": "goal", "rounds": 3}, "rounds", "no meaning in goal mode"),
        ({"mode": "goal", "policy_seed": 0}, "policy_seed", "no effect"),
        ({"mode": "goal", "initiation_policy": "random-single"}, "policy_seed", "needs one"),
        ({"mode": "goal", "initiation_policy": "random-single", "policy_seed": 2**32}, "policy_seed", "0 to"),
        ({"mode": "goal", "initiation_policy": "random-single", "policy_seed": -1}, "policy_seed", "0 to"),
        ({"mode": "goal", "termination_policy": "all-agents", "until": ["agreed"]}, "until", "quorum"),
        ({"mode": "goal", "harness_mode": "baseline@1", "routing": "broadcast"}, "routing", "fixes this"),
        ({"mode": "goal", "harness_mode": "single@1"}, "harness_mode", "exactly 1"),
        ({"mode": "goal", "harness_mode": "baseline"}, "harness_mode", "did you mean 'baseline@1'"),
        ({"mode": "goal", "check_every": "1m"}, "check_every", "no verifier"),
        ({"mode": "goal", "until": ["check true"], "judge": {"model": "openai:m"}}, "judge", "one verifier"),
    ],
)
def test_a_problem_names_its_field_and_the_fix(fields, field, words):
    assert words in problems(**fields)[field]


def test_the_default_policy_is_all_with_first():
    assert spec(mode="goal").policy == Policy("all", "first", "broadcast")
    assert spec(mode="goal", harness_mode="mentions@1").policy == Policy("all", "first", "mentions")


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("1h 30m", 5400), ("1.5 Min", 90), ("250ms", 0.25)]
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "0s", "-1s", "1,5m", "soon", "5 parsecs", "9999d"])
def test_unreadable_durations(text):
    with pytest.raises(ValueError, match=r"time"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["0", "1.000", "1,000", "1.0005k", "-4", "lots"])
def test_unreadable_counts(text):
    with pytest.raises(ValueError, match="positive whole number"):
        parse_count(text)


def test_harness_modes_have_distinct_digests():
    assert len({mode.digest for mode in HARNESS_MODES.values()}) == len(HARNESS_MODES)


FILE = """
mode = "goal"
goal = "Which version?"
workspace = "work"
[vote]
options = [3.1, 3.10]
gold = 3.10
[[members]]
name = "ann"
kind = "external"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "versions.toml"


def test_a_file_keeps_numbers_as_typed_and_paths_relative_to_itself(path):
    path.write_bytes(FILE.replace("\n", "\r\n").encode("utf-8-sig"))
    loaded = load_spec(path, {"routing": "mentions", "rounds": None})
    assert (loaded.vote.options, loaded.gold) == (["3.1", "3.10"], "3.10")
    assert (loaded.name, loaded.workspace, loaded.routing) == (
        "versions",
        str(path.parent / "work"),
        "mentions",
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (FILE.encode("utf-16"), "not UTF-8"),
        (b"goal = what", "line 1"),
        (b"goal = " + b"[" * 100_000, "too deeply"),
        (FILE.replace('"work"', '"wrok"').encode(), "workspace: .* is not a folder"),
    ],
    ids=["missing", "utf-16", "unquoted", "deep", "no workspace"],
)
def test_a_bad_file_is_named_with_the_cause(path, content, words):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SpecError, match=f"versions.toml: .*{words}"):
        load_spec(path)
