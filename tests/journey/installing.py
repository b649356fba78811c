"""Swarmboard as a user installs it: in an environment of its own, away from the checkout."""

import os
import shutil
import subprocess
import sys

from tests.support.processes import ROOT, Background, Server
from tests.support.requiring import require


def uv(*arguments, cwd=ROOT):
    program = require(os.environ.get("UV") or shutil.which("uv"), "uv is not installed")
    finished = subprocess.run([program, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


class Installed:
    """The command, with a home folder of its own. It has the locked versions and no extras."""

    def __init__(self, package, home):
        self.home = home
        home.mkdir()
        (pins := home / "pins.txt").write_text(uv("export", "--frozen", "--no-emit-project", "--no-hashes"))
        uv("venv", "--python", sys.executable, "tool", cwd=home)
        uv("pip", "install", "--python", home / "tool", "--constraint", pins, package, cwd=home)
        self.data = home / "data"
        env = {"SWARMBOARD_DATA": str(self.data), "DATABASE_URL": "", "PYTHONDONTWRITEBYTECODE": ""}
        self._place = {"command": [str(home / "tool/bin/swarmboard")], "cwd": home, "env": env}

    def start(self, *arguments, **env):
        return Background(*arguments, **{**self._place, "env": self._place["env"] | env})

    def serve(self, subcommand="serve"):
        return Server(subcommand=subcommand, **self._place)

    def run(self, *arguments, exits=0, **env):
        """All that it printed."""
        with self.start(*arguments, **env) as command:
            assert command.process.wait() == exits, command.output
            return command.output
