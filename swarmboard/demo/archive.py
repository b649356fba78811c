"""The demo's finished runs. Each is really run, or imported, as the demo starts."""

from django.contrib.auth.models import User

from boards.models import Project
from runs.attribution import demo as attribution
from runs.experiments import demo as experiments
from runs.goals import demo as goals
from runs.importers import demo as imports
from runs.replay import demo as replay
from runs.review import demo as review
from runs.scans import demo as scans
from runs.traces import demo as traces
from swarmboard.demo.swarms import finished_swarm


def fill_archive(project: Project, user: User) -> None:
    """The archive lists the newest first, so the plainest stories come last."""
    experiments.add_to_demo(project)
    imports.add_to_demo(project)
    traces.add_to_demo(project)
    goals.add_to_demo(project)
    attribution.add_to_demo(project)
    finished_swarm("disagrees", project)
    replay.add_to_demo(project, finished_swarm("wrong", project))
    review.add_to_demo(project, user)
    finished_swarm("agrees", project)
    scans.add_to_demo(project)
