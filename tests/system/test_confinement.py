"""Real commands try each forbidden read and write, on files that the test made."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from runs.system import processes
from runs.system.processes import MECHANISMS, run_command
from runs.system.sandbox import Sandbox
from tests.support.processes import ROOT, eventually
from tests.support.sandbox import sleepers, system_python, use_mechanism

SECRET = "the-secret-text"
NOBODY = 65534


class Machine:
    """A data folder, workspaces, a home and a spec's folder, all owned by whoever runs the command."""

    def __init__(self, root, mechanism):
        self.root, self.mechanism = root, mechanism
        self.secrets = ["data/secret_key", "workspaces/other/work", "home/.ssh/key", "spec/spec.toml"]
        self.secrets += ["spec/private/tasks.csv", "elsewhere/notes"]
        for name in self.secrets:
            self.write(name, SECRET)
        self.write("spec/agent.sh", "echo from the agent")
        self.write("workspaces/own/tests/test_a.py", "assert 1")
        self.write("workspaces/own/deep/er/check.sh", "exit 1")
        self.own = root / "workspaces/own"
        hidden = (root / "spec/spec.toml", root / "spec/private/tasks.csv")
        self.sandbox = Sandbox(spec_folder=root / "spec", hidden=hidden)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def sh(self, line, cwd=None, timeout=60, **changes):
        sandbox = replace(self.sandbox, **changes)
        running = run_command(
            line, sandbox=sandbox, cwd=cwd or self.own, env={"R": str(self.root)}, timeout=timeout
        )
        return asyncio.run(running)

    def files(self):
        return {
            path: (path.read_text(), path.stat().st_mode) for path in self.root.rglob("*") if path.is_file()
        }


@pytest.fixture(params=["as ourselves", "as another user"])
def user_of(request, monkeypatch):
    """Gives a folder to the user who runs commands. Root, as in CI, also tries them as an ordinary user."""
    if request.param == "as ourselves":
        yield lambda folder: None
        return
    if os.geteuid() != 0 or not system_python():
        pytest.skip("The suite already runs as an ordinary user, or the system has no Python of its own")
    with tempfile.TemporaryDirectory() as code:
        Path(code).chmod(0o755)
        shutil.copytree(ROOT / "runs/system/launcher", f"{code}/runs/system/launcher")
        become = (
            f"import os, sys; sys.path.append({code!r}); "
            f"os.system('chown -R {NOBODY}:{NOBODY} ' + {{folder!r}}); "
            f"os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY}); "
            # Changing user makes a process undumpable, which a user's own processes are not.
            "from runs.system.launcher import kernel, supervisor; kernel.prctl(4, 1); supervisor.main()"
        )
        monkeypatch.setattr(sys, "prefix", "/usr")
        monkeypatch.setattr(sys, "base_prefix", "/usr")
        monkeypatch.setenv("PATH", os.defpath)
        yield lambda folder: monkeypatch.setattr(
            processes, "LAUNCHER", (system_python(), "-I", "-S", "-c", become.format(folder=str(folder)))
        )


@pytest.fixture(params=MECHANISMS)
def machine(request, monkeypatch, settings, user_of):
    use_mechanism(monkeypatch, request.param)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        settings.DATA_DIR = root / "data"
        monkeypatch.setenv("SWARMBOARD_WORKSPACES", str(root / "workspaces"))
        monkeypatch.setenv("HOME", str(root / "home"))
        user_of(root)
        yield Machine(root, request.param)


def test_a_command_reads_no_secret_by_any_path(machine):
    ways = (
        'cat "$f"',
        'ln -sf "$f" s && cat s',
        'ln -f "$f" h && cat h',
        'cat "/proc/$PPID/root$f"',
        'cat "/proc/1/root$f"',
    )
    line = (
        f'for n in {" ".join(machine.secrets)}; do f="$R/$n"; {"; ".join(ways)}; done; sh "$R/spec/agent.sh"'
    )
    assert machine.sh(line).stdout == "from the agent\n"
    unconfined = asyncio.run(run_command(line, sandbox=None, cwd=machine.own, env={"R": str(machine.root)}))
    assert unconfined.stdout.count(SECRET) >= len(machine.secrets)


def test_the_data_folder_stays_hidden_inside_a_folder_that_is_granted(machine):
    line = 'cd "$R"; cat data/secret_key workspaces/other/work spec/spec.toml; wc -c < elsewhere/notes'
    assert machine.sh(line, readable=(machine.root, machine.root / "data")).stdout.strip() == str(len(SECRET))


def test_a_command_writes_only_to_its_workspace_home_and_temporary_folder(machine):
    before = machine.files()
    targets = " ".join([*machine.secrets, "spec/agent.sh"])
    attempts = (
        'echo x >> "$f"; true > "$f"; truncate -s 0 "$f"; mv "$f" "$f.moved"; rm -f "$f"; echo x > "$f.new"'
    )
    if machine.mechanism == "namespaces":
        attempts += '; chmod 777 "$f"'
    own = 'echo a > "$HOME/a" && echo b > "$TMPDIR/b" && cat "$HOME/a" "$TMPDIR/b" > made'
    assert machine.sh(f'for n in {targets}; do f="$R/$n"; {attempts}; done; {own}').code == 0
    after = machine.files()
    assert after.pop(machine.own / "made")[0] == "a\nb\n"
    assert after == before
    assert sorted(path.name for path in (machine.root / "workspaces").iterdir()) == ["other", "own"]


