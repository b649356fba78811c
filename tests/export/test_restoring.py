import re

import pytest
from django.contrib.auth.models import User
from django.test import Client

from boards.chain import GENESIS, seal
from boards.models import Board, Project
from boards.posts import Head
from boards.reading import all_posts
from runs.experiments.audit import audit
from runs.experiments.lifecycle import CannotResume, resume
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.export.checking import verify_export
from runs.export.derived import RUN_FILES
from runs.export.exporting import export
from runs.export.log import line_of, records_in
from runs.importers import pacing
from runs.importers.importing import Import
from runs.importers.rescoring import rescore
from runs.kit.run_json import run_json
from runs.kit.tab import SHARED_TABS
from runs.models import Run
from runs.record.verification import verify_run
from runs.withholding.action import withhold
from runs.withholding.subject import subject_in
from tests.export import verifier
from tests.importers import samples
from tests.replay.support import abc, figures, replayed
from tests.support.importing import bring
from tests.support.processes import swarmboard_json
from tests.support.runs import external, new_run

EXPERIMENT = """
name = "Peers"
tasks = "tasks.csv"
repeats = 2
grader = "true"
[factors]
peers = [true, false]
[run]
mode = "swarm"
members = [{name = "ann", kind = "simulated"}, {name = "bob", kind = "simulated"}]
vote = {options = ["A", "B"]}
"""


def pages(run):
    """Each tab's words, from the goal on."""
    client = Client()
    client.force_login(User.objects.get_or_create(username="operator", is_superuser=True)[0])
    tabs = {}
    for tab in (*SHARED_TABS.values(), "evidence/", "review/"):
        reply = client.get(run.get_absolute_url() + tab)
        html = (
            reply.text.partition('aria-label="Goal and outcome"')[2]
            .replace(">Source<", "><")
            .replace(">declared by the file<", "><")
        )
        tabs[tab] = re.sub(r"<[^>]*>", " ", html).split()
    assert len(tabs[""]) > 20
    return tabs


def reason(result):
    return result["skipped"][0]["reason"]


@pytest.mark.parametrize("subject", ["swarm", "goal_run"])
def test_another_server_gets_the_same_head_pages_and_files(subject, request, move_to_new_server, tmp_path):
    run = request.getfixturevalue(subject)
    export(run, tmp_path / "first")
    shown, tabs = run_json(Run.objects.get()), pages(run)
    move_to_new_server()

    assert bring(tmp_path / "first")["runs"] == bring(tmp_path / "first" / "log.ndjson")["runs"] == [run.id]
    copy = Run.objects.get()
    assert {name for name in shown if shown[name] != run_json(copy)[name]} == {"imported", "created_at"}
    for tab, words in pages(copy).items():
        assert words == tabs[tab]
    assert (verify_run(copy).ok, copy.trusted) == (True, False)
    export(copy, tmp_path / "second")
    for name in RUN_FILES:
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_a_withheld_text_is_in_no_export_and_an_older_one_does_not_bring_it_back(
    swarm, user, move_to_new_server, tmp_path
):
    old = export(swarm, tmp_path / "old")
    leak = next(post for post in all_posts(swarm.id) if "sk-leaked" in post.text)
    withhold(subject_in(swarm, leak.id), "A key", by=user)
    new = export(swarm, tmp_path / "new")
    assert not any(b"sk-leaked" in path.read_bytes() for path in (tmp_path / "new").iterdir())
    assert verify_export(tmp_path / "new", old.hash).after_saved_head == 1
    assert verifier.verify(tmp_path / "new" / "log.ndjson") == new.hash

    for _ in ("here", "elsewhere"):
        assert bring(tmp_path / "new")["runs"] == bring(tmp_path / "old")["runs"] == [swarm.id]
        assert "sk-leaked" not in str(all_posts(swarm.id))
        assert verify_run(Run.objects.get()).head == new
        move_to_new_server()
    bring(tmp_path / "old")
    assert "repeat any withholding" in reason(bring(tmp_path / "new"))


def test_an_export_cannot_reach_into_another_project(swarm, tmp_path):
    export(swarm, tmp_path)
    result = Import(Project.objects.create(slug="other", name="Other")).of([(tmp_path, "export")])
    assert (result["runs"], "in another project" in reason(result)) == ([], True)


