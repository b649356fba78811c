import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT

from runs.importers import importing, tasks, uploads
from runs.importers.models import Upload, UploadPiece
from runs.models import Run
from tests.importers import samples
from tests.importers.samples import saved
from tests.support.api import Api


def file(name, text):
    return SimpleUploadedFile(name, text.encode())


def send(user, *files, **fields):
    return Api(user).post("/imports", {"file": list(files), "wait": 0, **fields}, MULTIPART_CONTENT)


def send_folder(client, files):
    contents = json.dumps([[path, len(text)] for path, text in files])
    body = {"project": "default", "contents": contents, "file": file("files", "".join(t for _, t in files))}
    return client.post("/imports/", body)


def worked():
    tasks.import_upload.call(Upload.objects.latest("created_at").id)
    return Upload.objects.latest("created_at").result


def test_an_upload_waits_for_a_worker_and_leaves_no_copy_behind(user, make_user, monkeypatch):
    monkeypatch.setattr(uploads, "PIECE_BYTES", 100)
    reply = send(user, file("log.jsonl", samples.BUS), file("log.jsonl", samples.BOARD_EVENTS), file("e", ""))
    path = f"/imports/{reply.json()['id']}"
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    worked()
    result = Api(user).get(path).json()
    assert [(each["format"], each["posts"]) for each in result["files"]] == [
        ("board-events", 2),
        ("agent-bus", 4),
    ]
    assert (result["status"], [each["path"] for each in result["skipped"]]) == ("finished", ["e"])
    assert {run.created_by for run in Run.objects.all()} == {user}
    assert not UploadPiece.objects.exists()
    assert Api(make_user("bea")).get(path).status_code == 404


def test_no_name_leads_out_of_the_upload(signed_in):
    names = ["../../a.jsonl", "/tmp/b.jsonl", "c\\..\\..\\d.jsonl", "C:e.jsonl"]
    send_folder(signed_in, [(name, samples.BUS) for name in names])
    assert {each["path"] for each in worked()["files"]} == {
        "a.jsonl",
        "tmp/b.jsonl",
        "c/d.jsonl",
        "C_e.jsonl",
    }


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([("a", "x"), ("A/b", "x")], "both a file and a folder"),
        ([("n" * 300, "x")], "too long"),
        ([("..", "x")], "empty"),
    ],
)
def test_names_that_cannot_be_laid_out_are_refused(signed_in, files, cause):
    reply = send_folder(signed_in, files)
    assert (reply.status_code, cause in reply.text, Upload.objects.count()) == (400, True, 0)


def test_too_many_files_for_one_request_are_refused_with_the_way_round(user):
    reply = send(user, *(file(f"{n}.csv", "x") for n in range(101)))
    assert (reply.status_code, "ZIP" in reply.json()["error"]) == (413, True)


def test_a_stopping_worker_hands_the_upload_on(user):
    send(user, file("log.jsonl", samples.BUS))
    tasks.stopping.set()
    try:
        assert worked() is None
    finally:
        tasks.stopping.clear()
    assert len(worked()["runs"]) == 1


def test_a_fault_in_the_worker_ends_the_wait(user, monkeypatch):
    monkeypatch.setattr(importing, "store", lambda *_: 1 / 0)
    send(user, file("log.jsonl", samples.BUS))
    assert worked()["skipped"] == [{"path": "log.jsonl", "reason": tasks.FAILED}]


def drop(page, folder):
    """As the operating system hands a dragged folder to the browser."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for type in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": type, "x": 300, "y": 200, "data": data})


def test_a_folder_dropped_on_the_archive_is_imported_once(page, tmp_path):
    from axe_playwright_python.sync_playwright import Axe

    folder = tmp_path / "logs"
    saved(folder, "debates.json", samples.DEBATES)
    saved(folder, "cut.jsonl", samples.BUS[:-20])
    samples.episode(folder / "episode")
    page.goto("/")
    drop(page, folder)
    page.get_by_text("Imported 3 new runs").wait_for(timeout=90_000)
    assert re.search(r"logs/cut.jsonl\s+Line 4.*cut off", page.inner_text("#skipped"))
    assert Axe().run(page).violations_count == 0

    page.goto("/")
    page.set_input_files("[webkitdirectory]", folder)
    page.get_by_text("2 files were already here").wait_for(timeout=90_000)
    assert Run.objects.count() == 3
