"""The demo's simulated swarms. In their spec files, `[defaults]` applies to every member."""

import time
from pathlib import Path

from django.db import transaction

from boards.models import Project
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.models import Run
from runs.spec.files import read_toml
from runs.spec.run import RunSpec, parse_spec
from runs.tasks import enqueue
from swarmboard.accounts.models import SignInLink


def demo_spec(name: str, **for_all: object) -> RunSpec:
    data = read_toml(Path(__file__).with_name("specs") / f"{name}.toml")
    shared = {"kind": "simulated", **data.pop("defaults"), **for_all}
    return parse_spec({**data, "members": [{**shared, **member} for member in data["members"]]})


def finished_swarm(name: str, project: Project) -> Run:
    run = create_run(demo_spec(name), project)
    drive(run)
    return run


@transaction.atomic
def start_live_swarm(project: Project) -> Run:
    run = create_run(demo_spec("live"), project)
    enqueue(run)
    return run


def play_encores(run: Run) -> None:
    """Until the sign-in link is used, keeps a swarm live and the link pointing at it."""
    while True:
        while not run.closed:
            time.sleep(1)
            run.refresh_from_db(fields=["status"])
        if not SignInLink.objects.live().exists():
            return
        run = start_live_swarm(run.project)
        SignInLink.objects.live().update(destination=run.get_absolute_url())
