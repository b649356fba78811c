"""`SHA256SUMS` lists every file of an experiment's export. Its own digest is the export's head."""

from itertools import zip_longest
from pathlib import Path

from runs.export.derived import REPORT, RUN_FILES
from runs.formats.files import file_digest

MANIFEST = "SHA256SUMS"
EXPERIMENT = "experiment.json"
DESIGN = "design.json"
RUNS = "runs"
RESULTS = (DESIGN, "report.json", "runs.csv", "arms.csv", "contrasts.csv")
OWN_FILES = (EXPERIMENT, *RESULTS, REPORT)


def run_folders(folder: Path) -> list[Path]:
    return sorted(path for path in (folder / RUNS).glob("*") if path.is_dir())


def manifest_lines(folder: Path) -> list[str]:
    """In the format of `sha256sum`."""
    names = [*OWN_FILES, *(f"{RUNS}/{run.name}/{name}" for run in run_folders(folder) for name in RUN_FILES)]
    return [f"{file_digest(folder / name)}  {name}\n" for name in names]


def first_unlisted(folder: Path) -> str | None:
    """The first file that is not as the manifest lists it."""
    listed = (folder / MANIFEST).read_bytes().splitlines(keepends=True)
    for line, found in zip_longest(listed, manifest_lines(folder)):
        if found is None or line != found.encode(errors="replace"):
            return (found or line.decode(errors="replace"))[66:].strip() or MANIFEST
    return None
