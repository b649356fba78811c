"""An experiment is seen by those who can see its project's runs."""

from django.db.models import QuerySet
from django.http import Http404

from boards.models import Role
from boards.text import storable
from runs.access import Person, projects_for, require
from runs.experiments.models import Experiment


def experiments_for(user: Person) -> QuerySet[Experiment]:
    visible = Experiment.objects.filter(project__in=projects_for(user))
    return visible.select_related("project").defer("design_text", "figures_text", "withheld_design")


def experiment_for(user: Person, experiment_id: str, role: Role = Role.VIEWER) -> Experiment:
    experiment = experiments_for(user).defer(None).filter(pk=storable(experiment_id)).first()
    if experiment is None:
        raise Http404("There is no such experiment.")
    if role != Role.VIEWER:
        require(user, experiment.project, role)
    return experiment


def narrowed(
    listed: QuerySet[Experiment], q: str = "", project: str = "", status: str = ""
) -> QuerySet[Experiment]:
    wanted = {"name__icontains": q, "project__slug": project, "status": status}
    if not (q or project):
        listed = listed.filter(project__archived_at=None)
    # An attribution is found from the run or the experiment that it explains.
    return listed.filter(subject="", **{lookup: storable(value) for lookup, value in wanted.items() if value})
