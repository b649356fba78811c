"""Exports a run or an experiment, to a folder or as a ZIP archive, and notes it in the audit trail."""

import tempfile
import zipfile
from pathlib import Path

from django.contrib.auth.models import User
from django.http import FileResponse

from boards.posts import Head
from runs.audit.trail import add_to_trail
from runs.experiments.models import Experiment
from runs.export.experiment import write_experiment
from runs.export.writing import write_run
from runs.models import Run


def export(subject: Run | Experiment, folder: Path, by: User | None = None) -> Head:
    if isinstance(subject, Run):
        head = write_run(subject, folder)
        add_to_trail("export", by, run=subject, head=head.hash)
    else:
        head = write_experiment(subject, folder)
        add_to_trail("export", by, project=subject.project, experiment=subject.id, head=head.hash)
    return head


def download(subject: Run | Experiment, by: User) -> FileResponse:
    name = f"{'run' if isinstance(subject, Run) else 'experiment'}-{subject.id}"
    packed = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with tempfile.TemporaryDirectory(prefix="swarmboard-") as scratch:
        head = export(subject, Path(scratch, name), by)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for path in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
                archive.write(path, path.relative_to(scratch))
    packed.seek(0)
    headers = {"Swarmboard-Head": head.hash, "Cache-Control": "no-store"}
    return FileResponse(packed, as_attachment=True, filename=f"{name}.zip", headers=headers)
