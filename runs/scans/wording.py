"""Sentences about a scan that the command and the pages share."""

from typing import Any

from runs.spec.money import dollars


def preview_sentence(shown: dict[str, Any]) -> str:
    sentence = f"It would read {shown['size'] - shown['reused']:,} {shown['scope']}s"
    if shown["reused"]:
        sentence += f", and take {shown['reused']:,} more from an earlier scan at no cost"
    if not shown["model_calls"]:
        return f"{sentence}. It would call no model."
    tokens, cost = shown["estimate"]["tokens"], shown["estimate"]["cost"]
    price = f"{dollars(cost['low'])} to {dollars(cost['high'])}" if cost else "at a price that is not known"
    return (
        f"{sentence}. That is about {shown['model_calls']:,} model calls, and {tokens['low']:,} to "
        f"{tokens['high']:,} tokens, {price}. The high end has long replies, each asked for twice."
    )


def agreement_sentence(agreement: dict[str, Any]) -> str:
    figures = (
        f"{name} {'not defined' if agreement[name] is None else format(agreement[name], '.2f')}"
        for name in ("precision", "recall", "kappa")
    )
    return f"Against people's labels on {agreement['of']:,}: {', '.join(figures)}."
