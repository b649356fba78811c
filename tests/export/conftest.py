import pytest
from django.core.management import call_command

from boards import state_cache
from tests.support.goals import FAILS_ONCE
from tests.support.runs import finished_run, script

AWKWARD = 'line\u2028sep "quoted" \\ \x7f é 😀 ,"hash":"x\r\n<script>alert(1)</script> ![x](http://example.com/x.png)'


@pytest.fixture
def swarm(project):
    ann = script("ann", f"VOTE: Go\n{AWKWARD}", "VOTE: =1+1\nthe key is sk-leaked")
    return finished_run(ann, script("bob", "=cmd|' /C calc'!A0", "VOTE: =1+1"), vote={"gold": "Go"})


@pytest.fixture
def goal_run(project):
    ann = script("ann", "DONE", "DONE")
    return finished_run(ann, mode="goal", until=["said DONE", FAILS_ONCE], termination_policy="all-agents")


@pytest.fixture
def move_to_new_server(transactional_db):
    def empty():
        call_command("flush", interactive=False, verbosity=0)
        state_cache._states.clear()

    return empty
