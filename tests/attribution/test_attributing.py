"""Attribution from end to end, with members that vary by chance behind a real HTTP server."""

import pytest

from benchmarks.persuasion import ARGUMENT, reply_to
from boards.reading import all_posts
from runs.attribution.planning import propose
from runs.attribution.sampling import create_attribution
from runs.experiments import lifecycle
from runs.experiments.audit import audit
from runs.experiments.forms import read_budget
from runs.experiments.reports import report
from runs.export.checking import verify_export
from runs.export.exporting import export
from runs.models import Run
from runs.spec.errors import SpecError
from tests.support.experiments import finished_experiment, simulated, worked
from tests.support.model_server import LONG_OUTAGE, ModelServer
from tests.support.processes import swarmboard, swarmboard_json
from tests.support.runs import external, finished_run, new_run, script

pytestmark = pytest.mark.usefixtures("project")
VOTE = {"type": "number", "read": "last-line"}


@pytest.fixture
def models():
    with ModelServer(lambda call: reply_to(call.body)) as server:
        yield server


def debate(models, *parts, **fields):
    members = [
        models.member(name, model=part, seed=n)
        for n, (name, part) in enumerate(zip("abcd", parts, strict=False))
    ]
    run = finished_run(*members, **{"until": [], "vote": VOTE, **fields})
    assert run.answer == "42"
    models.calls.clear()
    return run


def attributed(subject, **options):
    experiment = worked(
        create_attribution(propose(subject, **{"samples": 10, "trusted": True, "seed": 1, **options}))
    )
    assert experiment.status == "finished", experiment.error
    return experiment, report(experiment)


def decisive(rows, key):
    return [row[key] for row in rows if row["decisive"]]


@pytest.mark.parametrize("design", [{}, {"mode": "meeting"}, {"order": "in-turn", "anonymous": True}])
def test_it_names_the_planted_persuader_and_post_and_not_the_first_to_hold_the_answer(models, design):
    source = debate(models, "decoy", "follower", "persuader-2", "follower", **design)
    planted = next(post for post in all_posts(source.id) if ARGUMENT in post.text)
    bound = propose(source, samples=10, posts=True, trusted=True).at_most

    experiment, found = attributed(source, posts=True)

    assert (decisive(found["members"], "member"), decisive(found["posts"], "post")) == (["c"], [planted.id])
    assert found["sentence"].startswith(f"Without c's {planted.id}, the group answers 42 in ")
    assert len(models.calls) <= bound.calls
    assert experiment.size <= bound.replays
    assert audit(experiment).findings == []


def test_samples_keep_the_blind_round_and_share_no_later_turn_and_no_seed(models):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)

    experiment, _ = attributed(source, samples=3)

    seeds = [call.body["seed"] for call in models.calls]
    assert len(seeds) == len(set(seeds)) == 3 * experiment.size
    assert all(len(call.messages) > 2 for call in models.calls)


def test_two_persuaders_back_each_other_up(models):
    source = debate(models, "persuader-1", "follower", "persuader-1", "follower", rounds=2)
    _, found = attributed(source, samples=14)
    assert decisive(found["members"], "member") == []
    assert found["sentence"].startswith("a and c back each other up.")


def test_a_budget_stops_it_and_a_resume_ends_with_the_same_findings(models):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)
    _, expected = attributed(source)

    proposal = propose(source, samples=10, trusted=True, seed=1)
    experiment = worked(create_attribution(proposal, budget=read_budget("3k")))
    assert (experiment.stop_reason, report(experiment)["members"]) == ("budget", [])
    lifecycle.resume(experiment, read_budget("1m"))

    assert report(worked(experiment))["members"] == expected["members"]


def test_a_replay_that_a_service_spoiled_is_done_again_and_never_counted(models):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)
    _, expected = attributed(source)
    models.calls.clear()
    models.answer = lambda call: LONG_OUTAGE if call is models.calls[0] else reply_to(call.body)

    _, found = attributed(source)

    assert found["members"] == expected["members"]
    assert any(note.startswith("Spoiled by a service") for note in found["notes"])


