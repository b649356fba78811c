"""A member that is a Python callable, plain or async. It takes the `Turn` and returns its reply."""

import asyncio
import inspect
import pkgutil
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

from boards.canonical import canonical
from runs.members.base import Context, Reply, SetupError, Turn, TurnError
from runs.spec.members import PythonSpec
from runs.spec.money import MOST_DOLLARS
from runs.system.redaction import secrets_in_environment, without_secrets

type Agent = Callable[[Turn], object]


class PythonMember:
    def __init__(self, target: str, folder: str | None) -> None:
        self.target, self.folder = target, folder
        self._agent: Agent | None = None
        self._secrets: list[str] = []

    async def reply(self, turn: Turn) -> Reply:
        if self._agent is None:
            self._agent = await _in_own_thread(self._load)
            # After the import, which is where an agent reads its .env file.
            self._secrets = secrets_in_environment()
        try:
            said = await _call(self._agent, turn)
        except TurnError as error:
            raise type(error)(self._clean(str(error)), error.cause) from None
        except (Exception, SystemExit) as error:
            raise TurnError(f"{self.target} raised {_described(error)}") from None
        if isinstance(said, str | None):
            return Reply(self._clean(said or ""), finish_reason="stop")
        if isinstance(said, Reply):
            return self._checked(said)
        raise SetupError(f"{self.target} returned a {type(said).__name__}. Return a str, a Reply or None.")

    def _checked(self, reply: Reply) -> Reply:
        """A field that the chain cannot hold would otherwise fail the driver, with no hint of the cause."""
        if field := _unusable_field(reply):
            raise SetupError(f"{self.target} returned a Reply whose {field}.")
        return replace(reply, text=self._clean(reply.text), reasoning=self._clean(reply.reasoning))

    def _clean(self, text: str) -> str:
        return without_secrets(text, self._secrets)

    def _load(self) -> Agent:
        if self.folder and self.folder not in sys.path:
            sys.path.append(self.folder)
        try:
            agent: object = pkgutil.resolve_name(self.target)
        except (Exception, SystemExit) as error:
            raise SetupError(f"{self.target} could not be imported: {_described(error)}") from None
        if not callable(agent):
            raise SetupError(f"{self.target} is a {type(agent).__name__}, which cannot be called.")
        return agent


async def _call(agent: Agent, turn: Turn) -> object:
    said = agent(turn) if inspect.iscoroutinefunction(agent) else await _in_own_thread(lambda: agent(turn))
    return await said if inspect.isawaitable(said) else said


def _unusable_field(reply: Reply) -> str | None:
    if not all(isinstance(text, str) for text in (reply.text, reply.reasoning)):
        return "text or reasoning is not a str"
    counts = (reply.input_tokens, reply.output_tokens, reply.reasoning_tokens, reply.cached_tokens)
    if not all(type(count) is int and count >= 0 for count in counts):
        return "token counts are not whole numbers"
    if reply.cost is not None and not (type(reply.cost) in (int, float) and 0 <= reply.cost <= MOST_DOLLARS):
        return "cost is not a number of dollars"
    try:
        canonical([reply.model, reply.finish_reason, dict(reply.parameters)])
    except (ValueError, TypeError):
        return "model, finish_reason or parameters cannot be written as JSON"
    return None


def _in_own_thread[T](work: Callable[[], T]) -> asyncio.Future[T]:
    """A pool would limit how many members think at once, and one that hangs would keep the process alive."""
    outcome: Future[T] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except (StopIteration, asyncio.CancelledError) as error:
                outcome.set_exception(RuntimeError(repr(error)))  # An asyncio future cannot carry these.
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(outcome)


def _described(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_ours = frame.filename.startswith("<") or frame.filename in (__file__, pkgutil.__file__)
    place = "" if is_ours else f" ({Path(frame.filename).name}, line {frame.lineno})"
    return without_secrets(f"{type(error).__name__}: {error}", secrets_in_environment())[:1000] + place


def build(spec: PythonSpec, context: Context) -> PythonMember:
    return PythonMember(spec.callable, context.folder)