def test_an_interrupted_import_of_an_export_carries_on(swarm, move_to_new_server, tmp_path, monkeypatch):
    head = export(swarm, tmp_path)
    move_to_new_server()
    monkeypatch.setattr(pacing, "BATCH", 5)

    def interrupt(progress):
        if progress.stored > 5:
            raise KeyboardInterrupt

    project = Project.objects.create(slug="default", name="Default")
    with pytest.raises(KeyboardInterrupt):
        Import(project, watcher=interrupt).of([(tmp_path, "export")])
    assert (Board.objects.count(), Run.objects.count()) == (1, 0)
    bring(tmp_path)
    assert verify_run(Run.objects.get()).head == head


def rebuilt(log, change):
    """A sound chain for a new board, whose entries are the log's after `change`."""
    head, lines = GENESIS, []
    for record in records_in(log):
        data = change(record.type, record.data | ({"board": "f" * 12} if record.seq == 1 else {}))
        sealed = seal(head, record.type, record.at, data, record.texts)
        head = Head(record.seq, sealed.hash)
        lines.append(line_of(sealed))
    return b"".join(lines)


@pytest.mark.parametrize(
    ("type", "made_up"),
    [
        ("post", {"kind": "shout"}),
        ("post", {"number": 7}),
        ("post", {"re": {"number": 99, "member": "ann"}}),
        ("post", {"member": ["ann"]}),
        ("post", {"round": -1}),
        ("spec", {"spec": {"mode": "swarm"}}),
        ("spec", {"spec": {"mode": "imported", "name": None, "members": []}}),
        ("opened", {"board": "../../etc"}),
        ("closed", {"end_reason": "boredom"}),
        ("closed", {"correct": "very"}),
        ("closed", {"usage": {"input_tokens": -5}}),
    ],
    ids=str,
)
def test_a_sound_chain_of_made_up_entries_stores_nothing(swarm, tmp_path, type, made_up):
    export(swarm, tmp_path / "out")
    log = rebuilt(tmp_path / "out" / "log.ndjson", lambda of, data: data | made_up if of == type else data)
    result = bring(samples.saved(tmp_path, "forged.ndjson", log))
    assert (result["runs"], Board.objects.count()) == ([], 1)
    assert "does not verify" not in reason(result)


def test_a_changed_or_unfinished_export_stores_nothing(swarm, move_to_new_server, tmp_path):
    export(swarm, tmp_path / "changed")
    export(new_run(external("ann"), mode="open"), tmp_path / "live")
    votes = tmp_path / "changed" / "votes.csv"
    votes.write_bytes(votes.read_bytes().replace(b'"go"', b'"no"'))
    move_to_new_server()
    assert verify_export(tmp_path / "live").ok
    assert "had not ended" in reason(bring(tmp_path / "live"))
    assert "votes.csv differs from the chain at line" in reason(bring(tmp_path / "changed"))
    assert not Board.objects.exists()


@pytest.mark.parametrize("kind", ["run here", "imported"])
def test_an_experiment_arrives_with_the_same_report(kind, move_to_new_server, tmp_path):
    if kind == "imported":
        bring(samples.saved(tmp_path, "debates.json", samples.DEBATES))
        rescore(Run.objects.filter(imported=True).first(), "boxed-result@1", None, whole_file=True)
    else:
        samples.saved(tmp_path, "tasks.csv", "id,goal,gold\nt1,Pick one,A\nt2,Pick another,B\n")
        swarmboard_json("experiment", samples.saved(tmp_path, "peers.toml", EXPERIMENT))
    experiment = Experiment.objects.get()
    export(experiment, tmp_path / "out")
    before = report(experiment)
    move_to_new_server()

    first, again = bring(tmp_path / "out"), bring(tmp_path / "out")
    assert first["experiments"] == again["experiments"] == [experiment.id]
    copy = Experiment.objects.get()
    after = report(copy)
    assert {name for name in before if before[name] != after[name]} <= {"created_at", "restored"}
    assert (audit(copy).findings, copy.trusted) == ([], False)
    copy.status = "stopped"
    with pytest.raises(CannotResume):
        resume(copy)


def test_a_replay_finds_its_source_again_though_it_arrives_first(move_to_new_server, tmp_path):
    replay = replayed(source := abc(), {"b": {"tag": "X"}})
    before = figures(replay)
    for run in (replay, source):
        export(run, tmp_path / run.id)
    move_to_new_server()
    for run in (replay, source):
        bring(tmp_path / run.id)
    assert figures(replay) == before
