"""Finds the answer in a worked solution, which is how several benchmarks give their gold."""

from boards.votes import last_box


def final_answer(solution: str) -> str:
    r"""What follows `####`, as in GSM8K, or the last `\boxed{…}`, as in MATH, or else the whole text."""
    if "####" in solution:
        return solution.rpartition("####")[2].strip()
    return " ".join((last_box(solution) or "").split()) or solution.strip()
