"""Sends requests to model servers, over one pool of connections for the whole process."""

import asyncio
import atexit
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import aiohttp

from runs.members.levels import HIGHEST_LEVEL
from runs.members.model_errors import NotAModelServer, Unreachable
from runs.members.routes import Route

CONNECT_SECONDS = 10
IDLE_SECONDS = 4
"""Many servers close an idle connection after five seconds, and a request sent just then would be lost."""
MOST_ANSWER_BYTES = 32 * 1024 * 1024

_pools: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, asyncio.Task[None]]] = {}


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes


async def exchange(url: str, route: Route, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
    """Posts the body, or gets the address if there is none. A redirect could take the key elsewhere."""
    try:
        async with _pool().request(
            "GET" if body is None else "POST",
            url,
            data=body,
            headers=headers,
            allow_redirects=False,
            proxy=route.proxy.url if route.proxy else None,
            ssl=route.certificates or True,
        ) as response:
            return Answer(response.status, response.headers, await _read(response))
    except aiohttp.ClientHttpProxyError as error:
        raise Unreachable("proxy", f"HTTP {error.status}: {error.message}") from None
    except aiohttp.ClientProxyConnectionError as error:
        raise Unreachable("proxy", error.strerror or "no connection") from None
    except aiohttp.InvalidURL:
        raise Unreachable("proxy" if route.proxy else "connect", "its address is not valid") from None
    except aiohttp.ClientSSLError as error:
        raise Unreachable("secure", str(error.__cause__)) from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise Unreachable("connect", str(error.__cause__ or "") or "no connection") from None
    except aiohttp.ClientResponseError as error:
        raise Unreachable("exchange", error.message) from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unreachable("exchange", str(error) or type(error).__name__) from None


async def _read(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while chunk := await response.content.readany():
        body += chunk
        if len(body) > MOST_ANSWER_BYTES:
            raise NotAModelServer(f"more than {MOST_ANSWER_BYTES:,} bytes")
    return bytes(body)


def _pool() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        _allow_many_sockets()
        session = aiohttp.ClientSession(
            # The gate limits the connections, and the job limits the time.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        _pools[loop] = session, loop.create_task(_close_with_the_loop(session))
        atexit.register(_close_at_exit, loop, os.getpid())
    return _pools[loop][0]


async def _close_with_the_loop(session: aiohttp.ClientSession) -> None:
    try:
        await asyncio.Event().wait()
    finally:
        del _pools[asyncio.get_running_loop()]
        await session.close()


def _close_at_exit(loop: asyncio.AbstractEventLoop, owner: int) -> None:
    """The members' loop never ends by itself."""

    async def close() -> None:
        _, closer = _pools[loop]
        closer.cancel()
        await asyncio.wait([closer])

    if loop in _pools and loop.is_running() and os.getpid() == owner:
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(close(), loop).result(timeout=1)


def _allow_many_sockets() -> None:
    """A process may usually open 1,024 files until it asks for more."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 4 * HIGHEST_LEVEL if most == resource.RLIM_INFINITY else min(4 * HIGHEST_LEVEL, most)
        if 0 <= allowed < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
