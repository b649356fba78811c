"""What Inspect's own scorers said of a sample."""

from collections.abc import Iterator
from typing import Any

from runs.importers.transcript import Notes, Verdict

# As `inspect_ai.scorer.value_to_float` reads them.
_LETTERS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def verdict_of(sample: dict[str, Any], scorers: list[str], notes: Notes, place: str) -> Verdict | None:
    """The score from the log's first scorer. Only 1 is right and only 0 is wrong."""
    scores = sample.get("scores") or ({"score": sample["score"]} if sample.get("score") else {})
    if not isinstance(scores, dict) or not scores:
        # Inspect leaves a sample that its scorer skipped out of its figures.
        return Verdict(scored_by=scorers[0]) if scorers and "scores" in sample else None
    scorer = scorers[0] if scorers else next(iter(scores))
    score = scores.get(scorer, next(iter(scores.values())) if len(scores) == len(scorers) else None)
    values = list(_values(scorer, score.get("value") if isinstance(score, dict) else None))
    scored_by, value = values[0] if values else (scorer, None)
    if len(scores) > 1 or len(values) > 1:
        notes.add(f"a sample has several scores, and the first, {scored_by[:60]!r}, counts", place)
    number = _as_number(value)
    if number not in (0, 1):
        notes.add("a score is partial or is not a mark, so its sample is neither right nor wrong", place)
    return Verdict(
        scored_by, correct={0.0: False, 1.0: True}.get(-1 if number is None else number), score=number
    )


def _values(scorer: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from ((f"{scorer}/{name}", each) for name, each in value.items())
    else:
        yield scorer, value


def _as_number(value: Any) -> float | None:
    if isinstance(value, str) and (named := _LETTERS.get(value, _WORDS.get(value.lower()))) is not None:
        return named
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    # An unscored sample is saved as NaN, for which this is false.
    return number if abs(number) < 1e15 else None
