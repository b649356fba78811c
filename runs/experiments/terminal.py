"""Prints dry runs, reports and audits."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from boards.text import counted
from runs.engine.estimates import LONG_REPLY_TOKENS, SHORT_REPLY_TOKENS
from runs.experiments import presentation
from runs.experiments.audit import Audit
from runs.experiments.outcomes import measure_named
from runs.experiments.presentation import Entry
from runs.kit.terminal import one_line, plain
from runs.spec.money import dollars

ARM_COLUMN_WIDTH = 24
MOST_LINES = 24


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    table = Table(title=plain(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in header:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else one_line(cell) for cell in row))
    return table


def _line(console: Console, text: str, style: str = "") -> None:
    console.print(one_line(text, style), soft_wrap=True)


def print_preview(console: Console, preview: Mapping[str, Any]) -> None:
    shape = presentation.shape(len(preview["arms"]), preview["tasks"], preview["repeats"])
    _line(console, f"{preview['name']}: {shape} = {counted(preview['planned'], 'run')}", "bold")
    _line(console, f"Design {preview['design_hash']}", "dim")
    _print_first_task(console, preview["first_task"])
    arms = (
        [arm["name"], *(f"{arm[key]:,}" for key in ("runs", "turns", "model_calls"))]
        for arm in preview["arms"]
    )
    console.print(_table("", ("Arm", "Runs", "Turns, at most", "Model calls, at most"), arms))
    order = (
        [str(number), *("" if value is None else str(value) for value in cell.values())]
        for number, cell in enumerate(preview["order"][:MOST_LINES], 1)
    )
    console.print(_table("The first runs, in order", ("#", "Task", "Arm", "Repeat", "Policy seed"), order))
    for name, digest in preview["files"].items():
        _line(console, f"Frozen: {name} {digest[:12]}")
    endpoints = f", to {', '.join(preview['endpoints'])}" if preview["endpoints"] else ""
    _line(console, f"At most {counted(preview['model_calls'], 'model call')}{endpoints}.")
    if preview["estimate"]:
        _line(console, _estimate_words(preview["estimate"]))
    if preview["dollar_budget"]:
        _line(
            console,
            f"No run starts that is likely to take the total past {dollars(preview['dollar_budget'])}.",
        )
    if preview["budget"]:
        _line(console, f"No run starts after {preview['budget']:,} tokens.")
    for warning in preview["warnings"]:
        _line(console, warning, "yellow")
    _line(console, "This was a dry run: nothing was started.")


def _estimate_words(estimate: Mapping[str, Any]) -> str:
    tokens, cost = estimate["tokens"], estimate["cost"]
    money = f", or {dollars(cost['low'])} to {dollars(cost['high'])}" if cost else ""
    return (
        f"Estimate: {tokens['low']:,} to {tokens['high']:,} tokens{money}. The low end has replies of "
        f"{SHORT_REPLY_TOKENS} tokens and the earliest ending. The high end has every round, and replies of "
        f"max_tokens, or else {LONG_REPLY_TOKENS:,} tokens.{'' if cost else ' A model has no known price.'}"
    )


def print_report(console: Console, report: Mapping[str, Any]) -> None:
    shape = presentation.shape(len(report["arms"]), report["tasks"], report["repeats"])
    console.print(one_line(report["name"], "bold") + plain(f"  {report['id']} · {shape}", "dim"))
    for table in presentation.tables(report).values():
        _print_table(console, table)
    _print_contrasts(console, report)
    verdict = report["verdict"]
    _line(console, verdict["headline"], "bold")
    for finding in verdict["findings"]:
        _line(console, f"- {finding}")
    if verdict["aside"]:
        _line(console, "Also seen, and not corrected for having looked at many measures:", "dim")
    for remark in verdict["aside"]:
        _line(console, f"- {remark}", "dim")
    for note in report["notes"]:
        _line(console, note, "yellow")
    if report["tokens"]:
        money = f" and {dollars(report['cost'])}" if report["cost"] else ""
        _line(console, f"The experiment spent {report['tokens']:,} tokens{money}.", "dim")
    if report["debate"]["results"]:
        _line(console, f"Votes: {report['vote_rule']}.", "dim")
    _line(console, report["url"], "dim")


def _print_table(console: Console, table: presentation.Table) -> None:
    """Arms that do not fit side by side go on in a further table."""
    at_once = max(1, console.width // ARM_COLUMN_WIDTH - 1) if table.by_arm else len(table.columns)
    for columns in batched(range(len(table.columns)), at_once):
        header = ["", *(table.columns[at].replace(" + ", " +\n") for at in columns)]
        body = ([one_line(row.label), *(_cell(row.entries[at]) for at in columns)] for row in table.rows)
        _line(console, f"{table.title} ({table.hint[0].lower()}{table.hint[1:]})", "bold")
        console.print(_table("", header, body))


def _cell(entry: Entry | None) -> Text:
    if entry is None:
        return plain("-", "dim")
    details = f" ({entry.denominator})\n{entry.interval}" if entry.interval else ""
    return Text.assemble(entry.value, plain(details, "dim"))


def _print_contrasts(console: Console, report: Mapping[str, Any]) -> None:
    rows = [
        presentation.contrast_text(row) for row in report["contrasts"] if row["measure"] == report["primary"]
    ]
    columns = {"name": "", "difference": "Difference", "interval": "95% interval", "p_holm": "p (Holm)"}
    if rows:
        title = f"Paired differences in {measure_named(report['primary']).label.lower()}"
        body = ([*(row[key] for key in columns), row["conclusion"]] for row in rows)
        console.print(_table(title, [*columns.values(), ""], body))


def print_audit(console: Console, audit: Audit) -> None:
    for name, meaning in audit.checks.items():
        mark = plain("passed ", "green") if audit.passed(name) else plain("FAILED ", "red")
        console.print(mark + plain(meaning), soft_wrap=True)
    for finding in audit.findings[:MOST_LINES]:
        _line(console, f"{f'Run {finding.run}' if finding.run else 'Design'}: {finding.problem}", "red")
    if (more := len(audit.findings) - MOST_LINES) > 0:
        _line(console, f"And {more:,} more, which --json lists.", "red")
    _line(console, audit.sentence, "bold")


def _print_first_task(console: Console, task: Mapping[str, Any]) -> None:
    _line(console, f"The first task, {task['id']}, as {task['member'] or 'a member'} will see it:", "bold")
    for text, style in ((task["system"], "dim"), ("\n" + task["prompt"], "")):
        for line in text.splitlines():
            _line(console, f"  {line}", style)
    alias = f" ({task['gold_alias']})" if task["gold_alias"] else ""
    _line(console, f"Gold: {task['gold']}{alias}" if task["gold"] else "It has no gold answer.", "bold")
