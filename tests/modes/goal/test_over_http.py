"""Goal runs through the API: external members, and a command that uses its own token."""

import shlex
import sys

import pytest

from boards.models import Board
from boards.reading import all_posts
from runs.models import Run
from runs.spec.run import SpecError, parse_spec
from runs.tasks import enqueue
from tests.support.api import Api
from tests.support.goals import ARMS, audited, command, driven, events
from tests.support.processes import eventually
from tests.support.runs import external, new_run

pytestmark = pytest.mark.django_db(transaction=True)
SPEC = {"mode": "goal", "goal": "Finish.", "members": [*map(external, ("ann", "bob", "cy"))]}
POSTS_BY_ITSELF = """
import os, urllib.request as http
url = "{SWARMBOARD_URL}/api/v1/runs/{SWARMBOARD_RUN}/posts".format(**os.environ)
headers = {"Authorization": "Bearer " + os.environ["SWARMBOARD_TOKEN"], "Content-Type": "application/json"}
http.urlopen(http.Request(url, b'{"kind": "tell", "text": "Working."}', headers))
print("DONE")
"""


@pytest.mark.parametrize("arm", ARMS)
def test_external_members_start_and_finish_as_the_policy_says(arm, user):
    api = Api(user)
    made = api.post("/runs", {**SPEC, **ARMS[arm], "until": ["budget 1k"]}).json()
    run = Run.objects.get(pk=made["id"])

    def post(name, text):
        return Api(made["tokens"][name]).post(f"/runs/{run.id}/posts", {"kind": "tell", "text": text}).json()

    def status():
        return api.get(f"/runs/{run.id}/goal").json()

    others = "not started" if arm.startswith("random") else "awake"
    assert [member["state"] for member in status()["members"]] == ["awake", others, others]
    assert status()["budget"] == 1000
    assert post("bob", "Me first.")["ok"] == (others == "awake")
    with driven(run):
        assert post("ann", "DONE")["ok"]
        if arm.endswith("all-agents"):
            assert post("ann", "DONE")["code"] == "duplicate"
            assert post("bob", "DONE")["ok"]
            eventually(lambda: status()["completion_confirmed"] == 2)
            assert api.get(f"/runs/{run.id}").json()["status"] == "running"
            assert post("cy", "DONE")["ok"]
    assert (audited(run).end_reason, run.verified) == ("done", False)
    assert len(events(run, "completion_duplicate_ignored")) == arm.endswith("all-agents")


def test_a_command_posts_with_its_own_token_during_its_turn(server, user):
    run = new_run(command("ann", shlex.join([sys.executable, "-c", POSTS_BY_ITSELF])), mode="goal")
    enqueue(run)
    eventually(lambda: Run.objects.get(pk=run.pk).closed)
    assert audited(run).end_reason == "done"
    assert [post.text for post in all_posts(run.id)] == ["Working.", "DONE"]
    call = Api(user).get(f"/runs/{run.id}/posts/p1/evidence").json()["call"]
    assert call["finished"]["texts"]["reply"] == "DONE\n"


@pytest.mark.parametrize(
    "fields",
    [
        {"policy_seed": 0},
        {"initiation_policy": "random-single"},
        {"initiation_policy": "random-single", "policy_seed": 2**32},
        {"termination_policy": "all-agents", "until": ["agreed"]},
        {"harness_mode": "baseline@1", "routing": "broadcast"},
        {"harness_mode": "single@1"},
    ],
)
def test_the_api_rejects_a_policy_in_the_commands_words(fields, user):
    with pytest.raises(SpecError) as caught:
        parse_spec({**SPEC, **fields})
    response = Api(user).post("/runs", {**SPEC, **fields})
    assert (response.status_code, response.json()["error"]) == (400, str(caught.value))
    assert not Board.objects.exists()
