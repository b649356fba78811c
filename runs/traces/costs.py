"""What a span's model call cost."""

from typing import Any

from runs.traces.reading.steps import Step


def with_cost(step: Step) -> dict[str, Any]:
    return step.usage
