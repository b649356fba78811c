"""How this machine reaches a server: through which proxy, and trusting which certificates."""

import os
import ssl
import sys
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from runs.members.base import SetupError
from runs.members.endpoints import is_loopback

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@dataclass(frozen=True, slots=True)
class Proxy:
    variable: str
    url: str = field(repr=False)

    def __str__(self) -> str:
        """Without its password."""
        return f"the proxy at {urlsplit(self.url).netloc.rpartition('@')[2]} (from {self.variable})"


@dataclass(frozen=True, slots=True)
class Route:
    proxy: Proxy | None
    certificates: ssl.SSLContext | None
    certificate_variable: str | None


def route_to(url: str) -> Route:
    if urlsplit(url).scheme != "https":
        return Route(_proxy_for(url), None, None)
    variable = _first_set(CERTIFICATE_VARIABLES)
    try:
        certificates = _certificates(os.environ[variable] if variable else None)
    except OSError as error:
        raise SetupError(f"The certificates that {variable} names cannot be read. ({error})") from None
    return Route(_proxy_for(url), certificates, variable)


def _proxy_for(url: str) -> Proxy | None:
    """A proxy is on another machine, where a loopback address would mean the proxy itself."""
    parts = urlsplit(url)
    names = (f"{parts.scheme}_proxy", f"{parts.scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY")
    variable = _first_set(names)
    if variable is None or is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    address = os.environ[variable].strip()
    if "://" not in address:
        address = f"http://{address}"
    if not address.lower().startswith(("http://", "https://")):
        raise SetupError(
            f"{variable} names a kind of proxy that cannot be used. "
            f"Give an http:// proxy, or add {parts.hostname} to NO_PROXY."
        )
    return Proxy(variable, address)


def _first_set(variables: tuple[str, ...]) -> str | None:
    return next((variable for variable in variables if os.environ.get(variable, "").strip()), None)


@cache
def _certificates(path: str | None) -> ssl.SSLContext:
    if path and os.path.isdir(path):  # noqa: PTH112
        return ssl.create_default_context(capath=path)
    if path or sys.platform == "linux":
        return ssl.create_default_context(cafile=path)
    # Elsewhere the system keeps its certificates where OpenSSL does not look.
    from httpx2 import create_ssl_context

    return create_ssl_context()
