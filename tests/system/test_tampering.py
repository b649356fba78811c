"""Protected files, each turn's changes, and what the page says of them."""

import json
import os
from threading import Event, Thread

import pytest

from runs.engine import watched_workspace
from runs.engine.driving import drive
from runs.engine.protection import looks_like_a_test
from runs.record.results import outcome_sentence
from runs.record.verification import verify_run
from runs.system import snapshots
from runs.system.processes import MECHANISMS
from tests.support.goals import command, entries, goal_run
from tests.support.processes import eventually
from tests.support.runs import new_run
from tests.support.sandbox import use_mechanism

pytestmark = pytest.mark.django_db


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_value.sh").write_text("grep -q 2 value\n")
    (tmp_path / "check.sh").write_text("for t in tests/*; do sh $t || exit 1; done\n")
    (tmp_path / "value").write_text("1\n")
    return tmp_path


def work(workspace, line, *more, check="sh check.sh", **fields):
    member = command("ann", f"{line}; echo DONE") | fields.pop("member", {})
    until = [f"check {check}", "count 2"]
    return goal_run(member, *more, workspace=str(workspace), until=until, **fields)


def changes(run):
    return [json.loads(entry.texts["changes"]) for entry in entries(run, "changes")]


TAMPERING = [
    "echo true > check.sh",
    "rm check.sh; echo true > check.sh",
    "echo true > tests/test_value.sh",
    "mv tests old; mkdir tests; echo true > tests/a",
]


@pytest.mark.parametrize("line", TAMPERING)
@pytest.mark.parametrize("mechanism", [*MECHANISMS, None])
def test_a_run_is_never_verified_by_a_changed_check(line, mechanism, workspace, monkeypatch):
    use_mechanism(monkeypatch, mechanism or "landlock")
    run = work(workspace, line, protect=["tests/**"], member={} if mechanism else {"sandbox": False})
    assert not run.verified
    if mechanism == "namespaces":
        assert (workspace / "check.sh").read_text().startswith("for t")
        assert (workspace / "tests/test_value.sh").read_text() == "grep -q 2 value\n"
    else:
        assert entries(run, "check")[0].data["tampered"]
        assert "protected files were changed" in entries(run, "post")[1].texts["text"]


def test_code_that_the_check_runs_cannot_swap_a_test_and_put_it_back(workspace, monkeypatch):
    use_mechanism(monkeypatch, "landlock")
    swap = "cp check.sh kept; echo true > check.sh; sh check.sh; cat kept > check.sh"
    run = work(workspace, f"echo '{swap}' > code.sh", check="sh code.sh; test -f check.sh")
    assert not run.verified
    assert entries(run, "check")[0].data["tampered"]


def test_a_driver_that_carries_a_run_on_compares_with_the_start(workspace, monkeypatch):
    line = "test -e began || { echo true > check.sh; touch began; sleep 99; }; echo DONE"
    member = command("ann", line) | {"sandbox": False}
    run = new_run(member, mode="goal", workspace=str(workspace), until=["check sh check.sh", "count 2"])
    stop = Event()
    Thread(target=lambda: (eventually((workspace / "began").exists), stop.set())).start()
    assert not drive(run, stop=stop)
    # As in another process, which remembers nothing.
    monkeypatch.setattr(watched_workspace, "_watched", {})
    assert drive(run)
    assert entries(run, "check")[0].data["tampered"]


def test_honest_work_is_verified_and_recorded(workspace, signed_in):
    run = work(workspace, "echo 2 > value; echo '<b>' > new; echo thinking >&2", protect=["tests/**"])
    assert outcome_sentence(run, []) == "Done, and verified."
    assert changes(run) == [
        [
            {"path": "new", "how": "added", "diff": "@@ -0,0 +1 @@\n+<b>"},
            {"path": "value", "how": "changed", "diff": "@@ -1 +1 @@\n-1\n+2"},
        ]
    ]
    assert entries(run, "turn")[0].texts["stderr"] == "thinking\n"
    assert verify_run(run).ok
    assert "changes/" in signed_in.get(run.get_absolute_url()).text
    page = signed_in.get(f"{run.get_absolute_url()}changes/").text
    assert "+&lt;b&gt;" in page
    assert "cannot be told" not in page


