import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from runs.models import Run
from tests.support.processes import swarmboard, swarmboard_json
from tests.support.record import tampering
from tests.support.runs import finished_run, script


def command(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


@pytest.fixture
def run(db):
    return finished_run(script("ann", "VOTE: Go"), script("bob", "VOTE: Go"), vote={"gold": "Go"})


def test_run_prints_progress_on_stderr_and_one_document_on_stdout(transactional_db):
    finished = swarmboard("run", "examples/scripted.toml", "--json")
    shown = json.loads(finished.stdout)

    assert (finished.returncode, shown["status"], shown["end_reason"]) == (0, "closed", "agreed")
    assert shown["posts"][-1]["text"].splitlines()[0] in finished.stderr
    assert swarmboard_json("show", shown["url"]) == shown


def test_a_run_without_agreement_is_done_and_flags_override_the_spec(transactional_db):
    shown = swarmboard_json("run", "examples/scripted.toml", "--rounds", 1)
    assert (shown["end_reason"], shown["converged"], shown["rounds"]) == ("rounds", False, 1)


def test_bad_input_names_the_file_and_field_and_starts_nothing(transactional_db, tmp_path):
    (tmp_path / "bad.toml").write_text('goal = "x"\nruonds = 2\n')
    finished = swarmboard("run", tmp_path / "bad.toml")

    assert (finished.returncode, finished.stdout) == (2, "")
    assert all(word in finished.stderr for word in ("bad.toml", "ruonds", "rounds"))
    assert "Traceback" not in finished.stderr
    assert not Run.objects.exists()


@pytest.mark.parametrize("arguments", [("show", "nope"), ("list", "--project", "nope"), ("verify", "nope")])
def test_an_unknown_name_is_bad_input(db, arguments):
    with pytest.raises(CommandError, match="nope") as caught:
        command(*arguments)
    assert caught.value.returncode == 2


def test_list_shows_each_run_with_its_outcome(run):
    assert "agreed: Go ✓" in command("list")
    assert [line["id"] for line in json.loads(command("list", "--json"))] == [run.id]


def test_agents_text_stays_text_in_the_terminal(db):
    run = finished_run(
        script("ann", "VOTE: \x1b[2J\n[bold]x[/bold]\x9b\r\np9 bob  result"), name="\x1b]0;x\x07"
    )
    printed = command("show", run.id) + command("list")

    assert not {"\x1b", "\x9b", "\x07", "\r"} & set(printed)
    assert "[bold]x[/bold]" in printed
    assert "\np9 bob" not in printed


def test_verify_names_the_first_changed_entry(run):
    assert "1 of 1 runs verified" in command("verify")
    with tampering() as sql:
        sql.execute("UPDATE boards_post SET text = 'VOTE: C' WHERE number = 2")
    output = StringIO()

    with pytest.raises(CommandError) as caught:
        call_command("verify", run.id, stdout=output)
    assert caught.value.returncode == 1
    assert "differs from the stored post p2" in output.getvalue()


@pytest.mark.parametrize(
    "change",
    [
        *({"answer": "c"}, {"correct": False}, {"converged": False}, {"rounds": 9}, {"output_tokens": 1}),
        *({"goal": "Other."}, {"members": ["ann"]}, {"end_reason": "owner"}, {"simulated": True}),
        {"status": "running", "end_reason": None},
    ],
)
def test_verify_checks_what_the_archive_shows(run, change):
    Run.objects.update(**change)
    with pytest.raises(CommandError, match="did not verify"):
        command("verify", run.id)


def test_a_run_prints_under_an_ascii_locale(transactional_db):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    finished = swarmboard("run", "examples/scripted.toml", env=env)
    assert (finished.returncode, "·" in finished.stdout) == (0, True)


@pytest.mark.parametrize(
    ("operator", "at_fault"),
    [("[ceilings]\nmax_members = 1", "scripted.toml"), ("[nonsense]", "swarmboard.toml")],
)
def test_a_refusal_names_the_file_that_is_at_fault(tmp_path, operator, at_fault):
    (tmp_path / "swarmboard.toml").write_text(operator)
    finished = swarmboard(
        "run", "examples/scripted.toml", env={"SWARMBOARD_DATA": str(tmp_path), "DATABASE_URL": ""}
    )
    assert (finished.returncode, f"{at_fault}:" in finished.stderr) == (2, True), finished.stderr
