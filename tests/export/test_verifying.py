import csv
import json
import random
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from boards.chain import entry_hash, text_digest
from runs.experiments.models import Experiment
from runs.export.checking import verify_export
from runs.export.derived import RUN_FILES
from runs.export.exporting import export
from runs.formats.files import BadFile
from runs.importers.rescoring import rescore
from runs.models import Run
from tests.export import verifier
from tests.importers import samples
from tests.support.api import Api
from tests.support.importing import bring
from tests.support.processes import ROOT, swarmboard, swarmboard_json


@pytest.fixture
def experiment(project, tmp_path):
    bring(samples.saved(tmp_path, "debates.json", samples.DEBATES))
    rescore(Run.objects.filter(imported=True).first(), "boxed-result@1", None, whole_file=True)
    return Experiment.objects.get()


def second_opinion(log):
    try:
        return verifier.verify(log)
    except (AssertionError, ValueError, KeyError, TypeError):
        return None


@pytest.mark.parametrize("subject", ["swarm", "goal_run", "experiment"])
def test_a_changed_byte_in_any_file_fails(subject, request, tmp_path):
    folder, rng = tmp_path / "out", random.Random(1)
    head = export(request.getfixturevalue(subject), folder)
    assert verify_export(folder, head.hash).ok
    for path in sorted(filter(Path.is_file, folder.rglob("*"))):
        whole = path.read_bytes()
        places = {0, len(whole) - 1, *rng.choices(range(len(whole)), k=25)} if whole else ()
        changed = [whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1 :] for at in places]
        for content in (*changed, whole + b"\n"):
            path.write_bytes(content)
            assert not verify_export(folder).ok, path
        path.unlink()
        assert f"{path.name} is missing" in verify_export(folder).problem
        path.write_bytes(whole)


def test_lost_swapped_or_repeated_lines_fail(goal_run, tmp_path):
    head, log = export(goal_run, tmp_path), tmp_path / "log.ndjson"
    lines = log.read_bytes().splitlines(keepends=True)
    for at in range(len(lines)):
        swapped = lines.copy()
        swapped[at], swapped[at - 1] = lines[at - 1], lines[at]
        for changed in (swapped, lines[:at] + lines[at + 1 :], lines[: at + 1] + lines[at:]):
            log.write_bytes(b"".join(changed))
            assert not verify_export(tmp_path).ok
            assert second_opinion(log) != head.hash


def test_the_second_verifier_agrees_on_whole_and_changed_logs(swarm, tmp_path):
    head, log, rng = export(swarm, tmp_path), tmp_path / "log.ndjson", random.Random(2)
    assert verifier.verify(log) == head.hash == swarm.board.head_hash
    whole = log.read_bytes()
    for at in rng.sample([match.start() for match in re.finditer(rb"[a-z0-9]", whole)], 150):
        log.write_bytes(whole[:at] + b"Z" + whole[at + 1 :])
        assert (second_opinion(log), verify_export(tmp_path).ok) == (None, False)


def test_the_manuals_example_is_a_chain_and_its_verifier_is_the_tested_one(tmp_path):
    manual = (ROOT / "docs" / "record.md").read_text()
    log = tmp_path / "log.ndjson"
    log.write_text(re.search(r"```json\n(.*?)```", manual, re.S)[1])
    *_, entry = map(json.loads, log.read_text().splitlines())
    assert verifier.verify(log) == entry["hash"]
    assert text_digest(**entry["content"]["text"]) == entry["texts"]["text"]
    assert entry_hash(log.read_bytes().splitlines()[-1].rpartition(b',"hash":')[0] + b"}") == entry["hash"]
    assert re.search(r"```python\n(.*?)```", manual, re.S)[1] in Path(verifier.__file__).read_text()


def test_a_goal_runs_files_tell_its_story(goal_run, tmp_path):
    export(goal_run, tmp_path)
    episode = json.loads((tmp_path / "episode.json").read_text())
    checks, policy = (
        list(map(json.loads, (tmp_path / f"{name}.ndjson").read_text().splitlines()))
        for name in ("checks", "policy")
    )
    assert (episode["end_reason"], episode["completion_reset_count"]) == ("done", 1)
    assert [check["passed"] for check in checks] == [False, True]
    assert "completion_reset_after_check_failure" in {event["type"] for event in policy}
    assert "two tests fail" in (tmp_path / "report.html").read_text()


