from runs.experiments import actions
from runs.experiments.freezing import freeze
from tests.access.routes import ADMIN, RUNNER, SIGNED_IN, VIEWER, api, page
from tests.access.tables.starting import RUNNER_ANYWHERE
from tests.access.world import GOLD, RUN_NAME

SPEC = {
    "name": RUN_NAME,
    "tasks": [{"id": "t1", "goal": "Pick one.", "gold": GOLD}],
    "run": {"members": [{"name": "ann", "kind": "simulated"}]},
    "factors": {"peers": [True, False]},
}


def started(world):
    return {"experiment": actions.start(world.admin, freeze(SPEC), world.project).pk}


def stopped(world):
    experiment = actions.start(world.admin, freeze(SPEC), world.project)
    actions.stop(world.admin, experiment)
    return {"experiment": experiment.pk}


ROUTES = [
    page("GET /experiments/", SIGNED_IN, make=started),
    page("GET /experiments/new/", RUNNER_ANYWHERE),
    page("POST /experiments/new/", RUNNER_ANYWHERE),
    *(
        page(f"GET /experiments/{{experiment}}/{tab}", VIEWER, make=started)
        for tab in ("", "runs/", "design/", "audit/", "files/runs.csv")
    ),
    page("POST /experiments/{experiment}/stop/", RUNNER, make=started),
    page("POST /experiments/{experiment}/resume/", RUNNER, make=stopped),
    api("GET /experiments", SIGNED_IN, make=started),
    api("POST /experiments", RUNNER, body=SPEC),
    *(
        api(f"GET /experiments/{{experiment}}{part}", VIEWER, make=started)
        for part in ("", "/runs", "/audit", "/files/runs.csv")
    ),
    api("POST /experiments/{experiment}/stop", RUNNER, make=started),
    api("POST /experiments/{experiment}/resume", RUNNER, make=stopped),
    page("GET /experiments/{experiment}/withhold/", ADMIN, make=stopped),
    page("POST /experiments/{experiment}/withhold/", ADMIN, make=stopped, body={"reason": "A key"}),
    api("POST /experiments/{experiment}/withhold", ADMIN, make=stopped, body={"reason": "A key"}),
    api("POST /experiments/{experiment}/occurrences", ADMIN, make=stopped),
]
