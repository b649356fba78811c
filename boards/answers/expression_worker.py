"""The program behind `expressions.py`. It reads LaTeX, one JSON string a line, and answers each in JSON."""

import json
import signal
import sys
from typing import Any

import sympy
from latex2sympy2_extended import latex2sympy

PROCESSOR_SECONDS = 2.0


class OutOfTime(BaseException):
    """Not an Exception, which SymPy catches in places."""


def simplest(value: Any) -> str:
    """Writes a value as LaTeX, in a form that depends on the value and not on how it was written."""
    if isinstance(value, sympy.MatrixBase):
        rows = (" & ".join(map(simplest, row)) for row in value.tolist())
        return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"
    if isinstance(value, sympy.Interval):
        opening, closing = "(" if value.left_open else "[", ")" if value.right_open else "]"
        return f"{opening}{simplest(value.start)}, {simplest(value.end)}{closing}"
    if isinstance(value, sympy.Tuple):
        return f"({', '.join(map(simplest, value))})"
    if isinstance(value, sympy.FiniteSet):
        return ", ".join(sorted(set(map(simplest, value.args))))
    if isinstance(value, sympy.Union):
        return r" \cup ".join(sorted(map(simplest, value.args)))
    if isinstance(value, sympy.core.relational.Relational):
        return _relation(value)
    if not isinstance(value, sympy.Expr):
        raise ValueError("This is not a value.")
    return str(sympy.latex(_reduced(value)))


def _relation(relation: Any) -> str:
    difference = _reduced(relation.lhs - relation.rhs)
    if difference.is_number:
        # A calculation, such as 2 + \sqrt{4} = 4, stands for its result.
        if isinstance(relation, sympy.Eq):
            return simplest(relation.rhs)
        raise ValueError("This compares two numbers.")
    primitive = difference.as_content_primitive()[1]
    return str(sympy.latex(relation.func(primitive, 0, evaluate=False).canonical))


def _reduced(value: Any) -> Any:
    exact = value.xreplace({number: sympy.Rational(str(number)) for number in value.atoms(sympy.Float)})
    exact = exact.xreplace({symbol: sympy.I for symbol in exact.free_symbols if symbol.name == "i"})
    reduced = sympy.expand(sympy.radsimp(sympy.sqrtdenest(sympy.simplify(exact.doit()))))
    if reduced.has(sympy.nan, sympy.zoo):
        raise ValueError("This has no value.")
    return sympy.cancel(reduced) if reduced.free_symbols else reduced


def _out_of_time(*_: object) -> None:
    raise OutOfTime


def _limit_time(seconds: float) -> None:
    # Windows has no such timer, and relies on the parent's.
    if hasattr(signal, "setitimer"):
        signal.signal(signal.SIGPROF, _out_of_time)
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _reply(latex: str) -> dict[str, str]:
    try:
        _limit_time(PROCESSOR_SECONDS)
        try:
            value = latex2sympy(latex, normalization_config=None)
            return {"simplest": simplest(value)}
        finally:
            _limit_time(0)
    except (OutOfTime, MemoryError, RecursionError):
        return {"too_hard": "out of time"}
    except Exception:  # The parser raises a bare Exception for what it cannot read.
        return {}


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout, sys.stderr
    print("ready", file=replies, flush=True)
    for line in sys.stdin:
        print(json.dumps(_reply(json.loads(line))), file=replies, flush=True)
