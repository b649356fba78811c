from runs.review import labels, queues
from runs.scans.lifecycle import create_scan, plan_scan
from runs.scans.spec import parse_scan
from tests.access.routes import ADMIN, REVIEWER, SIGNED_IN, VIEWER, api, page
from tests.support.review import new_queue

IN_THE_QUEUE = frozenset({"reviewer"})
SCAN = {"label": "Odd", "pattern": "Go", "scope": "run"}
SETTLEMENT = {"label": "Odd", "value": "yes"}


def label(world):
    labels.add_labels(world.project, "Ours", [labels.NewLabel("Odd")])
    return {}


def queue(world):
    label(world)
    return {"id": new_queue(world.people["reviewer"], labels=["Odd"]).pk}


def finished_queue(world):
    made = queue(world)
    queues.finish(queues.queue_for(world.people["reviewer"], made["id"]), by=world.people["reviewer"])
    return made


def scan(world):
    plan = plan_scan(parse_scan(SCAN), world.project, trusted=False)
    return {"id": create_scan(plan, by=None, queued=True).pk}


ROUTES = [
    page("GET /projects/{project}/labels.csv", VIEWER),
    api("GET /projects/{project}/labels.csv", VIEWER),
    page("GET /queues/", SIGNED_IN, make=queue),
    page("GET /projects/{project}/queues/new/", REVIEWER),
    page(
        "POST /projects/{project}/queues/new/",
        REVIEWER,
        make=label,
        body={"labels": "Odd", "reviewers": "reviewer", "sample": 1, "scope": "run"},
    ),
    page("GET /queues/{id}/", VIEWER, make=finished_queue),
    page("GET /queues/{id}/items/1/", IN_THE_QUEUE, make=queue),
    page("POST /queues/{id}/items/1/", IN_THE_QUEUE, make=queue),
    page("POST /queues/{id}/finish/", IN_THE_QUEUE, make=queue),
    page("POST /queues/{id}/close/", IN_THE_QUEUE | ADMIN, make=finished_queue),
    page("POST /queues/{id}/items/1/settle/", REVIEWER, make=finished_queue, body=SETTLEMENT),
    api("GET /projects/{project}/queues", VIEWER, make=queue),
    api(
        "POST /projects/{project}/queues",
        REVIEWER,
        make=label,
        body={"labels": ["Odd"], "reviewers": ["reviewer"], "sample": 1},
    ),
    api("GET /queues/{id}", VIEWER, make=queue),
    api("GET /queues/{id}/items/1", IN_THE_QUEUE, make=queue),
    api("PUT /queues/{id}/items/1", IN_THE_QUEUE, make=queue, body={"values": {"Odd": True}}),
    api("POST /queues/{id}/finish", IN_THE_QUEUE, make=queue),
    api("POST /queues/{id}/close", IN_THE_QUEUE | ADMIN, make=finished_queue),
    api("POST /queues/{id}/items/1/settle", REVIEWER, make=finished_queue, body=SETTLEMENT),
    page("GET /scans/", SIGNED_IN, make=scan),
    page("GET /projects/{project}/scans/new/", REVIEWER),
    page("POST /projects/{project}/scans/new/", REVIEWER, body=SCAN),
    page("GET /scans/{id}/", VIEWER, make=scan),
    page("GET /scans/{id}/results.csv", VIEWER, make=scan),
    page("POST /scans/{id}/stop/", REVIEWER, make=scan),
    page("POST /scans/{id}/resume/", REVIEWER, make=scan),
    api("GET /scans", SIGNED_IN, make=scan),
    api("POST /scans?project={project}", REVIEWER, body=SCAN),
    api("GET /scans/{id}", VIEWER, make=scan),
    api("GET /scans/{id}/results", VIEWER, make=scan),
    api("GET /scans/{id}/results.csv", VIEWER, make=scan),
    api("POST /scans/{id}/stop", REVIEWER, make=scan),
    api("POST /scans/{id}/resume", REVIEWER, make=scan),
]
