"""A stand-in for an OpenAI-compatible server, in a process of its own. Standard library only, for peers too.

It takes a fixed time for each call and next to no CPU. With `slots` it works on that many calls at once,
and either queues the rest or answers 429.
"""

import asyncio
import json
import subprocess
import sys
import time
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from benchmarks.load import Client, text


class ModelServer:
    def __init__(self, seconds: float = 0, slots: int = 0, *, queues: bool = False) -> None:
        line = [sys.executable, "-m", "benchmarks.model_server", json.dumps([seconds, slots, queues])]
        self._process = subprocess.Popen(line, stdout=subprocess.PIPE, cwd=Path(__file__).parents[1])
        assert self._process.stdout
        self.port = int(self._process.stdout.readline())
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def counts(self) -> dict[str, Any]:
        """`answered`, `refused`, `most_in_flight`, `first_at` (Unix time) and `answered_by_key`."""
        counts: dict[str, Any] = json.loads(Client(self.port).send("GET", "/counts"))
        return counts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.communicate()


class _Serving:
    def __init__(self, seconds: float, slots: int, queues: bool) -> None:
        self.seconds, self.queues = seconds, queues
        self.slots = asyncio.Semaphore(slots or sys.maxsize)
        self.in_flight = self.most_in_flight = self.refused = 0
        self.first_at: float | None = None
        self.answered_by_key: Counter[str] = Counter()

    async def converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                request_line, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().splitlines()
                headers = dict(line.split(": ", 1) for line in lines if line)
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                if request_line.startswith("get"):
                    status, reply = 200, self.counts()
                else:
                    status, reply = await self.answer(body, headers.get("authorization", ""))
                sent = json.dumps(reply).encode()
                head = f"HTTP/1.1 {status} -\r\ncontent-type: application/json\r\ncontent-length: {len(sent)}"
                writer.write(f"{head}\r\n\r\n".encode() + sent)
        writer.close()

    async def answer(self, body: bytes, key: str) -> tuple[int, dict[str, Any]]:
        self.first_at = self.first_at or time.time()
        if self.slots.locked() and not self.queues:
            self.refused += 1
            return 429, {"error": {"message": "All slots are taken.", "type": "rate_limit"}}
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        async with self.slots:
            if self.seconds:
                await asyncio.sleep(self.seconds)
        self.in_flight -= 1
        self.answered_by_key[key] += 1
        return 200, _completion(body)

    def counts(self) -> dict[str, Any]:
        named = ("refused", "most_in_flight", "first_at", "answered_by_key")
        return {"answered": self.answered_by_key.total(), **{name: getattr(self, name) for name in named}}


def _completion(body: bytes) -> dict[str, Any]:
    """300 characters and a vote, or a scan's answer, which follow from the request."""
    number, read = zlib.crc32(body), len(body) // 4
    content = f"{text(number)}\nVOTE: {1 + (number % 3 == 0)}"
    if b"Answer the question, as one JSON object." in body:
        content = json.dumps({"reason": text(number), "posts": [], "answer": "no" if number % 3 else "yes"})
    message = {"role": "assistant", "content": content}
    return {
        "id": f"call-{number}",
        "object": "chat.completion",
        "created": 1,
        "model": "stand-in",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": 80, "total_tokens": read + 80},
    }


async def _serve(seconds: float, slots: int, queues: bool) -> None:
    server = await asyncio.start_server(_Serving(seconds, slots, queues).converse, "127.0.0.1", backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(*json.loads(sys.argv[1])))
