"""What workers do for imports."""

import logging
import time
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.db import OperationalError
from django.tasks import task

from runs.importers.models import Upload
from runs.importers.pieces import discard_pieces, laid_out
from runs.tasks import stopping

if TYPE_CHECKING:
    from runs.importers.importing import Progress

logger = logging.getLogger(__name__)

REPORT_EVERY = 0.5
FAILED = "the import failed on the server, whose log has the cause; send it again to carry on"


class _Stopping(Exception):
    pass


class _Watcher:
    def __init__(self, upload: Upload) -> None:
        self._row, self._due = Upload.objects.filter(pk=upload.pk), 0.0

    def __call__(self, progress: "Progress") -> None:
        if stopping.is_set():
            raise _Stopping
        if time.monotonic() >= self._due:
            self._row.update(progress=asdict(progress))
            self._due = time.monotonic() + REPORT_EVERY


@task
def import_upload(upload_id: str) -> None:
    """Safe to run again after a kill: an import carries on from what it had stored."""
    upload = Upload.objects.select_related("project", "by").get(pk=upload_id)
    if upload.result is None:
        try:
            result = _import(upload)
        except _Stopping:
            import_upload.enqueue(upload_id)
            return
        Upload.objects.filter(pk=upload_id, result__isnull=True).update(result=result)
    discard_pieces(upload)


def _import(upload: Upload) -> dict[str, Any]:
    from runs.importers.importing import Import

    importer = Import(upload.project, upload.by, upload.format or None, _Watcher(upload))
    try:
        with laid_out(upload) as folder:
            return importer.of([(folder, "")])
    except (_Stopping, OperationalError):
        raise
    except Exception:
        # Trying again would fail again, and leave the sender watching a bar that never ends.
        logger.exception("Import %s failed", upload.id)
        importer.skip(importer.progress.path or upload.name, FAILED)
        return importer.result()
