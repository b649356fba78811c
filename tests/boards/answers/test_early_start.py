import pytest

from boards.answers import expressions
from boards.rules import Rules
from boards.votes import VoteRule
from boards.writer import write_new


@pytest.fixture
def worker(monkeypatch):
    fresh = expressions._Worker()
    monkeypatch.setattr(expressions, "_worker", fresh)
    yield fresh
    fresh.stop()


def test_sympy_starts_when_a_board_of_mathematics_opens_and_for_no_other(db, worker):
    with write_new(Rules(vote=VoteRule("number"))):
        pass
    assert worker._process is None

    with write_new(Rules(vote=VoteRule("math"))):
        pass
    started = worker._process
    assert started is not None
    assert [worker.ask(latex) for latex in ("1+1", "2+3")] == [{"simplest": "2"}, {"simplest": "5"}]
    assert worker._process is started
