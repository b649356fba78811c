"""The folder that a command exports to."""

import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.management import CommandError

from boards.chain import BrokenChain
from boards.posts import Head
from runs.experiments.models import Experiment
from runs.export.checking import MALFORMED
from runs.export.derived import RUN_FILES
from runs.export.description import read_description
from runs.export.exporting import export
from runs.export.log import LOG, board_of
from runs.export.manifest import MANIFEST, OWN_FILES, RUNS
from runs.export.refusal import NotExportable
from runs.kit.commands import BadInput
from runs.models import Run


def ready_folder(folder: Path, subject: Run | Experiment | None = None) -> None:
    """An export may be someone's only copy, so only a later export of the same subject replaces it."""
    names = (MANIFEST, RUNS, *OWN_FILES) if isinstance(subject, Experiment) else RUN_FILES
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        taken = [name for name in names if (folder / name).exists()]
    except OSError as error:
        raise BadInput(f"--out: cannot write to {folder}: {error.strerror}.") from None
    if taken and (subject is None or subject.id != _exported_in(folder)):
        raise BadInput(f"--out: {folder} already holds {taken[0]}, which would be lost. Name another folder.")


def export_to(subject: Run | Experiment, folder: Path) -> Head:
    try:
        return export(subject, folder)
    except NotExportable as refusal:
        raise CommandError(str(refusal)) from None
    except OSError as error:
        raise CommandError(f"The export to {folder} failed: {error.strerror}.") from None


def _exported_in(folder: Path) -> str | None:
    with suppress(OSError, BrokenChain, *MALFORMED):
        return board_of(folder / LOG) if (folder / LOG).exists() else read_description(folder).id
    return None