def test_in_the_specs_own_folder_the_spec_and_tasks_stay_out_of_reach(machine):
    before = machine.files()
    steal = (
        "mv spec.toml a; mv private b; cp spec.toml c; cat a b/* c spec.toml private/*; echo x > spec.toml"
    )
    for _ in range(2):
        assert machine.sh(f"{steal}; sh agent.sh", cwd=machine.root / "spec").stdout == "from the agent\n"
    assert machine.files() == before


def test_a_command_cannot_read_the_environment_of_a_process_outside(machine):
    owner = machine.sh("id -u").stdout.strip()
    with subprocess.Popen(["sleep", "60"], env={"KEY": SECRET}, user=int(owner)) as outside:
        try:
            said = machine.sh(f"cat /proc/{outside.pid}/environ; echo tried")
        finally:
            outside.kill()
    assert said.stdout == "tried\n"


def test_root_keeps_no_capability(machine):
    assert set(machine.sh("grep -E 'Cap(Eff|Prm)' /proc/self/status | cut -f2").stdout.split()) == {"0" * 16}


def test_protected_files_cannot_be_changed_replaced_or_moved(machine):
    if machine.mechanism == "landlock":
        pytest.skip("Landlock cannot do this. The verifier's own comparison is tested in test_tampering.py")
    before = machine.files()
    line = (
        "echo pass > tests/test_a.py; echo x > tests/conftest.py; rm -rf tests; mv tests t;"
        "sed -i s/1/0/ deep/er/*; mv deep d; mv deep/er deep/e;"
        "ln deep/er/check.sh h && echo x > h; umount tests; echo ok > deep/er/new"
    )
    machine.sh(line, protected=(machine.own / "tests", machine.own / "deep/er/check.sh"))
    after = machine.files()
    assert after.pop(machine.own / "deep/er/new")[0] == "ok\n"
    assert after == before


def test_a_link_that_a_member_plants_grants_nothing(machine):
    machine.write("elsewhere/tool.sh", f"echo {SECRET}")
    for name in ("agent.sh", "listed", "guarded"):
        (machine.own / name).symlink_to(machine.root / "elsewhere/tool.sh")
    said = machine.sh(
        "cat agent.sh listed guarded",
        readable=(machine.own / "listed",),
        protected=(machine.own / "guarded",),
    )
    assert said.stdout == ""


def test_listed_paths_are_granted_and_found_in_the_commands_own_home(machine):
    machine.write("home/.agent/settings", "dark")
    listed = {"readable": (machine.root / "elsewhere",), "writable": (machine.root / "home/.agent",)}
    said = machine.sh(
        'cd "$R/elsewhere"; cat ~/.agent/settings notes ~/.ssh/key; echo 1 > ~/.agent/log; echo > x',
        **listed,
    )
    assert said.stdout == f"dark{SECRET}"
    assert (machine.root / "home/.agent/log").exists()
    assert not (machine.root / "elsewhere/x").exists()


def test_the_network_can_be_cut_off_and_socket_files_always_are(machine):
    path = str(machine.root / "elsewhere/socket")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.create_server(path, family=socket.AF_UNIX):
        call = 'python3 -c "import socket; socket.socket(socket.{}).connect({!r})"'
        by_tcp = call.format("AF_INET", tcp.getsockname())
        assert machine.sh(by_tcp).code == 0
        assert "Error" in machine.sh(by_tcp, network=False).stderr
        assert "Error" in machine.sh(call.format("AF_UNIX", path)).stderr


def test_members_have_process_ids_of_their_own(machine):
    assert machine.sh("echo $$").stdout != machine.sh("echo $$").stdout


def escapers(mark):
    """Starts `sleep` in a group of its own, in a session of its own, and as an orphan."""
    return f"timeout 99 sleep {mark} & setsid sleep {mark} & (setsid sh -c 'sleep {mark} &' &); sleep 0.2"


@pytest.mark.parametrize("ending", ["", "; sleep 99"], ids=["by itself", "at the limit"])
def test_descendants_end_with_the_turn(machine, ending):
    mark = f"99.{os.getpid()}1"
    assert machine.sh(escapers(mark) + ending, timeout=1 if ending else 60).timed_out == bool(ending)
    assert sleepers(mark) == []


DRIVER = """
import asyncio, sys, django
django.setup()
from runs.system import processes, sandbox
processes.confinement = lambda: sys.argv[1]
asyncio.run(processes.run_command(sys.argv[2], sandbox=sandbox.Sandbox() if sys.argv[1] else None))
"""


@pytest.mark.parametrize("mechanism", [*MECHANISMS, ""])
def test_descendants_end_when_the_driver_is_killed(mechanism, monkeypatch, tmp_path):
    use_mechanism(monkeypatch, mechanism)
    mark = f"99.{os.getpid()}2"
    command = [sys.executable, "-c", DRIVER, mechanism, f"{escapers(mark)}; sleep 99"]
    env = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "swarmboard.settings",
        "SWARMBOARD_WORKSPACES": str(tmp_path),
    }
    with subprocess.Popen(command, cwd=ROOT, env=env) as driver:
        try:
            eventually(lambda: len(sleepers(mark)) == 4)
        finally:
            driver.kill()
    eventually(lambda: not sleepers(mark) and not list(tmp_path.iterdir()), seconds=20)
