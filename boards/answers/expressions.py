"""Gives equal mathematical expressions one spelling, by asking SymPy in a process of its own.

SymPy can take for ever over a short answer such as 9^{9^{9^9}}, and only a main thread can be interrupted.
A separate process bounds the time from any thread, and keeps the import out of every other command.
"""

import atexit
import json
import re
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path

# The worker keeps its own, much shorter limit in processor time, which a busy machine does not use up.
LAST_RESORT_SECONDS = 60
_WORKER = Path(__file__).with_name("expression_worker.py")

_SYMBOLS = {"π": r"\pi ", "∞": r"\infty ", "\u00d7": r"\times ", "·": r"\cdot ", "÷": "/", "±": r"\pm "}
_SYMBOLS |= {"²": "^2", "³": "^3", "≤": r"\le ", "≥": r"\ge ", "\u222a": r"\cup ", "°": ""}
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+))", r"\\sqrt{\1\2}"),
        (r"(?<![a-z\\])(pi|sin|cos|tan|ln|log)(?![a-z])", r"\\\1"),
        (r"\*\*", "^"),
        (r",(?=\d.*[)\]]$)", ", "),
        (r"\^(-?\d+)", r"^{\1}"),
        (r"(?<![\d.^_])(\d+) ?(\\frac\{\d+\}\{\d+\})", r"(\1+\2)"),
        # The library reads 2(3) as a mixed number, 5.
        (r"(?<![\d_])(\d+) ?(?=\(|\\(?:frac|binom|sqrt))", r"\1 \\cdot "),
        (r"^[a-z] ?(?:=|\\in\b)(?!.*=)", ""),
        (
            r"(?<=[\d}i]) (?:square |cubic )?(?:units?|[cmk]?m|inches|feet|meters|degrees)(?: ?\^\{[23]\})?$",
            "",
        ),
    )
]
_COMMAND = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-z]+")
_MATHEMATICAL = re.compile(r"[\d\\]|[+^] ?\w")
# Words, times, bases, dates, ranges and spaced digits would all be taken for arithmetic.
_NOT_ARITHMETIC = re.compile(r"[a-z]{4}|(?<![\w^])[a-z]{2,3} | [a-z]{2,3}\b|:|\d ?_|\d \d|\.\d+\.|[^ -~]")
_DATE_OR_RANGE = re.compile(r"\d+(?:-\d+)+|\d+/\d+/\d+|[a-z]\d+|[a-z]{2,}-?\d+")


class TooHard(Exception):
    """The expression could not be worked out within the limit on time."""


def as_latex(answer: str) -> str | None:
    """An unstyled answer as LaTeX, or None if it does not look like mathematics."""
    answer = answer.translate(str.maketrans(_SYMBOLS))
    for pattern, replacement in _REWRITES:
        answer = pattern.sub(replacement, answer)
    answer = answer.strip()
    if _NOT_ARITHMETIC.search(_COMMAND.sub("#", answer)) or _DATE_OR_RANGE.fullmatch(answer):
        return None
    return answer if _MATHEMATICAL.search(answer) else None


def simplest(latex: str) -> str | None:
    """The spelling that this shares with equal expressions, or None if SymPy cannot read it."""
    reply = _ask(latex)
    if reply.get("too_hard"):
        raise TooHard(latex)
    return reply.get("simplest")


def start_early() -> None:
    """Starts SymPy without waiting for it. It takes seconds, and votes are read while a board is locked."""
    _worker.start_early()


@lru_cache(maxsize=4096)
def _ask(latex: str) -> dict[str, str]:
    return _worker.ask(latex)


class _Worker:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._is_ready = False

    def start_early(self) -> None:
        # Whoever holds the lock is starting it already.
        if self._process is None and self._lock.acquire(blocking=False):
            try:
                self._started()
            finally:
                self._lock.release()

    def ask(self, latex: str) -> dict[str, str]:
        with self._lock:
            process = self._running()
            assert process.stdin
            assert process.stdout
            print(json.dumps(latex), file=process.stdin, flush=True)
            watchdog = threading.Timer(LAST_RESORT_SECONDS, process.kill)
            watchdog.start()
            try:
                reply: dict[str, str] = json.loads(process.stdout.readline() or '{"too_hard": "killed"}')
            except BaseException:
                # Its late reply would be taken for the answer to the next question.
                self.stop()
                raise
            finally:
                watchdog.cancel()
            if reply.get("too_hard") == "killed":
                self.stop()
            return reply

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            process.communicate()

    def _running(self) -> subprocess.Popen[str]:
        process = self._started()
        if not self._is_ready and not (process.stdout and process.stdout.readline()):
            self.stop()
            raise RuntimeError("The process that compares mathematical answers could not start.")
        self._is_ready = True
        return process

    def _started(self) -> subprocess.Popen[str]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # -P keeps this folder off the path, where numbers.py would hide the standard library's.
            command = [sys.executable, "-P", str(_WORKER)]
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True)
            self._process, self._is_ready = process, False
        return self._process


_worker = _Worker()
atexit.register(_worker.stop)
