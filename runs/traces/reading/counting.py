"""Counts the spans in a protobuf request without decoding it.

An empty span takes two bytes to send and over a hundred to hold, so a limit on bytes alone bounds nothing.
"""

from collections.abc import Iterator

_VARINT, _LENGTH_PREFIXED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}
# A request holds resources, which hold scopes, which hold spans.
_LEVELS = 3


def has_more_parts_than(body: bytes, most: int) -> bool:
    """Whether its resources, scopes and spans come to more than that. Damage is left for the decoder."""
    try:
        return any(count > most for count, _ in enumerate(_parts(body, 0, len(body), _LEVELS), 1))
    except LookupError:
        return False


def _parts(body: bytes, at: int, end: int, levels: int) -> Iterator[None]:
    while at < end:
        yield None
        tag, at = _varint(body, at)
        if tag & 7 == _VARINT:
            _, at = _varint(body, at)
        elif tag & 7 == _LENGTH_PREFIXED:
            length, at = _varint(body, at)
            is_list = tag >> 3 == (1 if levels == _LEVELS else 2)
            if is_list and levels > 1:
                yield from _parts(body, at, at + length, levels - 1)
            at += length
        else:
            at += _FIXED_BYTES[tag & 7]


def _varint(body: bytes, at: int) -> tuple[int, int]:
    """Returns the number, and where it ends."""
    number = 0
    for index in range(10):
        number |= (body[at + index] & 0x7F) << 7 * index
        if body[at + index] < 0x80:
            return number, at + index + 1
    raise IndexError
