"""Files that arrive through the web: kept in the database until a worker has imported them."""

import time
from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import PurePosixPath
from threading import BoundedSemaphore
from typing import IO, NamedTuple

from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from boards.models import Project, Role
from boards.text import quoted, storable
from runs.access import Person, projects_for, require_not_archived
from runs.formats.files import MB
from runs.importers.models import Upload, UploadPiece
from runs.importers.pacing import Step, write_in_turns
from runs.importers.pieces import PIECE_BYTES, weight_of
from runs.importers.tasks import import_upload

MAX_BYTES = 1024 * MB
MAX_FILES = 20_000
# With room for the list of names, and the rest of a form.
MAX_BODY_BYTES = MAX_BYTES + 4 * MB
_LONGEST_NAME, _LONGEST_PATH = 240, 900
_ABANDONED_AFTER = timedelta(days=1)

_waiters = BoundedSemaphore(3)


class BadUpload(ValueError):
    pass


class Sent(NamedTuple):
    """The next `size` bytes of `stream` are the file."""

    path: str
    size: int
    stream: IO[bytes]


def receive(files: list[Sent], project: Project, by: User, format: str = "") -> Upload:
    require_not_archived(project)
    if len(files) > MAX_FILES or sum(file.size for file in files) > MAX_BYTES:
        raise BadUpload(f"An upload holds at most {MAX_FILES:,} files and {MAX_BYTES // MB:,} MB.")
    paths = _distinct(_relative(file.path) for file in files)
    Upload.objects.filter(received=False, created_at__lt=timezone.now() - _ABANDONED_AFTER).delete()
    tops = list(dict.fromkeys(path.parts[0] for path in paths))
    name = tops[0] + (f" and {len(tops) - 1:,} more" if len(tops) > 1 else "")
    upload = Upload.objects.create(project=project, by=by, format=format, name=name)
    pieces = (piece for pair in zip(paths, files, strict=True) for piece in _pieces(upload, *pair))
    write_in_turns(Step(piece.save, weight_of(len(piece.data)), 1) for piece in pieces)
    with transaction.atomic():
        Upload.objects.filter(pk=upload.pk).update(received=True)
        import_upload.enqueue(upload.id)
    return upload


def upload_for(user: Person, upload_id: str) -> Upload:
    """Only its sender sees it: the reason for skipping a file can quote that file."""
    own = Upload.objects.filter(by=user.pk, project__in=projects_for(user, Role.RUNNER))
    if upload := own.select_related("project").filter(pk=upload_id).first():
        return upload
    raise Http404("There is no such import.")


def wait_for(upload: Upload, seconds: float) -> None:
    """Waiting holds one of the server's few request threads, so it returns at once if others already wait."""
    if not _waiters.acquire(blocking=False):
        return
    try:
        deadline = time.monotonic() + seconds
        while upload.result is None and time.monotonic() < deadline:
            time.sleep(0.05)
            upload.refresh_from_db(fields=["progress", "result"])
    finally:
        _waiters.release()


def _pieces(upload: Upload, path: PurePosixPath, file: Sent) -> Iterator[UploadPiece]:
    for start in range(0, file.size or 1, PIECE_BYTES):
        yield UploadPiece(
            upload=upload, path=str(path), data=file.stream.read(min(PIECE_BYTES, file.size - start))
        )


def _relative(sent: str) -> PurePosixPath:
    """No name can lead out of the upload's folder, on any system."""
    plain = storable(sent).replace("\\", "/").replace(":", "_")
    parts = [part for part in plain.split("/") if part.strip(". ")]
    if (
        not parts
        or max(len(part.encode()) for part in parts) > _LONGEST_NAME
        or len(plain.encode()) > _LONGEST_PATH
    ):
        raise BadUpload(f"The file name {quoted(sent)} is empty or too long. Rename the file.")
    return PurePosixPath(*parts)


def _distinct(paths: Iterable[PurePosixPath]) -> list[PurePosixPath]:
    """Two files of one name are both kept. Some file systems ignore case."""
    taken: dict[str, PurePosixPath] = {}
    for number, path in enumerate(paths, 1):
        while str(path).casefold() in taken:
            path = path.with_stem(f"{path.stem} ({number})")
        taken[str(path).casefold()] = path
    folders = {str(folder).casefold() for path in taken.values() for folder in path.parents}
    if clash := next((taken[name] for name in taken if name in folders), None):
        raise BadUpload(f"{quoted(str(clash))} names both a file and a folder. Rename one.")
    return list(taken.values())
