"""The pieces in which an upload waits in the database, until a worker has imported it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.db.models.functions import Length

from runs.formats.files import MB
from runs.importers.models import Upload, UploadPiece
from runs.importers.pacing import BATCH, Step, write_in_turns

PIECE_BYTES = 2 * MB


@contextmanager
def laid_out(upload: Upload) -> Iterator[Path]:
    """A temporary folder that holds the upload's files."""
    with tempfile.TemporaryDirectory(prefix="swarmboard-") as folder:
        for key in list(upload.pieces.order_by("pk").values_list("pk", flat=True)):
            piece = UploadPiece.objects.get(pk=key)
            path = Path(folder, piece.path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as stream:
                stream.write(piece.data)
        yield Path(folder)


def discard_pieces(upload: Upload) -> None:
    sizes = list(upload.pieces.values_list("pk", Length("data")))
    write_in_turns(Step(upload.pieces.filter(pk=key).delete, weight_of(size), 1) for key, size in sizes)


def weight_of(size: int) -> int:
    return 2 + BATCH * size // (2 * PIECE_BYTES)
