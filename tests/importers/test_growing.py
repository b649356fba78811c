"""A file that is imported again, after it has grown or under another format."""

import pytest

from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.importers.rescoring import rescore
from runs.models import Run
from tests.importers import samples
from tests.importers.samples import saved
from tests.support.api import Api
from tests.support.processes import swarmboard, swarmboard_json


def sums(*numbers, rounds=1):
    rows = (
        f"{n}+{n}?,{round},{name},ANSWER: {2 * n},{2 * n}"
        for n in numbers
        for round in range(1, rounds + 1)
        for name in ("ann", "bob")
    )
    return "\n".join(["question,round,speaker,text,gold", *rows, ""])


def test_a_file_that_has_grown_adds_only_its_new_runs_and_reports_on_all(bring, tmp_path):
    first = bring(saved(tmp_path, "log.csv", sums(1, 2)))
    second = bring(saved(tmp_path, "log.csv", sums(1, 2, 3)))
    third = bring(saved(tmp_path, "renamed.csv", sums(4, 1, 2, 3)))
    assert second["runs"][:2] == first["runs"]
    assert third["runs"][1:] == second["runs"]
    assert [result["files"][0]["added"] for result in (first, second, third)] == [2, 1, 1]
    assert Run.objects.count() == 4
    whole = Experiment.objects.get(pk=third["experiments"][0])
    assert (report(whole)["tasks"], report(whole)["debate"]["last_round_correct"]) == (4, 4)
    assert audit(whole).ok
    assert bring(tmp_path / "renamed.csv")["runs"] == third["runs"]
    assert len(rescore(Run.objects.get(pk=third["runs"][0]), "answer@1", None, whole_file=True)) == 4


def test_a_conversation_that_has_grown_is_stored_whole_and_the_note_says_so(bring, tmp_path):
    first = bring(saved(tmp_path, "log.csv", sums(1)))
    second = bring(saved(tmp_path, "log.csv", sums(1, rounds=2)))["files"][0]
    assert (second["added"], second["posts"]) == (1, 4)
    assert first["runs"][0] in second["notes"][0]


def test_files_that_merely_share_a_conversation_each_keep_their_own(bring, tmp_path):
    bring(saved(tmp_path, "monday.csv", sums(1, 2)), saved(tmp_path, "tuesday.csv", sums(2, 3)))
    assert Run.objects.count() == 4


def test_a_repeat_that_is_the_same_to_the_letter_is_still_new(bring, tmp_path):
    bring(saved(tmp_path, "log.json", [samples.mallm()]))
    assert bring(saved(tmp_path, "log.json", [samples.mallm()] * 2))["files"][0]["added"] == 1
    assert Run.objects.count() == 2


def test_choosing_a_format_does_not_import_a_file_twice(bring, tmp_path):
    path = saved(tmp_path, "chat.json", [{"name": "ann", "content": "Hello"}])
    first = bring(path)
    assert bring(path, format="ag2")["runs"] == first["runs"]
    other = bring(path, format="table")
    assert (other["runs"], Run.objects.count()) == (first["runs"], 1)
    assert "imported earlier as ag2" in other["files"][0]["notes"][0]


def test_a_table_with_no_extractor_gets_a_report_when_rescored_and_can_be_put_back(
    bring, tmp_path, user, signed_in
):
    table = "run,round,speaker,text\nx,1,ann,So (B)\nx,1,bob,So (B)\ny,1,ann,So (A)\ny,1,bob,So (C)"
    result = bring(saved(tmp_path, "t.csv", table))
    api, path = Api(user), f"/runs/{result['runs'][0]}"
    before = api.get(path).json()
    assert (result["experiments"], before["import"]["extractor"]) == ([], None)

    api.post(f"{path}/rescore", {"extractor": "letter@2"})
    assert api.get(path).json()["answer"] == "b"
    assert report(Experiment.objects.get())["arms"][0]["measures"]["agreed"]["value"] == 0.5
    assert 'value="original"' in signed_in.get(f"{path}/source/").text

    page = signed_in.post(f"{path}/rescore/", {"extractor": "original", "whole_file": "on"}, follow=True)
    assert "Put 2 runs back as imported" in page.text
    after = api.get(path).json()
    assert {field: after[field] for field in before} == before


@pytest.mark.django_db(transaction=True)
def test_the_command_rescores_a_run_or_an_experiment_and_the_report_shows_a_mixture(tmp_path):
    result = swarmboard_json("import", saved(tmp_path, "d.json", samples.DEBATES))
    (experiment,), runs = result["experiments"], result["runs"]
    assert swarmboard_json("rescore", runs[0], "--extractor", "boxed@1")["runs"] == runs[:1]
    assert swarmboard_json("report", experiment)["extractors"] == {"any@1": 1, "boxed@1": 1}
    assert "different extractors" in " ".join(swarmboard("report", experiment).stdout.split())

    assert "1 right, 1 wrong" in swarmboard("rescore", experiment, "--extractor", "boxed@1").stdout
    assert swarmboard_json("report", experiment)["extractors"] == {"boxed@1": 2}
    for arguments in ((experiment, "--extractor", "guess"), ("nothing", "--extractor", "any@1")):
        assert swarmboard("rescore", *arguments).returncode == 2
