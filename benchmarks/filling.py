"""Fills an archive through the one writer. It runs inside `swarmboard shell`."""

from django.db import transaction

from benchmarks.harness import ROOM
from benchmarks.load import text
from boards.models import Project
from runs.engine.lifecycle import close_on, creating_run
from runs.models import Run
from runs.spec.run import parse_spec

NAMES = [f"m{number}" for number in range(10)]
POSTS_PER_RUN = 100
RUNS_PER_COMMIT = 50


def fill(runs: int, posts: int = POSTS_PER_RUN) -> list[str]:
    """Adds closed runs, of 100 posts each by default."""
    first = Run.objects.count()
    ids = []
    for start in range(first, first + runs, RUNS_PER_COMMIT):
        with transaction.atomic():
            for number in range(start, min(start + RUNS_PER_COMMIT, first + runs)):
                ids.append(add_run(posts, number))
    return ids


def add_run(posts: int, number: int = 0, *, close: bool = True) -> str:
    """Every fifth post is a vote, and every third a reply."""
    members = [{"name": name, "kind": "external"} for name in NAMES]
    fields = {"name": f"Run {number}", "mode": "open", "goal": text(number), "until": ["after 1h"]}
    spec = parse_spec({**fields, "limits": ROOM, "members": members})
    with creating_run(spec, Project.objects.get(slug="default")) as (run, board):
        for index in range(posts):
            words = text(number * POSTS_PER_RUN + index)
            draft = {"kind": "tell", "text": words}
            if index % 5 == 4:
                draft = {"kind": "result", "text": f"VOTE: {'abc'[index * index % 7 % 3]}\n{words}"}
            if index % 3 == 2:
                draft["re"] = f"p{max(1, index - 2)}"
            outcome = board.post(NAMES[index * 7 // 5 % len(NAMES)], draft)
            assert outcome.ok, outcome
        if close:
            close_on(board, run, "owner")
    return run.id
