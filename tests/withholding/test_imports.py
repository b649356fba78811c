"""Withholding in other tools' logs: their votes, rescoring, and files that are imported again."""

import pytest

from boards import writer
from boards.models import Project
from boards.reading import all_posts, records
from runs.export.checking import verify_export
from runs.export.exporting import export
from runs.importers.importing import Import
from runs.importers.rescoring import rescore
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record import origins
from runs.record.verification import verify_run
from tests.support.api import Api
from tests.support.leaks import SECRET, leaking, paths_about
from tests.support.processes import swarmboard_json

pytestmark = pytest.mark.django_db
HEADER = "run,round,speaker,text,gold,question"
TWO_READINGS = [
    'prod,1,ann,"ANSWER: 41\nVOTE: 42",42,What is 6x7?',
    f'prod,1,bob,"my key is demo{SECRET} oops\nANSWER: 41\nVOTE: 42",42,',
    'prod,1,cy,"ANSWER: 41\nVOTE: 40",42,',
]


def imported(project, folder, rows):
    (folder / "log.csv").write_text("\n".join([HEADER, *rows]))
    return Run.objects.get(pk=Import(project).of([(folder / "log.csv", "log.csv")])["runs"][0])


def withhold(user, run, place, **more):
    answer = Api(user).post(f"/runs/{run.id}/{place}/withhold", {"reason": "A key", **more})
    assert answer.status_code == 200, answer.text
    run.refresh_from_db()


def votes_of(run):
    shown = run_json(Run.objects.get(pk=run.pk))
    return [shown[name] for name in ("votes", "answer", "correct", "converged")]


def test_a_key_that_was_read_as_a_vote_goes_with_its_post(operator, user, project, tmp_path):
    run = imported(
        project, tmp_path, [f'a,1,ann,"ANSWER: yes, using key demo{SECRET}",,', "a,1,bob,ANSWER: yes,,"]
    )
    assert SECRET in all_posts(run.id)[0].vote
    withhold(user, run, "posts/p1")
    assert votes_of(run)[0] == {"ann": "withheld #1", "bob": "yes"}
    assert leaking(operator, paths_about(run)) == set()
    assert verify_run(run).ok


@pytest.mark.parametrize("order", [("rescore", "withhold"), ("withhold", "rescore")])
def test_a_withheld_post_keeps_its_rescored_vote(user, project, tmp_path, order):
    run = imported(project, tmp_path, TWO_READINGS)
    first = votes_of(run)
    other = "vote@1" if first[1] == "41" else "answer@1"
    for step in order:
        rescore(run, other, user, whole_file=False) if step == "rescore" else withhold(user, run, "posts/p2")
    expected = votes_of(run)
    assert expected[0]["bob"] == expected[0]["ann"] == expected[1] != first[1]
    assert verify_run(run).problem is None

    export(run, tmp_path / "out")
    assert verify_export(tmp_path / "out").problem is None
    assert SECRET not in "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    elsewhere = {"SWARMBOARD_DATA": str(tmp_path / "elsewhere"), "DATABASE_URL": ""}
    swarmboard_json("import", tmp_path / "out", env=elsewhere)
    assert swarmboard_json("verify", run.id, env=elsewhere)["ok"]
    assert swarmboard_json("show", run.id, env=elsewhere)["votes"] == expected[0]


def test_a_key_that_only_another_extractor_reads_stays_hidden(operator, user, project, tmp_path):
    rows = [f'a,1,ann,"ANSWER: yes\nVOTE: use demo{SECRET}",,', "a,1,bob,ANSWER: yes,,"]
    run = imported(project, tmp_path, rows)
    rescore(run, "vote@1", user, whole_file=False)
    assert SECRET in votes_of(run)[1]
    withhold(user, run, "posts/p1")
    assert votes_of(run)[1] == "withheld in p1"
    assert leaking(operator, paths_about(run)) == set()
    assert verify_run(run).problem is None


def test_a_grown_file_does_not_bring_a_text_back(user, project, tmp_path):
    rows = [f'a,1,ann,"ANSWER: use demo{SECRET}",,Is it demo{SECRET}?', "a,1,bob,ANSWER: yes,,"]
    run = imported(project, tmp_path, rows)
    withhold(user, run, "posts/p1", words=SECRET, also=[{"run": run.id, "seq": 2}])
    grown = imported(project, tmp_path, [*rows, "a,2,ann,ANSWER: yes,,", "b,1,ann,ANSWER: no,,"])
    assert [post.withheld for post in all_posts(grown.id)] == [True, False, False]
    for each in Run.objects.all():
        assert SECRET not in str([*records(each.id), each.name, each.goal, each.answer])
        assert verify_run(each).problem is None
    # Another project's admins decide for themselves.
    apart = imported(Project.objects.create(slug="apart", name="Apart"), tmp_path, rows)
    assert not all_posts(apart.id)[0].withheld


def test_a_run_that_the_first_release_rescored_after_a_withholding_stays_as_it_was(
    user, project, tmp_path, monkeypatch
):
    monkeypatch.setattr(writer, "FORMAT", 1)
    run = imported(project, tmp_path, TWO_READINGS)
    first = votes_of(run)[0]["bob"]
    other = "vote@1" if first == "41" else "answer@1"
    withhold(user, run, "posts/p1"), withhold(user, run, "posts/p2")
    # It left withheld posts their first votes, and stored the outcome of those.
    with monkeypatch.context() as released:
        released.setattr(origins, "kept_votes", lambda run, extractor: {})
        released.setattr(origins, "_recent", {})
        rescore(run, other, user, whole_file=False)
    assert votes_of(run)[0]["bob"] == votes_of(run)[1] == first
    assert verify_run(run).problem is None
    export(run, tmp_path / "out")
    assert verify_export(tmp_path / "out").problem is None
