from django.contrib.auth.models import User

from boards.models import Project
from runs.record.results import vote_history
from runs.review.comments import add_comment
from runs.review.labels import put_label
from runs.review.mast import add_mast


def add_to_demo(project: Project, user: User) -> None:
    """Marks the last flip of a run that agreed on a wrong answer. Call it once the runs are in."""
    add_mast(project)
    run = project.runs.filter(converged=True, correct=False, simulated=True).latest("created_at")
    flip = [ballot for ballot in vote_history(run) if ballot.flip][-1]
    put_label(run, "No or incomplete verification", by=user, post=flip.post)
    example = (
        f"An example comment. **{flip.member}** is the last to give in here. "
        "*What it had read* shows the posts that it had been handed."
    )
    add_comment(run, example, by=user, post=flip.post)
