import json
import re
import zipfile
from pathlib import Path

import pytest
from django.db import connection

from boards.models import Board, Project
from boards.reading import all_posts, records
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.importers import pacing
from runs.importers.rescoring import rescore
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.verification import verify_run
from tests.importers import samples
from tests.importers.samples import saved
from tests.support.processes import swarmboard, swarmboard_json
from tests.support.requiring import require

PUBLIC_LOGS = Path(__file__).parents[3] / "shared" / "data"


def chat(count):
    return samples.lines(*({"from": f"a{n % 3}", "text": f"VOTE: {n % 2}"} for n in range(count)))


def every_format(folder):
    saved(folder, "debates.json", samples.DEBATES)
    saved(folder, "mallm.json", samples.mallm())
    saved(folder, "chat.json", samples.WHO_AND_WHEN)
    saved(folder, "autogen.json", (samples.AUTOGEN / "task_result.json").read_text())
    saved(folder, "inspect.json", samples.INSPECT_HEADER | {"samples": [samples.inspect_sample(1)]})
    saved(folder, "events.jsonl", samples.BOARD_EVENTS)
    saved(folder, "bus.jsonl", samples.BUS)
    saved(folder, "table.csv", samples.TABLE)
    samples.episode(folder / "episode")
    return folder


def reasons(result):
    return {each["path"]: each["reason"] for each in result["skipped"]}


def test_a_folder_goes_in_but_for_its_damaged_file_and_only_once(bring, tmp_path):
    folder = every_format(tmp_path / "logs")
    saved(folder, "cut.jsonl", samples.BUS[:-20])
    first = bring(folder)
    assert len({file["format"] for file in first["files"]}) == 9
    assert reasons(first).keys() == {"logs/cut.jsonl", "logs/episode/agents"}
    assert "line 4" in reasons(first)["logs/cut.jsonl"]
    assert Board.objects.count() == len(first["runs"]) == 11
    for run in Run.objects.all():
        assert (run.end_reason, run.imported, verify_run(run).problem) == ("imported", True, None)
        assert "my secret" not in str(list(records(run.id)))

    (folder / "debates.json").rename(folder / "debates copy.json")
    again = bring(folder)
    assert (again["runs"], again["experiments"]) == (first["runs"], first["experiments"])
    assert not any(file["new"] for file in again["files"])
    assert Board.objects.count() == 11


def test_another_project_gets_runs_of_its_own(bring, debates, tmp_path):
    other = bring(tmp_path / "debates.json", project=Project.objects.create(slug="other", name="Other"))
    assert len(set(other["runs"]) - {run.id for run in debates}) == 2


def test_a_zipped_folder_is_read_as_the_folder(bring, tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("a/bus.jsonl", samples.BUS)
        archive.writestr("../../outside.csv", samples.TABLE)
        archive.writestr("inner.zip", b"PK\x05\x06" + bytes(18))
    result = bring(tmp_path / "logs.zip")
    assert [file["path"] for file in result["files"]] == ["logs.zip/a/bus.jsonl", "logs.zip/outside.csv"]
    assert "inside another" in reasons(result)["logs.zip/inner.zip"]


def test_no_cap_or_duplicate_rule_applies_and_awkward_text_is_stored(bring, tmp_path):
    texts = ["same"] * 300 + ["x" * 200_000, "nul \0 and \ud83d"]
    result = bring(saved(tmp_path, "t.jsonl", samples.lines(*({"from": "a", "text": t} for t in texts))))
    assert [post.text for post in all_posts(result["runs"][0])] == [*texts[:-1], "nul \ufffd and \ufffd"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (chat(1500) + '{"from": "a", "text": "cut', "line 1501.*cut off"),
        (chat(1500) + '{"from": "a", "text": ' + "[" * 200_000, "line 1501.*nested"),
        (b"\x89PNG\r\n\x1a\n\xff", "not UTF-8"),
    ],
    ids=["cut", "deep", "binary"],
)
def test_a_file_that_goes_bad_at_its_end_stores_nothing(bring, tmp_path, content, cause):
    result = bring(saved(tmp_path, "log.jsonl", content))
    assert re.search(cause, reasons(result)["log.jsonl"])
    assert not Board.objects.exists()


def test_an_interrupted_import_is_unseen_and_then_carries_on(bring, tmp_path):
    path = saved(tmp_path, "long.jsonl", chat(3 * pacing.BATCH))

    def interrupt(progress):
        if progress.stored:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bring(path, watcher=interrupt)
    assert (Board.objects.get().post_count, Run.objects.count()) == (pacing.BATCH, 0)
    bring(path)
    run = Run.objects.get()
    assert [post.author for post in all_posts(run.id)] == [f"a{n % 3}" for n in range(3 * pacing.BATCH)]
    assert (Board.objects.count(), verify_run(run).problem) == (1, None)


