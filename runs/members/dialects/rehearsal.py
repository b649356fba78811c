"""Finds the settings that would not reach a provider, by building its request and sending nothing.

pydantic-ai knows which models reject which settings, and leaves those out. The record would then show a
setting that was never sent, and two arms that differ in it would be the same.
"""

import asyncio
import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from runs.members.base import Message, UnusableSetting
from runs.members.connections import Answer
from runs.members.dialects.base import Setup
from runs.members.dialects.library import LibraryDialect
from runs.members.model_errors import CallFailure

# Where several efforts come to the same request, and it names none of them, the first here stands for it.
_EFFORTS = ("medium", "high", "low", "minimal", "xhigh", "max", "none")


def refuse_unsent_settings(setup: Setup, *, responses_api: bool) -> None:
    if not setup.choice.sampling().keys() - {"max_tokens", "extra_body"}:
        return
    # On a thread of its own, as the caller may be inside an event loop.
    with ThreadPoolExecutor(1) as thread, warnings.catch_warnings(action="ignore"):
        problem = thread.submit(asyncio.run, _Rehearsal(setup, responses_api).problem()).result()
    if problem:
        raise UnusableSetting(problem)


class _Rehearsal:
    def __init__(self, setup: Setup, responses_api: bool) -> None:
        self.setup, self.responses_api = setup, responses_api

    async def problem(self) -> str | None:
        choice = self.setup.choice
        request = await self._request()
        unsent = [
            name
            for name in ("temperature", "top_p", "seed", "reasoning_effort")
            if getattr(choice, name) not in (None, "none") and request == await self._request(**{name: None})
        ]
        if unsent:
            names, effort = " or ".join(unsent), choice.reasoning_effort
            when = f" at reasoning_effort {effort!r}" if effort and "reasoning_effort" not in unsent else ""
            return f"{choice.model} takes no {names}{when}, so none would be sent. Leave it out."
        if choice.reasoning_effort and (sent := await self._effort_in(request)) != choice.reasoning_effort:
            return (
                f"{choice.model} has no reasoning_effort {choice.reasoning_effort!r}, "
                f"so {sent!r} would be sent. Give that, or leave it out."
            )
        return None

    async def _effort_in(self, request: str) -> str:
        alike = [effort for effort in _EFFORTS if await self._request(reasoning_effort=effort) == request]
        if "none" in alike and request == await self._request(reasoning_effort=None):
            return "none"
        named = [effort for effort in alike if f'"{effort}"' in request.lower()]
        return (named or alike)[0]

    async def _request(self, **changes: Any) -> str:
        bodies = []

        async def keep(url: str, headers: dict[str, str], body: dict[str, Any]) -> Answer:
            bodies.append(json.dumps(body, sort_keys=True))
            raise CallFailure

        setup = replace(self.setup, choice=self.setup.choice.model_copy(update=changes))
        dialect = LibraryDialect(setup, responses_api=self.responses_api, send=keep)
        with suppress(CallFailure):
            await dialect.ask([Message("user", "Hello.")])
        return "".join(bodies)