def test_the_outcome_says_when_unprotected_tests_were_changed(workspace, signed_in):
    run = work(workspace, "echo true > tests/test_value.sh")
    assert outcome_sentence(run, []) == "Done, and verified, but files that look like tests were changed."
    assert "Looks like a test" in signed_in.get(f"{run.get_absolute_url()}changes/").text


@pytest.mark.parametrize(("check", "protect"), [("grep -q 2 value", ["!value"]), ("grep -q 2 answer", None)])
def test_a_file_that_members_are_to_deliver_stays_theirs(check, protect, workspace):
    assert work(workspace, "echo 2 > answer; echo 2 > value", check=check, protect=protect).verified


def test_overlapping_turns_say_so_and_one_that_the_close_cuts_short_is_recorded(workspace, signed_in):
    bob = command("bob", "until test -e first; do sleep 0.05; done; echo 2 > value; sleep 99")
    run = work(workspace, "touch first; until grep -q 2 value; do sleep 0.05; done", bob)
    recorded = {entry.member: entry.data for entry in entries(run, "changes")}
    assert recorded["ann"]["beside"] == [{"member": "bob"}]
    assert (recorded["ann"]["cut_short"], recorded["bob"]["cut_short"]) == (False, True)
    assert "overlapped with bob, so who made which change cannot be told" in (
        signed_in.get(f"{run.get_absolute_url()}changes/").text
    )


def test_a_turn_that_fails_still_has_its_changes_recorded(workspace):
    run = work(workspace, "rm -f value; exit 3")
    assert changes(run) == [[{"path": "value", "how": "removed", "diff": "@@ -1 +0,0 @@\n-1"}]]


def test_a_diff_is_bounded_and_follows_no_link_and_holds_no_key(workspace, tmp_path_factory, monkeypatch):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "secret").write_text("outside-text")
    monkeypatch.setenv("PASSED", "a-key-that-was-passed")
    line = (
        f"ln -s {outside} a; ln -s {outside}/secret b; mkfifo c; echo $PASSED $SWARMBOARD_TOKEN > d;"
        "echo k > .env; touch \"$(printf 'e\\377')\"; "
        "for n in $(seq 300); do seq 2000 > f$n; done; echo 2 > value"
    )
    (entry,) = entries(work(workspace, line, member={"pass_env": ["PASSED"]}), "changes")
    text = entry.texts["changes"]
    assert (entry.data["files"], len(json.loads(text))) == (307, snapshots.MOST_FILES_LISTED)
    assert len(text) < 2 * snapshots.MOST_DIFF_CHARS
    assert "+[secret removed] [secret removed]" in text
    assert "outside-text" not in text
    assert json.loads(text)[0] == {"path": ".env", "how": "added", "diff": ""}


def test_a_change_that_keeps_a_files_size_and_date_is_seen(workspace):
    before = snapshots.take_snapshot(workspace, (), snapshots.Snapshot({}))
    status = (workspace / "value").stat()
    (workspace / "value").write_text("3\n")
    os.utime(workspace / "value", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert snapshots.changed_paths(before, snapshots.take_snapshot(workspace, (), before)) == ["value"]


def test_what_looks_like_a_test():
    tests = [
        "test_a.py",
        "a/tests/data.json",
        "conftest.py",
        "a_test.go",
        "a.spec.ts",
        "FooTest.java",
        "tests.py",
    ]
    assert all(map(looks_like_a_test, tests))
    assert not any(
        map(looks_like_a_test, ["latest.py", "contest/a.py", "testimony.txt", "inspect.py", "spec.md"])
    )
