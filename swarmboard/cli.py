"""The `swarmboard` command, which `manage.py` runs too."""

import atexit
import gc
import os
import sys
import tempfile
from importlib.metadata import version

OVERVIEW = """\
usage: swarmboard COMMAND [options]

Run groups of LLM agents on an append-only board, watch them live, and keep the record.

Start here
  demo         Serve an example archive with a simulated swarm running live
  serve        Serve the archive, with a worker
  login        Print a one-time sign-in link
  token        Print a new API token

Run agents
  run          Run a spec file to its end
  experiment   Run a design of many runs, and report on it
  replay       Run again with one member swapped, or fork from a round
  protocols    List the published designs that a spec can name
  attribute    Measure, by replays, which member or post decided a run
  worker       Start one more worker

Read the archive
  list         List runs
  show         Show one run
  report       Report on an experiment
  audit        Check that an experiment followed its design
  scan         Label many runs, by a pattern or a question put to a model
  import       Bring in other tools' logs
  rescore      Read an import's votes again, with another extractor
  export       Write a run or an experiment to a folder
  verify       Check the record of a run, an export, or everything

Look after a server
  backup               Copy the data folder, even while it is in use
  move_to_postgresql   Copy the SQLite archive into the database at DATABASE_URL

`swarmboard COMMAND --help` gives a command's options; `swarmboard help` adds Django's commands.
"""


def main() -> None:
    _collect_garbage_seldom()
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    if arguments in ([], ["-h"], ["--help"]):
        print(OVERVIEW, end="")
    elif arguments == ["--version"]:
        print(version("swarmboard"))
    elif arguments[0] == "demo":
        _in_own_folder(arguments)
    else:
        _execute(arguments)


def _collect_garbage_seldom() -> None:
    """Starting Django and holding many runs make objects that last, which Python would keep scanning."""
    gc.set_threshold(20_000, 10, 10)
    # Nor is there any point in scanning them all once more on the way out.
    atexit.register(gc.freeze)


def _in_own_folder(arguments: list[str]) -> None:
    # Settings are read once, so the demo must leave the user's archive before Django starts.
    for name in ("DATABASE_URL", "REDIS_URL", "SWARMBOARD_URL", "SWARMBOARD_SECRET_KEY"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="swarmboard-demo-", ignore_cleanup_errors=True) as folder:
        os.environ["SWARMBOARD_DATA"] = os.path.join(folder, "data")  # noqa: PTH118
        _execute(arguments)


def _execute(arguments: list[str]) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarmboard.settings"
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import ManagementUtility, get_commands

    try:
        import swarmboard.settings  # noqa: F401
    except ImproperlyConfigured as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    try:
        ManagementUtility(["swarmboard", *arguments]).execute()
    except SystemExit as stop:
        # Django exits 1 on an unknown command, which is bad input.
        sys.exit(2 if stop.code == 1 and arguments[0] not in get_commands() else stop.code)
