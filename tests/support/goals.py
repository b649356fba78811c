from contextlib import contextmanager
from threading import Event, Thread

from django.db import connection

from boards.reading import records
from boards.writer import write
from runs.engine.driving import drive
from runs.engine.posting import Poster
from runs.models import Run
from runs.modes.goal.audit import policy_violations
from runs.modes.goal.episode import policy_events
from tests.support.runs import finished_run

ARMS = {
    f"{initiation}+{termination}": {
        "initiation_policy": initiation,
        "termination_policy": termination,
        **({"policy_seed": 2} if initiation == "random-single" else {}),
    }
    for initiation in ("all", "random-single")
    for termination in ("first", "all-agents")
}
"""Seed 2 starts the first of three members."""
FAILS_ONCE = "check test -e tried || { touch tried; echo 'two tests fail'; exit 1; }"


def command(name, line):
    return {"name": name, "kind": "command", "command": line}


def goal_run(*members, **fields):
    return audited(finished_run(*members, mode="goal", **fields))


def audited(run):
    run.refresh_from_db()
    assert run.closed
    assert policy_violations(records(run.id)) == []
    return run


def events(run, *types):
    return [event for event in policy_events(records(run.id)) if not types or event["type"] in types]


def entries(run, type):
    return [record for record in records(run.id) if record.type == type]


def say(run, author, text, **fields):
    with write(run.id) as board:
        return Poster(run, board, author).post({"kind": "tell", "text": text, **fields})


@contextmanager
def driven(run):
    """Drives the run on another thread, and waits at the end for it to close."""
    stop = Event()

    def work():
        try:
            drive(Run.objects.get(pk=run.pk), stop=stop)
        finally:
            connection.close()

    thread = Thread(target=work)
    thread.start()
    try:
        yield
        thread.join(60)
    finally:
        stop.set()
        thread.join()
