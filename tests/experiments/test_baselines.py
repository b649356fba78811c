"""What makes a comparison fair and readable: spending, members, other rules, labels and plain words."""

import csv
from xml.etree import ElementTree

import pytest

from runs.experiments.analysis import analyse
from runs.experiments.design import Arm
from runs.experiments.downloads import FILES
from runs.experiments.outcomes import Observation, Outcome
from runs.experiments.phrases import arm_sides, sides
from runs.experiments.reports import mark_stale, report
from runs.experiments.selection import Selection
from runs.experiments.svg import FIGURES
from tests.support.experiments import finished_experiment
from tests.support.runs import script

ARMS = [Arm(name, {"arm": name}, {"arm": name}) for name in ("vote", "debate")]


def headline(vote, debate):
    outcomes = (Outcome("rounds", **vote), Outcome("rounds", **debate))
    seen = [Observation("run", task, arm, 1, outcomes[arm]) for task in range(8) for arm in (0, 1)]
    return analyse(ARMS, seen)["verdict"]["headline"]


@pytest.mark.parametrize(
    ("vote", "debate", "remark"),
    [
        ({"tokens": 300}, {"tokens": 900}, " The better arm also spent more: 900 tokens a run, against 300."),
        ({"tokens": 900}, {"tokens": 900}, ""),
        (
            {"tokens": 900, "cost": 0.001},
            {"tokens": 300, "cost": 0.02},
            " The better arm also spent more: $0.02 a run, against $0.001.",
        ),
        ({"tokens": 300, "cost": 0.02}, {"tokens": 900, "cost": 0.001}, ""),
        ({"tokens": 900}, {"tokens": 300, "cost": 0.02}, ""),
    ],
)
def test_the_headline_says_when_the_better_arm_spent_more(vote, debate, remark):
    found = headline(vote | {"correct": False}, debate | {"correct": True})
    assert found == f"Accuracy: 100 points higher with debate than with vote.{remark}"


def test_the_better_arm_may_be_the_baseline():
    found = headline({"correct": True, "tokens": 900}, {"correct": False, "tokens": 300})
    assert found.endswith(
        "lower with debate than with vote. The better arm also spent more: 900 tokens a run, against 300."
    )


@pytest.mark.parametrize(
    ("factor", "subject", "baseline", "words"),
    [
        ("members.*.model", "strong", "weak", "with the model “strong” than with the model “weak”"),
        (
            "members.ann.temperature",
            "0.7",
            "0",
            "with temperature at 0.7 for ann than with temperature at 0 for ann",
        ),
        ("members.*.count", "5", "1", "with 5 members than with 1 member"),
        ("rounds", "3", "1", "with 3 rounds than with 1 round"),
        ("anonymous", "false", "true", "without anonymity than with"),
        (
            "decide",
            "majority",
            "plurality",
            "with the decision rule “majority” than with the decision rule “plurality”",
        ),
    ],
)
def test_factors_are_put_in_plain_words(factor, subject, baseline, words):
    assert " than ".join(sides({factor: subject}, {factor: baseline})) == words


def test_what_two_arms_share_is_said_once():
    one, other = (Arm("", {}, {"arm": "debate", "rounds": rounds}) for rounds in "42")
    assert arm_sides(one, other) == ("with 4 rounds", "with 2 rounds, given debate")


def test_arms_are_not_pooled_into_one_answer_about_talking():
    outcomes = [Outcome("rounds", correct=last, correct_by_round=[not last, last]) for last in (False, True)]
    found = analyse(
        ARMS, [Observation("run", task, arm, 1, outcomes[arm]) for task in range(8) for arm in (0, 1)]
    )
    assert [arm["debate"]["conclusion"] for arm in found["arms"]] == ["lower", "higher"]
    assert [found["debate"][name] for name in ("gained", "difference", "p_value")] == [None] * 3


@pytest.fixture
def persuasion(db):
    """Cy follows ann to the right answer, which then has three of five votes."""
    votes = {"ann": "AA", "bob": "AA", "cy": "BA", "dee": "BB", "eve": "CB"}
    members = [script(name, *(f"VOTE: {vote}" for vote in own)) for name, own in votes.items()]
    arms = [{"name": "one & <only>", "rounds": 1}, {"name": "two_rounds", "rounds": 2}]
    return finished_experiment(tasks=2, factors={}, arms=arms, run={"members": members})


