"""`log.ndjson`: each entry's hashed JSON on one line, with its hash and its texts added as two last keys."""

import re
from collections.abc import Iterator
from pathlib import Path

import orjson

from boards.chain import BrokenChain, Record, Sealed, record_of
from boards.masking import Withheld
from runs.formats.files import MAX_DOCUMENT

LOG = "log.ndjson"

# Inside a JSON string these quotes would be escaped, so the last match is always ours.
_HASH_KEY = b',"hash":"'


def line_of(sealed: Sealed) -> bytes:
    added = orjson.dumps({"hash": sealed.hash, "content": sealed.texts})
    return b"%s,%s\n" % (sealed.body.encode()[:-1], added[1:])


def sealed_in(path: Path) -> Iterator[Sealed]:
    """Raises `BrokenChain` at a line that is not, byte for byte, one that `line_of` writes."""
    with path.open("rb") as stream:
        for seq, line in enumerate(iter(lambda: stream.readline(2 * MAX_DOCUMENT), b""), 1):
            body, _, rest = line.rpartition(_HASH_KEY)
            try:
                added = orjson.loads(b"{" + _HASH_KEY[1:] + rest)
                sealed = Sealed(body.decode() + "}", added["hash"], added["content"])
            except (ValueError, KeyError):
                raise BrokenChain(seq, "is not a readable entry") from None
            if line_of(sealed) != line:
                raise BrokenChain(seq, "has been rewritten: its spacing, escapes or line end differ")
            yield sealed


def records_in(path: Path, *types: str) -> Iterator[Record]:
    """The entries of these types, or all. Unchecked: for a log that has just been written or verified."""
    return map(withheld_in_log(path).mask, _unmasked_in(path, *types))


def withheld_in_log(path: Path) -> Withheld:
    return Withheld.by(_unmasked_in(path, "withheld"))


def _unmasked_in(path: Path, *types: str) -> Iterator[Record]:
    wanted = re.compile("|".join(f'"{type}"' for type in types).encode())
    with path.open("rb") as stream:
        for line in filter(wanted.search, stream):
            entry = orjson.loads(line)
            if not types or entry["type"] in types:
                yield record_of(entry, entry["hash"], entry["content"])


def board_of(path: Path) -> str:
    return str(next(sealed_in(path)).open().data["board"])
