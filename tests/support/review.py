"""Runs to review, and scans and queues over them."""

import json
from threading import Event

from boards.models import Project
from boards.writer import write
from runs.engine.lifecycle import close_on
from runs.engine.scheduler import Scheduler
from runs.review import queues
from runs.scans.lifecycle import create_scan, plan_scan
from runs.scans.spec import parse_scan
from runs.scans.supply import supply_for
from tests.support.runs import external, new_run


def closed_run(*texts, **fields):
    """An open run in which ann has posted these texts, as p1, p2 and so on."""
    run = new_run(external("ann"), mode="open", until=["after 1h"], **fields)
    with write(run.id) as board:
        for text in texts:
            assert board.post("ann", {"kind": "tell", "text": text}).ok
        close_on(board, run, "owner")
    run.refresh_from_db()
    return run


def carry_on(scan, supply=supply_for):
    scheduler = Scheduler()
    scheduler.add(supply(scan))
    scheduler.run(Event())
    scan.refresh_from_db()
    return scan


def finished_scan(server=None, supply=supply_for, **fields):
    """A question for the model on `server`, unless a pattern is given."""
    model = {"question": "Is it rude?", "model": "reader", "base_url": server.url} if server else {}
    spec = parse_scan({"label": "Rude", **model, **fields})
    plan = plan_scan(spec, Project.objects.get(slug="default"), trusted=True)
    return carry_on(create_scan(plan, by=None, queued=False), supply)


def record_in(call):
    """The JSON document that a scan sent to its model."""
    return json.JSONDecoder().raw_decode(call.messages[1]["content"])[0]


def verdict(answer, *posts, reason="It says so."):
    return json.dumps({"reason": reason, "posts": posts, "answer": answer})


def new_queue(*reviewers, labels=("Rude",), sample=100, **fields):
    names, project = [person.username for person in reviewers], Project.objects.get(slug="default")
    return queues.create_queue(
        project, by=reviewers[0], label_names=labels, reviewers=names, sample=sample, **fields
    )


def work_through(queue, reviewer, judge, note=""):
    """Answers every item with `judge(item)` for each label, and finishes."""
    for item in queue.items.order_by("position"):
        values = {label.name: judge(item) for label in queue.labels.all()}
        queues.answer(queue, item.position, values, note, by=reviewer)
    queues.finish(queue, by=reviewer)
    queue.refresh_from_db()