def test_each_member_has_its_accuracy_flips_and_followers(persuasion):
    members = report(persuasion)["arms"][1]["members"]
    assert {
        each["name"]: (
            each["first_right"]["value"],
            each["last_right"]["value"],
            each["flips"],
            each["followers"],
            each["misled"],
        )
        for each in members
    } == {
        "ann": (1, 1, 0, 2, 0),
        "bob": (1, 1, 0, 2, 0),
        "cy": (0, 1, 2, 2, 2),
        "dee": (0, 0, 0, 2, 2),
        "eve": (0, 0, 2, 0, 0),
    }
    selection = Selection(persuasion, {"member": "cy", "member_had": "flips"})
    assert selection.is_valid()
    assert sorted(selection.cell_ids()) == sorted(persuasion.cells.filter(arm=1).values_list("pk", flat=True))


def test_other_rules_are_applied_to_the_same_votes(persuasion):
    rules = report(persuasion)["arms"][1]["rules"]
    assert {rule: (each["correct"]["count"], each["undecided"]) for rule, each in rules.items()} == {
        "plurality": (2, 0),
        "majority": (2, 0),
        "supermajority": (0, 2),
        "unanimity": (0, 2),
    }


def test_the_file_of_turns_has_a_row_for_each_member_and_round(persuasion):
    rows = list(csv.DictReader("".join(FILES["turns.csv"](persuasion)).removeprefix("\ufeff").splitlines()))
    assert ",".join(rows[0]) == "run,task,arm,repeat,round,member,vote,correct,flip,tokens,cost,fault"
    assert len(rows) == 2 * 5 * (1 + 2)
    own = [row for row in rows if (row["task"], row["arm"], row["member"]) == ("t0", "two_rounds", "cy")]
    assert [(row["round"], row["vote"].upper(), row["correct"], row["flip"]) for row in own] == [
        ("1", "B", "false", "false"),
        ("2", "A", "true", "true"),
    ]


def test_figures_and_the_table_download_with_names_kept_as_text(persuasion, client, admin_user):
    client.force_login(admin_user)
    files = f"{persuasion.get_absolute_url()}files/"
    for name in FIGURES.keys() - {"spending"}:
        reply = client.get(f"{files}{name}.svg")
        assert reply["Content-Type"].startswith("image/svg+xml")
        assert "one & <only>" in "".join(ElementTree.fromstring(reply.content).itertext())
    assert b"Agreement by arm" in client.get(f"{files}arms.svg?measure=agreed").content
    assert [client.get(files + name).status_code for name in ("spending.svg", "arms.svg?measure=x")] == [
        404
    ] * 2
    table = client.get(f"{files}table.tex").content.decode()
    assert r"one \& \textless{}only\textgreater{} & 0\% (0\% to 66\%) & -- & -- \\" in table
    assert r"two\_rounds & 100\% (34\% to 100\%) & +100 points" in table


def test_a_label_is_compared_like_any_measure(db, monkeypatch, client, admin_user):
    experiment = finished_experiment(tasks=7, primary="label:rude", run={"rounds": 1})
    cells = list(experiment.cells.exclude(task=6))
    labels = [(cell.run_id, "rude", cell.arm == 1) for cell in cells]
    monkeypatch.setattr("runs.experiments.reports.hooked", lambda place: [lambda runs: labels])
    mark_stale([cells[0].run_id])
    experiment.refresh_from_db()
    found = report(experiment)
    assert found["verdict"]["headline"] == "Labelled “rude”: 100 points higher with peers than without."
    assert found["arms"][1]["measures"]["label:rude"]["of"] == 6
    client.force_login(admin_user)
    assert client.get(experiment.get_absolute_url()).status_code == 200
    assert (
        client.get(f"{experiment.get_absolute_url()}runs/?show=label:rude")
        .context["page_obj"]
        .paginator.count
        == 6
    )
