from datetime import timedelta

from django.utils import timezone

from boards.models import Project
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.models import Run
from runs.spec.run import parse_spec


def script(name, *replies):
    return {"name": name, "kind": "script", "replies": list(replies)}


def external(name):
    return {"name": name, "kind": "external"}


def new_run(*members, project=None, by=None, **fields):
    """A stored run that nothing drives yet."""
    spec = parse_spec({"name": "Test", "goal": "Pick a language.", "members": list(members), **fields})
    project = project or Project.objects.get_or_create(slug="default", defaults={"name": "Default"})[0]
    return create_run(spec, project, by=by, trusted=True)


def finished_run(*members, **fields):
    run = new_run(*members, **fields)
    assert drive(run)
    run.refresh_from_db()
    return run


def let_the_lease_lapse(run):
    past = timezone.now() - timedelta(seconds=1)
    Run.objects.filter(pk=run.pk).update(lease_until=past)
