from tests.access.routes import VIEWER, api, page
from tests.access.world import GOLD, PERSONA, RUN_NAME
from tests.support.runs import finished_run, script


def turn(world):
    return {"seq": world.done.board.entries.filter(type="turn", member="bob").first().seq}


def goal_run(world):
    """Its verifier's command line is hidden from a share link, as gold is."""
    member = {**script("ann", "DONE"), "persona": PERSONA}
    return {"goal": finished_run(member, mode="goal", name=RUN_NAME, until=[f"check true {GOLD}"]).id}


ROUTES = [
    page("GET /runs/{done}/changes/", VIEWER),
    page("GET /runs/{done}/evidence/", VIEWER),
    page("POST /runs/{done}/evidence/", VIEWER),
    api("GET /runs/{goal}/goal", VIEWER, make=goal_run),
    api("GET /runs/{goal}/goal/audit", VIEWER, make=goal_run),
    page("GET /runs/{goal}/", VIEWER, share=True, make=goal_run),
    page("GET /runs/{goal}/threads/", VIEWER, share=True, make=goal_run),
    page("GET /runs/{done}/evidence/{seq}/", VIEWER, make=turn),
    page("GET /runs/{done}/evidence/{seq}/prompt.txt", VIEWER, make=turn),
    page("GET /runs/{done}/evidence/posts/{post}/", VIEWER),
    api("GET /runs/{done}/entries/{seq}", VIEWER, make=turn),
    api("GET /runs/{done}/posts/{post}/evidence", VIEWER),
]