def test_no_cell_runs_as_a_formula(swarm, tmp_path):
    export(swarm, tmp_path)
    cells = []
    for name in ("posts.csv", "votes.csv"):
        with (tmp_path / name).open(encoding="utf-8-sig", newline="") as stream:
            cells += [cell for row in csv.reader(stream) for cell in row]
    assert {"'=cmd|' /C calc'!A0", "'=1+1"} <= set(cells)
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_the_reports_open_offline_and_run_nothing(browser, swarm, experiment, tmp_path):
    from axe_playwright_python.sync_playwright import Axe

    page, asked = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    page.on("dialog", lambda dialog: asked.append(dialog.message))
    for subject, words in ((swarm, "<script>alert(1)</script>"), (experiment, "Did talking help?")):
        export(subject, tmp_path / subject.id)
        page.goto((tmp_path / subject.id / "report.html").as_uri())
        assert words in page.inner_text("main")
        assert Axe().run(page).violations_count == 0
    page.locator("table a").first.click()
    assert "boxed-result@1" in page.inner_text("main")
    assert [url.rpartition("/")[2] for url in asked] == ["report.html"] * 3


def test_a_download_verifies_as_it_is(swarm, user, tmp_path):
    reply = Api(user).get(f"/runs/{swarm.id}/export")
    path = samples.saved(tmp_path, "run.zip", b"".join(reply.streaming_content))
    assert set(zipfile.ZipFile(path).namelist()) == {f"run-{swarm.id}/{name}" for name in RUN_FILES}
    assert verify_export(path, reply["Swarmboard-Head"]).after_saved_head == 0


@pytest.mark.django_db(transaction=True)
def test_the_commands_export_and_verify_with_no_database(swarm, tmp_path):
    run = swarmboard_json("run", "examples/scripted.toml", "--out", tmp_path)
    nowhere = {"SWARMBOARD_DATA": str(tmp_path / "data"), "DATABASE_URL": ""}
    assert swarmboard("verify", tmp_path, "--head", run["head"]["hash"], env=nowhere).returncode == 0
    assert swarmboard("verify", tmp_path, "--head", swarm.board.head_hash, env=nowhere).returncode == 1
    assert not list(tmp_path.glob("data/*.sqlite3"))

    assert swarmboard_json("export", run["id"], "--out", tmp_path)["head"] == run["head"]
    refused = swarmboard("export", swarm.id, "--out", tmp_path)
    assert (refused.returncode, "would be lost" in refused.stderr) == (2, True)


def test_an_export_is_found_however_it_was_unpacked_or_zipped_again(swarm, tmp_path):
    unpacked = tmp_path / "unpacked"
    head = export(swarm, unpacked / "run-one")
    (unpacked / "__MACOSX/run-one").mkdir(parents=True)
    (unpacked / "__MACOSX/run-one/._log.ndjson").write_bytes(b"\0\5\26\7")
    (unpacked / ".DS_Store").write_bytes(b"\0")
    beside = shutil.make_archive(tmp_path / "beside", "zip", unpacked)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, "unpacked")
    for path in (unpacked, beside, nested):
        assert verify_export(Path(path), head.hash).after_saved_head == 0
    export(swarm, unpacked / "run-two")
    with pytest.raises(BadFile, match=r"2 exports \(run-one, run-two\)"):
        verify_export(unpacked)


@pytest.mark.parametrize("subject", ["swarm", "experiment"])
def test_a_shortened_head_is_no_sign_of_tampering(subject, request, tmp_path):
    folder = tmp_path / "out"
    head = export(request.getfixturevalue(subject), folder).hash
    assert "Only its first 12 digits" in verify_export(folder, head[:12].upper() + "…").sentence()
    assert "Only" not in verify_export(folder, head).sentence()
    another = f"{int(head[:12], 16) ^ 1:012x}"
    assert "The saved head is not" in verify_export(folder, another).problem
    for slip in (head[:7], head + "0", "z" * 64):
        assert "is not a head, so nothing was compared" in verify_export(folder, slip).problem
    assert swarmboard("verify", folder, "--head", head[:7]).returncode == 2
