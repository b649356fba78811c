"""Opening the files that users hand us, within stated limits: text, JSON and ZIP."""

import hashlib
import json
import re
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

MB = 1024 * 1024
MAX_DOCUMENT = 256 * MB
MAX_DEPTH = 100
MAX_UNPACKED = 4096 * MB
MAX_ZIP_MEMBERS = 200_000
# Real logs shrink up to about 50 times. A small archive may exceed that: it can do no harm.
MAX_EXPANSION = 200
HARMLESS_SIZE = 32 * MB

type Archive = zipfile.ZipFile

_DECODER = json.JSONDecoder()
_STARTS_AS_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{\]])')
_SPACE = re.compile(r"\s*")


class BadFile(ValueError):
    """A file that cannot be read. The message names the place and the cause, but not the file."""


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as stream:
            yield stream
    except UnicodeDecodeError:
        raise BadFile("the file is not UTF-8 text; save it as UTF-8 (in Excel, 'CSV UTF-8')") from None
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror}") from None


def lines_of(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_DOCUMENT + 1):
        yield _within_size(line)


def starts_as_json(path: Path) -> bool:
    with open_text(path) as stream:
        return path.suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(
            _STARTS_AS_JSON.match(stream.read(4096))
        )


def json_documents(path: Path, decoder: json.JSONDecoder = _DECODER) -> Iterator[tuple[int, Any]]:
    """Each top-level JSON value with the line it starts on. JSON Lines are read a line at a time."""
    with open_text(path) as stream:
        for number, line in enumerate(lines_of(stream), 1):
            try:
                documents = list(_decode_all(line, number, decoder))
            except json.JSONDecodeError as error:
                if not error.msg.startswith("Expecting") or line[error.pos :].strip():
                    raise _damaged(error, number, at_end=not stream.read(1)) from None
                yield from json_in(_within_size(line + stream.read(MAX_DOCUMENT)), number, decoder)
                return
            yield from documents


def json_records(documents: Iterable[tuple[int, Any]]) -> Iterator[tuple[str, Any]]:
    """Each record with its place, whether they come one a line or in an array."""
    for line, document in documents:
        if isinstance(document, list):
            yield from ((f"item {number}", record) for number, record in enumerate(document, 1))
        else:
            yield f"line {line}", document


def json_in(
    text: str, first_line: int = 1, decoder: json.JSONDecoder = _DECODER
) -> Iterator[tuple[int, Any]]:
    try:
        yield from _decode_all(text, first_line, decoder)
    except json.JSONDecodeError as error:
        raise _damaged(error, first_line, at_end=True) from None


def _decode_all(text: str, line: int, decoder: json.JSONDecoder) -> Iterator[tuple[int, Any]]:
    counted = end = 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, start)
        counted = start
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise _too_deep(line) from None
        except json.JSONDecodeError:
            raise
        except ValueError:
            raise BadFile(f"line {line}: a number has thousands of digits") from None
        openings = text.count("[", start, end) + text.count("{", start, end)
        if openings > MAX_DEPTH and _is_too_deep(value):
            raise _too_deep(line)
        yield line, value


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        if not nests:
            return False
        level = [child for nest in nests for child in (nest.values() if isinstance(nest, dict) else nest)]
    return True


def _too_deep(line: int) -> BadFile:
    return BadFile(f"line {line}: the JSON is nested more than {MAX_DEPTH} levels deep")


def _damaged(error: json.JSONDecodeError, first_line: int, *, at_end: bool) -> BadFile:
    place = f"line {first_line + error.lineno - 1}, column {error.colno}"
    rest = error.doc[error.pos :].strip()
    if at_end and (not rest or error.msg.startswith("Unterminated")):
        return BadFile(f"{place}: the JSON stops in the middle, so the file seems to be cut off")
    return BadFile(f"{place}: not valid JSON ({error.msg.removesuffix(' at').lower()}, at {rest[:20]!r})")


def _within_size(text: str) -> str:
    if len(text) > MAX_DOCUMENT:
        raise BadFile(f"one line or JSON document is larger than {MAX_DOCUMENT // MB} MB; split the file")
    return text


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_zip(path: Path) -> bool:
    return starts_with(path, b"PK\x03\x04", b"PK\x05\x06")


def starts_with(path: Path, *signatures: bytes) -> bool:
    try:
        with path.open("rb") as stream:
            return stream.read(8).startswith(signatures)
    except OSError as error:
        raise BadFile(f"the file cannot be read: {error.strerror}") from None


@contextmanager
def open_zip(path: Path) -> Iterator[Archive]:
    """The sizes that an archive declares can be trusted: zipfile never unpacks a member past its own."""
    try:
        with zipfile.ZipFile(path) as archive:
            _refuse_bomb(archive, path.stat().st_size)
            yield archive
    except (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, NotImplementedError) as error:
        raise BadFile(f"the ZIP archive is damaged or cut off ({error})") from None


def _refuse_bomb(archive: Archive, packed: int) -> None:
    members = archive.infolist()
    if len(members) > MAX_ZIP_MEMBERS:
        raise BadFile(f"the ZIP archive holds {len(members):,} files; the limit is {MAX_ZIP_MEMBERS:,}")
    if any(member.flag_bits & 1 for member in members):
        raise BadFile("the ZIP archive is protected by a password; save it without one")
    size = sum(member.file_size for member in members)
    if size > min(MAX_UNPACKED, max(HARMLESS_SIZE, packed * MAX_EXPANSION)):
        raise BadFile(
            f"the ZIP archive expands from {packed / MB:,.1f} MB to {size / MB:,.0f} MB; the limits are "
            f"{MAX_EXPANSION} times its size and {MAX_UNPACKED // MB:,} MB"
        )


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    """A temporary folder with the archive's files. zipfile keeps each inside it, and makes no links."""
    with tempfile.TemporaryDirectory(prefix="swarmboard-") as folder:
        with open_zip(path) as archive:
            try:
                archive.extractall(folder)
            except (OSError, ValueError) as error:
                raise BadFile(f"the ZIP archive cannot be unpacked ({error})") from None
        yield Path(folder)


def read_member(archive: Archive, name: str) -> bytes:
    size = archive.getinfo(name).file_size
    if size > MAX_DOCUMENT:
        raise BadFile(f"{name} is larger than {MAX_DOCUMENT // MB} MB")
    with archive.open(name) as member:
        # Without a size, zipfile inflates everything before it notices that the header lied.
        return member.read(size + 1)


def json_member(archive: Archive, name: str) -> Any:
    try:
        documents = [document for _, document in json_in(read_member(archive, name).decode("utf-8-sig"))]
    except (BadFile, UnicodeDecodeError) as error:
        raise BadFile(f"{name}: {error}") from None
    if len(documents) != 1:
        raise BadFile(f"{name}: expected one JSON document, found {len(documents)}")
    return documents[0]