@pytest.mark.django_db(transaction=True)
def test_a_long_import_lets_go_of_the_database_between_short_batches(bring, tmp_path):
    seen = []
    path = saved(tmp_path, "long.jsonl", chat(4 * pacing.BATCH))
    bring(path, watcher=lambda progress: seen.append((progress.stored, connection.in_atomic_block)))
    assert seen == [(n * pacing.BATCH, False) for n in range(5)]


def test_debates_become_an_experiment_scored_on_each_rounds_own_turns(debates):
    assert [(run.answer, run.correct, run.converged) for run in debates] == [
        ("12", True, True),
        ("4", True, True),
    ]
    assert run_json(debates[1])["unparsed"] == ["p2"]
    figures = report(Experiment.objects.get())["debate"]
    assert [figures[name] for name in ("first_round_correct", "last_round_correct", "unparsed")] == [1, 2, 1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("gsm_mistral-7b_3x3", [9, 11, 2, 0, 14, 5, 7]), ("gsm_qwen3-14b_3x3", [20, 20, 0, 0, 20, 0, 0])],
)
def test_public_debates_give_their_known_figures(bring, name, expected):
    require(PUBLIC_LOGS.exists(), "the public logs are not here")
    bring(PUBLIC_LOGS / "du_debate" / f"{name}.json")
    rescore(Run.objects.first(), "boxed@1", None, whole_file=True)
    figures = report(Experiment.objects.get())["debate"]
    names = "first_round_correct last_round_correct gained lost unanimous unanimous_wrong unparsed"
    assert [figures[name] for name in names.split()] == expected


def messages_in(path):
    """Counted without the readers."""
    if path.suffix == ".eval":
        from backports.zstd.zipfile import ZipFile

        with ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith("samples/")]
            return sum(len(json.loads(archive.read(name))["messages"]) for name in names)
    if path.suffix == ".jsonl":
        return len(path.read_text().splitlines())
    match json.loads(path.read_text()):
        case {"history": messages} | {"globalMemory": messages} | {"samples": [{"messages": messages}]}:
            return len(messages)
        case list(debates):
            return sum(len(debate["global_memory"]) for debate in debates)
        case debates:
            turns = [turn for agents, _ in debates.values() for agent in agents for turn in agent]
            return sum(turn["role"] == "assistant" for turn in turns)


def test_every_message_of_the_public_logs_is_accounted_for(bring):
    require(PUBLIC_LOGS.exists(), "the public logs are not here")
    result = bring(*(PUBLIC_LOGS / name for name in ("bus", "du_debate", "inspect", "mallm", "who_and_when")))
    assert reasons(result).keys() == {"inspect/no_samples.json"}
    assert len(result["files"]) == 16
    for file in result["files"]:
        assert file["posts"] == messages_in(PUBLIC_LOGS / file["path"]), file["path"]


@pytest.mark.django_db(transaction=True)
def test_the_command_reports_what_went_in_and_exits_2_if_nothing_did(tmp_path):
    good, bad = saved(tmp_path, "d.json", samples.DEBATES), saved(tmp_path, "bad\x1b[2J.json", '{"a": ')
    result = swarmboard_json("import", good, bad)
    assert (len(result["experiments"]), len(result["runs"])) == (1, 2)
    assert [each["path"] for each in result["skipped"]] == [str(bad)]
    refused = swarmboard("import", bad)
    assert refused.returncode == 2
    assert "line 1, column 7" in refused.stderr
    assert "\x1b" not in refused.stderr


def test_a_time_with_an_impossible_offset_is_refused_in_words(bring, tmp_path):
    (path := tmp_path / "chat.csv").write_text("speaker,text,time\nann,Hello,10:00 +9999\n")
    assert "is not a time" in bring(path)["skipped"][0]["reason"]


def test_a_long_log_waits_on_disk_and_leaves_nothing_there(bring, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    (path := tmp_path / "chat.csv").write_text("speaker,text\n" + f"ann,{'word ' * 2000}\n" * 600)
    sizes = [0]
    bring(path, watcher=lambda _: sizes.extend(file.stat().st_size for file in scratch.glob("*/*")))
    assert max(sizes) > 3_000_000
    assert list(scratch.iterdir()) == []