def test_over_an_experiment_it_gives_each_members_effect_on_accuracy_by_task(models, tmp_path):
    tasks = [{"id": f"t{n}", "goal": f"Question {n}", "gold": "41"} for n in range(8)]
    parts = {"a": "follower", "b": "persuader-1", "c": "follower"}
    members = [models.member(name, model=part, seed=1) for name, part in parts.items()]
    run = {"members": members, "vote": VOTE, "until": [], "rounds": 2}
    source = finished_experiment(tasks=tasks, run=run, folder=tmp_path)

    _, found = attributed(source, samples=2)

    # The arm in which nobody reads anybody is left out.
    assert {(row["arm"], row["tasks"]) for row in found["members"]} == {(source.design.arms[1].name, 8)}
    assert decisive(found["members"], "member") == ["b"]
    assert found["sentence"].startswith("Without b's posts, accuracy is ")
    assert found["members"][1]["effect"] > 0.7
    with pytest.raises(SpecError, match="No finished run"):
        propose(source, filter={"end": "budget"})
    with pytest.raises(SpecError, match="'shw' is not known"):
        propose(source, filter={"shw": "wrong"})


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: new_run(script("a", "VOTE: 1")), "has not ended"),
        (lambda: finished_run(script("a", "VOTE: 1"), script("b", "VOTE: 1")), "Nobody read anybody"),
        (lambda: finished_run(script("a", "VOTE: 1"), script("b", "VOTE: 2")), "no answer"),
        (lambda: finished_run(script("a", "VOTE: 1"), external("b"), turn_timeout="5ms"), "from outside"),
    ],
)
def test_a_run_that_replays_cannot_explain_is_refused_in_words(make, why):
    with pytest.raises(SpecError, match=why):
        propose(make(), trusted=True)


def test_from_the_web_it_may_call_only_the_operators_models(models, signed_in):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)
    page = signed_in.post(f"/runs/{source.id}/why/", {"samples": 2, "start": "24"})
    assert "the operator has not defined this model" in page.text
    assert (models.calls, Run.objects.count()) == ([], 1)


def test_the_pages_show_the_finding_and_keep_the_replays_out_of_the_lists(models, signed_in):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)
    experiment, found = attributed(source, posts=True)
    url = source.get_absolute_url()

    assert "the group answers 42 in" in signed_in.get(f"{url}why/").text
    assert signed_in.get(url).text.count(">Decisive</a>") == 1
    assert signed_in.get(f"{url}graph/").text.count('<circle class="decisive"') == 2
    assert [run.id for run, *_ in signed_in.get("/").context["runs"]] == [source.id]
    assert experiment.id not in signed_in.get("/experiments/").text
    assert found["runs"][0] not in signed_in.get("/search/?q=remainder").text + signed_in.get(url).text
    behind_a_figure = signed_in.get(f"{experiment.get_absolute_url()}runs/?arm=0&arm=3")
    assert behind_a_figure.context["page_obj"].paginator.count == 20
    for path in ("", "design/", "audit/", "files/contrasts.csv", "files/turns.csv"):
        assert signed_in.get(experiment.get_absolute_url() + path).status_code == 200


def test_its_export_verifies_and_gives_the_same_findings_on_another_server(models, tmp_path):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)
    experiment, found = attributed(source, samples=6)

    head = export(experiment, tmp_path / "out")

    assert verify_export(tmp_path / "out", head.hash).ok
    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
    swarmboard_json("import", tmp_path / "out", env=elsewhere)
    assert swarmboard_json("report", experiment.id, env=elsewhere)["members"] == found["members"]
    assert swarmboard_json("list", env=elsewhere) in ([], {"runs": []})


def test_the_command_shows_the_cost_first_and_prints_the_named_fields(transactional_db, models):
    source = debate(models, "follower", "follower", "persuader-1", rounds=2)

    dry = swarmboard("attribute", source.id, "--dry-run", "--samples", 8)
    assert dry.stdout.startswith("32 replays, with up to 96 calls: about 10,560 tokens.")
    assert models.calls == []
    found = swarmboard_json("attribute", source.id, "--samples", 8)

    assert {"member", "effect", "low", "high", "p_holm", "decisive"} <= found["members"][0].keys()
    assert found["baseline"]["of"] == 8


def test_in_a_browser_it_is_started_once_and_the_finding_arrives(page):
    members = [simulated("ann", belief="5", pull=0), *(simulated(name, belief="4", pull=0) for name in "bc")]
    source = finished_run(*members, rounds=2)
    page.goto(f"/runs/{source.id}/why/")

    page.get_by_label("Samples").fill("2")
    page.get_by_text("8 replays to begin with").wait_for()
    page.get_by_role("button", name="Start the replays").dblclick()

    page.get_by_text("the answer 4 comes out in 2 of 2 reruns").wait_for()
    assert page.get_by_text("Earlier attributions").count() == 0
