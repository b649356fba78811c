"""Whole runs and experiments, from spec files as people lay them out."""

import os

import pytest
from django.core.management import CommandError, call_command

from runs.experiments.models import Experiment
from runs.models import Run
from runs.spec.errors import SpecError
from runs.spec.run import parse_spec
from runs.spec.trust import check_trust
from runs.starting.actions import start_run
from runs.system.processes import MECHANISMS
from tests.support.goals import command, entries
from tests.support.sandbox import run_file, use_mechanism

GOLD = "the-gold-answer"
PEEK = 'cat ./* .git/* "$SWARMBOARD_SPEC_DIR"/* 2>/dev/null | grep -c the-gol[d]'


@pytest.fixture(params=MECHANISMS)
def mechanism(request, monkeypatch):
    use_mechanism(monkeypatch, request.param)
    return request.param


@pytest.fixture
def operator_file(settings):
    path = settings.DATA_DIR / "swarmboard.toml"
    yield path
    path.unlink(missing_ok=True)


def spec_text(line, head="", more=""):
    member = f"[[members]]\nname = 'ann'\nkind = 'command'\ncommand = '''{line}'''\n{more}"
    return f"goal = 'Guess.'\n{head}\n# {GOLD}\n{member}"


def replies(run):
    return [turn.texts.get("reply") or turn.texts["error"] for turn in entries(run, "turn")]


@pytest.mark.parametrize("name", ["run.toml", "run.spec"])
def test_by_default_a_script_beside_the_spec_runs_and_cannot_read_it(name, mechanism, tmp_path, project):
    (tmp_path / "agent.sh").write_text(f"echo VOTE: $({PEEK})")
    (tmp_path / "run.toml.bak").write_text(spec_text("true"))
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git/history").write_text(GOLD)
    assert replies(run_file(tmp_path / name, spec_text("sh agent.sh"), project)) == ["VOTE: 0\n"]
    unconfined = run_file(tmp_path / name, spec_text("sh agent.sh", more="sandbox = false"), project)
    assert replies(unconfined) == ["VOTE: 5\n"]
    assert entries(unconfined, "turn")[0].data["parameters"] == {"sandbox": False}


def test_a_copy_of_the_specs_folder_leaves_the_spec_out_and_a_check_is_confined(mechanism, tmp_path, project):
    head = f"mode = 'goal'\nworkspace = '.'\ncopy_workspace = true\nuntil = ['''check {PEEK}; true''']"
    run = run_file(tmp_path / "run.toml", spec_text("echo DONE", head), project)
    assert run.verified
    assert entries(run, "check")[0].texts["output"] == "0\n"


def test_members_of_an_experiment_see_no_task_grader_or_spec(mechanism, tmp_path, transactional_db):
    (tmp_path / "tasks.csv").write_text(f"id,goal,gold\na,Guess.,{GOLD}\n")
    (tmp_path / "answers.txt").write_text(GOLD)
    (tmp_path / "agent.sh").write_text(
        f"{PEEK} > seen; echo 'echo x > {tmp_path}/escaped' > code.sh; echo DONE"
    )
    grader = f"# {GOLD}\nsh code.sh; cat seen {tmp_path}/answers.txt; echo; cat {tmp_path}/tasks.csv; true"
    (tmp_path / "grade.sh").write_text(grader)
    member = "[[run.members]]\nname = 'ann'\nkind = 'command'\ncommand = 'sh agent.sh'"
    head = "tasks = 'tasks.csv'\ngrader = 'sh grade.sh'\nfreeze = ['answers.txt']\n[run]\nmode = 'goal'"
    (tmp_path / "study.toml").write_text(f"# {GOLD}\n{head}\n{member}")
    call_command("experiment", str(tmp_path / "study.toml"))
    output = entries(Experiment.objects.get().cells.get().run, "grade")[0].texts["output"]
    assert output.startswith(f"0\n{GOLD}\n")
    assert "Guess" not in output
    assert not (tmp_path / "escaped").exists()


