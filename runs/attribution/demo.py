"""The demo's attribution: a sure lead carries four simulated members away from the right answer."""

from threading import Event

from boards.models import Project
from runs.attribution.planning import propose
from runs.attribution.sampling import create_attribution
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.experiments.workers import work
from runs.spec.run import parse_spec

_LEAD = {
    "name": "lead",
    "kind": "simulated",
    "belief": "24",
    "pull": 0,
    "arguments": {"24": ["Half the lake takes half the time."]},
}
_DOUBTER = {
    "kind": "simulated",
    "belief": "47",
    "pull": 1,
    "arguments": {"47": ["It doubles each day, so it was half full the day before."]},
}
_SPEC = {
    "name": "The lily pads: who decided it?",
    "goal": "A patch of lily pads doubles each day, and covers a lake on day 48. When did it cover half?",
    "topology": "star",
    "rounds": 2,
    "vote": {"type": "number", "gold": "47"},
    "members": [_LEAD, *({"name": name, **_DOUBTER} for name in ("ann", "bob", "cy", "dee"))],
}


def add_to_demo(project: Project) -> None:
    run = create_run(parse_spec(_SPEC), project)
    drive(run)
    work(create_attribution(propose(run, samples=10, posts=True, seed=1)), Event())
