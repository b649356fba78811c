"""Where the archive is served, for the links that commands print and the URL that members get."""

from pathlib import Path

from django.conf import settings

DEFAULT_URL = "http://127.0.0.1:8000"


def public_url() -> str:
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    return _note().read_text() if _note().exists() else DEFAULT_URL


def remember_address(host: str, port: int) -> None:
    """Lets commands in other processes link to the port that this server took."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    draft = _note().with_suffix(f".{port}")
    draft.write_text(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    draft.replace(_note())


def _note() -> Path:
    return Path(settings.DATA_DIR) / "address"