def test_with_no_sandbox_nothing_starts_until_the_spec_says_so(monkeypatch, tmp_path, db):
    use_mechanism(monkeypatch, None)
    path, head = tmp_path / "run.toml", "mode = 'goal'\nuntil = ['check true']"
    path.write_text(spec_text("echo DONE", head))
    with pytest.raises(CommandError, match=r"(?s)members\[0\].sandbox.*sandbox = false.*check.sandbox"):
        call_command("run", str(path))
    assert not Run.objects.exists()
    path.write_text(spec_text("echo DONE", f"{head}\ncheck.sandbox = false", "sandbox = false"))
    call_command("run", str(path))
    assert entries(Run.objects.get(verified=True), "check")[0].data["sandbox"] is False


def test_with_no_sandbox_an_experiment_with_a_grader_is_refused_before_it_runs(monkeypatch, tmp_path, db):
    use_mechanism(monkeypatch, None)
    member = "[[run.members]]\nname = 'ann'\nkind = 'simulated'"
    (tmp_path / "study.toml").write_text(f"tasks = [{{id = 'a', goal = 'Go.'}}]\ngrader = 'true'\n{member}")
    with pytest.raises(CommandError, match=r"check\.sandbox"):
        call_command("experiment", str(tmp_path / "study.toml"))
    assert not Experiment.objects.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a folder away")
def test_root_is_told_of_a_workspace_that_its_commands_could_not_write_to(tmp_path, db):
    (tmp_path / "theirs").mkdir()
    os.chown(tmp_path / "theirs", 1234, 1234)
    (tmp_path / "run.toml").write_text(spec_text("echo DONE", "mode = 'goal'\nworkspace = 'theirs'"))
    with pytest.raises(CommandError, match="is another user's"):
        call_command("run", str(tmp_path / "run.toml"))


def test_from_the_web_only_the_operator_can_do_without(monkeypatch, operator_file, project, user):
    use_mechanism(monkeypatch, None)
    spec = parse_spec({"goal": "Guess.", "members": [command("ann", "coder")]})
    operator_file.write_text("[commands.coder]\ncommand = 'true'\n")
    with pytest.raises(SpecError, match="cannot confine"):
        start_run(spec, project, by=user)
    assert not Run.objects.exists()
    operator_file.write_text("[commands.coder]\ncommand = 'true'\nsandbox = false")
    assert start_run(spec, project, by=user)


@pytest.mark.parametrize(
    "field", [{"sandbox": False}, {"readable": ["/"]}, {"writable": ["/"]}, {"network": True}]
)
def test_the_web_cannot_say_what_a_command_reaches(field, operator_file):
    operator_file.write_text("[commands.coder]\ncommand = 'true'\n[checks.tests]\ncommand = 'true'")
    base = {"goal": "Go.", "mode": "goal", "until": ["check tests"], "protect": ["tests/**"]}
    member = command("ann", "coder")
    check_trust(parse_spec({**base, "members": [member]}), trusted=False)
    for more in ({"members": [member | field]}, {"members": [member], "check": field}):
        with pytest.raises(SpecError, match=rf"\.{next(iter(field))}: can only be given"):
            check_trust(parse_spec(base | more), trusted=False)


def test_landlock_alone_refuses_a_workspace_that_holds_the_spec(monkeypatch, tmp_path, db):
    use_mechanism(monkeypatch, "landlock")
    (tmp_path / "run.toml").write_text(spec_text("echo DONE", "mode = 'goal'"))
    with pytest.raises(CommandError, match=r"hide run\.toml inside the workspace"):
        call_command("run", str(tmp_path / "run.toml"))


@pytest.mark.parametrize("pattern", ["/etc/passwd", "../up", "", "!", "a**b", "**/**/**/x"])
def test_protect_takes_only_paths_inside_the_workspace(pattern):
    with pytest.raises(SpecError, match="protect"):
        parse_spec({"goal": "Go.", "members": [command("ann", "true")], "protect": [pattern]})
