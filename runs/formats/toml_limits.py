"""Finds TOML that would cost too much to parse. `tomllib` takes quadratic memory on a long dotted key."""

import re

MOST_KEY_PARTS = 16
MOST_TABLES = 250_000

# Closing quotes are optional, so that a string which never ends is scanned only once.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+(?:"{3,5})?'
    r"|'''(?:[^']++|'(?!''))*+(?:'{3,5})?"
    r'|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*+",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MOST_KEY_PARTS}}}")


def too_costly(text: str) -> str | None:
    """Says which limit the text is past, if any."""
    skeleton = _STRING_OR_COMMENT.sub(lambda found: "s" + "\n" * found[0].count("\n"), text)
    if key := _LONG_KEY.search(skeleton):
        line = skeleton.count("\n", 0, key.start()) + 1
        return f"has a key of more than {MOST_KEY_PARTS} dotted parts on line {line}, which no field has"
    if sum(map(skeleton.count, ".[{")) - skeleton.count("[[") > MOST_TABLES:
        return f"has more than {MOST_TABLES:,} tables, lists and dotted keys; put tasks in their own file"
    return None
