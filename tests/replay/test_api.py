import pytest

from boards.models import Project
from runs.engine.driving import drive
from runs.models import Run
from runs.replay.imported import link_imported
from runs.replay.models import Replay
from tests.replay.support import abc, figures, quoter, replayed
from tests.support.api import Api
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db
SWAP = {"swaps": {"b": {"tag": "X"}}}


def test_count_start_and_compare(user):
    api, source = Api(user), abc()
    counted = api.post(f"/runs/{source.id}/replay", {**SWAP, "dry_run": True}).json()
    assert (counted["at_most"], Run.objects.count()) == ({"turns": 4, "calls": 0, "calls_with_retries": 0}, 1)
    started = api.post(f"/runs/{source.id}/replay", SWAP).json()
    assert (started["status"], started["replay"]["source"]) == ("queued", source.id)
    drive(Run.objects.get(pk=started["id"]))
    shown = api.get(f"/runs/{started['id']}").json()["replay"]
    assert (shown["reused"], shown["ran"], shown["unaffected"]) == (2, 4, ["p1", "p2", "p4"])
    assert [run["id"] for run in api.get(f"/runs/{source.id}/replays").json()["results"]] == [started["id"]]
    page = api.get(f"/runs/{started['id']}/comparison?cursor=2&limit=1").json()
    (pair,) = page["pairs"]
    assert (pair["verdict"], pair["source"]["text"][:3], pair["replay"]["text"][:3]) == (
        "different",
        "[B]",
        "[X]",
    )
    assert (page["cursor"], page["waiting"]) == (3, 4)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"swap": {"b": {"tag": "X"}}}, "swap: unknown field"),
        ({"swaps": {"z": {"tag": "X"}}}, "no member 'z'; it has a, b, c"),
        ({"swaps": {"b": {"tags": "X"}}}, "b.tags: unknown field; did you mean 'tag'?"),
        ({"swaps": {"b": {"name": "d"}}}, "b.name: cannot be swapped"),
        ({"swaps": {"b": {"kind": ["model"]}}}, "b.kind"),
        ({"swaps": {"b": {"model": 3}}}, "b.model: must be text"),
        ({"swaps": {"b": "X"}}, "swaps.b"),
        ({"from_round": 3}, "give 1 to 2"),
        ({"from_round": 0}, "give 1 to 2"),
        ([], "Expected a dictionary"),
    ],
)
def test_bad_requests_name_the_cause_and_start_nothing(user, body, complaint):
    response = Api(user).post(f"/runs/{abc().id}/replay", body)
    assert (response.status_code, Run.objects.count()) == (400, 1)
    assert complaint in response.json()["error"]


def test_only_finished_meetings_and_swarms_can_be_replayed(user):
    for run in (new_run(quoter("a")), finished_run(script("a", "DONE"), mode="goal")):
        response = Api(user).post(f"/runs/{run.id}/replay", {})
        assert (response.status_code, response.json()["code"]) == (409, "not_replayable")


def test_starting_needs_a_runner_and_reading_a_viewer(make_user):
    replay = replayed(abc())
    viewer, outsider = Api(make_user("vi", "reviewer")), Api(make_user("out", None))
    assert [api.post(f"/runs/{replay.id}/replay", {}).status_code for api in (viewer, outsider)] == [403, 404]
    for path in ("replays", "comparison", "graph", "posts/p1/cone"):
        assert [api.get(f"/runs/{replay.id}/{path}").status_code for api in (viewer, outsider)] == [200, 404]


def test_graph_and_cone_include_what_was_only_read(user):
    api, run = Api(user), finished_run(script("a", "VOTE: x"), script("b", "VOTE: y", "VOTE: z"), rounds=2)
    last = api.get(f"/runs/{run.id}/graph").json()["posts"][-1]
    assert last == {"id": "p3", "from": "b", "round": 2, "parents": [], "sources": [[1, 2]]}
    cone = api.get(f"/runs/{run.id}/posts/p3/cone").json()
    assert cone == {"id": "p3", "cone": ["a", "b"], "ancestors": ["p1", "p2"]}
    assert {api.get(f"/runs/{run.id}/posts/{id}/cone").status_code for id in ("p0", "p4", "x")} == {404}


def test_an_imported_replay_is_linked_to_its_source_only_within_one_project():
    source = abc()
    replay = replayed(source, {"b": {"tag": "X"}})
    shown = figures(replay)
    Replay.objects.all().delete()
    Run.objects.update(imported=True)
    Run.objects.filter(pk=source.pk).update(project=Project.objects.create(slug="other", name="Other"))
    link_imported(replay.project)
    assert not Replay.objects.exists()
    Run.objects.update(project=replay.project)
    link_imported(replay.project)
    assert figures(replay) == shown
