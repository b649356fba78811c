"""Failed turns as 0.1.0 stored them: with no cause but the words of their error."""

import pytest

from boards.writer import write
from runs.record.faults import faults_of
from tests.support.runs import external, new_run


@pytest.mark.parametrize(
    ("asked", "error", "cause"),
    [
        ({"model": "m"}, "The conversation no longer fits in the model's context.", "overflow"),
        ({"model": "m"}, "The provider's content filter refused it.", "refusal"),
        ({"model": "m"}, "No reply within the time limit of 5s.", "no_reply"),
        ({}, "No reply within the time limit of 5s.", "timeout"),
    ],
)
def test_withholding_a_failed_turn_leaves_its_cause(db, asked, error, cause):
    run = new_run(external("ann"))
    with write(run.id) as board:
        turn = board.append("turn", {"member": "ann", "round": 1, "failed": True, **asked}, {"error": error})
    assert [fault.cause for fault in faults_of(run)] == [cause]

    with write(run.id) as board:
        board.withhold([turn.seq], by="admin", reason="It is private.")
    assert [(fault.cause, fault.message) for fault in faults_of(run)] == [(cause, "[withheld]")]
