"""What release 0.1.0 stored, and what it said about it."""

import json
import lzma
import subprocess
import tarfile
from pathlib import Path

from tests.support.services import postgresql_programs

FOLDER = Path(__file__).parent / "v0_1_0"
FACTS = json.loads((FOLDER / "facts.json").read_text())
RUNS = {name: stored["run"] for name, stored in FACTS["runs"].items()}
POSTS = {name: stored["posts"] for name, stored in FACTS["runs"].items()}
EXPERIMENTS = FACTS["experiments"]

RESCORED_THEN_WITHHELD = "rescored then withheld"
# 0.1.0 lost the withheld post's rescored vote, and a test must not hold later releases to that.
for spoiled in ("answer", "correct", "converged", "votes", "vote_history", "unparsed"):
    del RUNS[RESCORED_THEN_WITHHELD][spoiled]


def unpack(name, folder):
    with tarfile.open(FOLDER / name) as archive:
        archive.extractall(folder, filter="data")
    return folder


def restore_dump(url):
    """The dump has the schema of 0.1.0, so later migrations meet real rows."""
    command = [postgresql_programs() / "psql", "-X", "--single-transaction", "--set=ON_ERROR_STOP=1", url]
    dump = lzma.decompress((FOLDER / "postgresql.sql.xz").read_bytes())
    subprocess.run(command, input=dump, stdout=subprocess.DEVNULL, check=True)


def narrowed(found, expected):
    """Leaves out the fields that `expected` lacks, since later releases may add some."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: narrowed(found[key], expected[key]) for key in expected if key in found}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return [narrowed(*pair) for pair in zip(found, expected, strict=True)]
    return found


def assert_holds(found, expected):
    narrow = narrowed(found, expected)
    assert narrow == expected, f"Found {narrow}\nExpected {expected}"
