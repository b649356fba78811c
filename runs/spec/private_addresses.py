"""Takes the addresses of the operator's models out of an error, as readers may know only their names."""

import re
from urllib.parse import urlsplit

from runs.spec.errors import SpecError
from runs.spec.server_config import load_operator

_ANY_URL = re.compile(r"https?://\S+")


def without_private_addresses(error: str) -> str:
    if not error:
        return error
    try:
        models = load_operator().models
    except SpecError:
        return _ANY_URL.sub("[an address]", error)
    for name, model in models.items():
        if model.base_url:
            error = _mentions_of(model.base_url).sub(f"[the operator's address for {name}]", error)
    return error


def _mentions_of(url: str) -> re.Pattern[str]:
    """Libraries write an address in several ways: whole, as host:port, as a pair, or as the host alone."""
    parts = urlsplit(url)
    host = re.escape(parts.hostname or "")
    path = r"(?:/[^\s()'\"]*[^\s()'\".,;:]|/)?"
    port = rf":{parts.port}\b" if parts.port else r"(?::(?:80|443)\b)?"
    forms = [rf"(?:https?://|(?<![\w.-]))\[?{host}\]?{port}{path}", rf"'{host}'(?:, \d+)?"]
    # A host with no dot or port, such as `llm`, may also be an ordinary word.
    if not parts.port and "." not in (parts.hostname or ""):
        forms[0] = rf"https?://\[?{host}\]?{port}{path}|\b{host}:(?:80|443)\b"
    return re.compile("|".join(forms), re.IGNORECASE)
