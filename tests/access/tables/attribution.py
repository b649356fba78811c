from runs.experiments import actions
from runs.experiments.freezing import freeze
from tests.access.routes import RUNNER, VIEWER, api, page
from tests.access.tables.experiments import SPEC, started
from tests.support.experiments import simulated, worked
from tests.support.runs import finished_run, script

DRY_RUN = {"dry_run": True}


def debated(world):
    members = script("ann", "VOTE: Go", "VOTE: Go\nStill."), script("bob", "VOTE: C", "VOTE: Go")
    return {"debated": finished_run(*members, project=world.project).id}


def finished(world):
    run = {"members": [simulated("ann"), simulated("bob")], "until": [], "rounds": 2}
    return {"experiment": worked(actions.start(world.admin, freeze({**SPEC, "run": run}), world.project)).pk}


ROUTES = [
    page("GET /runs/{done}/why/", VIEWER),
    page("POST /runs/{debated}/why/", RUNNER, make=debated),
    page("GET /experiments/{experiment}/attribute/", VIEWER, make=started),
    page("POST /experiments/{experiment}/attribute/", RUNNER, make=started),
    api("GET /runs/{done}/attributions", VIEWER),
    api("POST /runs/{debated}/attributions", RUNNER, body={"samples": 1}, make=debated),
    api("GET /experiments/{experiment}/attributions", VIEWER, make=started),
    api("POST /experiments/{experiment}/attributions", RUNNER, body=DRY_RUN, make=finished),
]
