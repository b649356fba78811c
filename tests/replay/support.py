import hashlib

from boards.reading import all_posts, records
from boards.writer import write
from runs.engine.driving import drive
from runs.models import Run
from runs.record.verification import verify_run
from runs.replay.planning import create_replay, plan_replay
from runs.replay.report import Report
from runs.withholding.subject import subject_in
from tests.support.runs import external, finished_run, new_run, script


def quoter(name, tag=None):
    return {"name": name, "kind": "quoter", "tag": tag or name.upper()}


def abc(**fields):
    return finished_run(*map(quoter, "abc"), **{"mode": "meeting", "rounds": 2, **fields})


def new_replay(source, changes=None, trusted=True, **terms):
    return create_replay(plan_replay(Run.objects.get(pk=source.pk), changes, trusted=trusted, **terms))


def replayed(source, changes=None, **terms):
    run = new_replay(source, changes, **terms)
    assert drive(run)
    run = Run.objects.get(pk=run.pk)
    assert verify_run(run).ok
    assert figures(run)["ran"] <= entries(run, "replay")[0].data["at_most"]["turns"]
    return run


def figures(run):
    return Report(Run.objects.get(pk=run.pk).replay).as_json()


def said(run):
    """Everything about a run's posts but their times."""
    return [(p.id, p.author, p.kind, p.text, p.to, p.parents, p.round, p.vote) for p in all_posts(run.id)]


def entries(run, type):
    return [record for record in records(run.id) if record.type == type]


def withhold(run, number):
    seqs = subject_in(run, f"p{number}").seqs
    with write(run.id) as board:
        board.append("withheld", {"seqs": seqs, "reason": "A key."})


def echo(call):
    """A model whose every reply depends on the whole of its prompt."""
    return f"VOTE: {call.model}\n{hashlib.sha256(repr(call.messages).encode()).hexdigest()[:12]}"


def with_an_outsider():
    run = new_run(script("a", "VOTE: x", "VOTE: x\nAgain."), external("e"), rounds=2)

    def join_in(record):
        if record.type == "round_started":
            with write(run.id) as board:
                read = board.deliver("e").numbers
                board.post("person:ada", {"kind": "tell", "text": f"Round {board.state.round}."})
                board.take("e", f"key{board.state.round}")
                board.post(
                    "e", {"kind": "result", "text": f"VOTE: y\n{read}", "cites": [f"p{n}" for n in read]}
                )

    drive(run, watcher=join_in)
    return run
