"""What attribution adds to a run's other pages: the Why tab, and marks on the posts that decided it."""

import orjson
from django.db.models import Q, QuerySet

from boards.posts import post_number
from runs.access import is_shared
from runs.experiments.models import Experiment
from runs.kit.notes import Notes
from runs.models import Run


def attributions_of(subject: Run | Experiment) -> QuerySet[Experiment]:
    """The newest first."""
    return Experiment.objects.filter(subject=subject.id, project=subject.project_id)


def why_tab(run: Run) -> dict[str, str]:
    return {"why": "why/"} if run.declared.replayable and not run.is_sample else {}


def decisive_posts(run: Run, which: Q) -> dict[int, Notes]:
    """Marks the posts that the newest finished attribution with any posts found decisive."""
    if is_shared(run) or not (run.closed and run.declared.replayable):
        return {}
    finished = attributions_of(run).filter(status=Experiment.Status.FINISHED).exclude(figures_text="")
    for stored in finished.values_list("figures_text", flat=True):
        if posts := orjson.loads(stored)["posts"]:
            return {post_number(row["post"]) or 0: Notes(decisive=True) for row in posts if row["decisive"]}
    return {}
