from runs.engine.lifecycle import external_tokens
from tests.access.routes import RUNNER, VIEWER, api, page
from tests.support.runs import new_run

RUNNER_ANYWHERE = RUNNER | {"stranger"}
FORM = {"project": "default", "mode": "open", "members-TOTAL_FORMS": 0, "members-INITIAL_FORMS": 0}
ANN = {"member": "ann"}


def seated(world):
    external_tokens(world.run)
    return {}


def without_roster(world):
    return {"rosterless": new_run(mode="open", project=world.project).id}


ROUTES = [
    # To a stranger these say that the project is not a choice: see test_new_run.py.
    page("GET /runs/new/", RUNNER_ANYWHERE),
    page("POST /runs/new/", RUNNER_ANYWHERE, body=FORM),
    page("GET /runs/new/spec/", RUNNER_ANYWHERE),
    page("POST /runs/new/spec/", RUNNER_ANYWHERE, body={"project": "default", "spec": 'mode = "open"'}),
    page("GET /runs/{done}/copy/", RUNNER),
    page("POST /runs/{done}/copy/", RUNNER, body=FORM),
    page("POST /runs/{run}/close/", RUNNER),
    page("GET /runs/{run}/intervene/", RUNNER),
    page("POST /runs/{run}/intervene/", RUNNER, body={"kind": "tell", "text": "Hello"}),
    page("GET /runs/{run}/seats/", RUNNER),
    page("POST /runs/{rosterless}/seats/", RUNNER, make=without_roster, body={"name": "zed"}),
    page("POST /runs/{run}/seats/replace/", RUNNER, make=seated, body=ANN),
    page("POST /runs/{run}/seats/revoke/", RUNNER, make=seated, body=ANN),
    api("GET /operator", RUNNER_ANYWHERE),
    api("GET /runs/{run}/keys", VIEWER),
    api("GET /runs/{run}/tokens", RUNNER),
    api("POST /runs/{run}/tokens", RUNNER, make=seated, body=ANN),
    api("DELETE /runs/{run}/tokens/ann", RUNNER, make=seated),
]
