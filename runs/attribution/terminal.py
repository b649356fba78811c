"""Prints an attribution's report."""

from typing import Any

from rich.console import Console
from rich.table import Table

from runs.kit.terminal import one_line, plain


def print_attribution(console: Console, report: dict[str, Any], sections: dict[str, list[Any]]) -> None:
    console.print(one_line(report["sentence"], "bold"))
    for title, rows in sections.items():
        table = Table(title, "Reruns", "Points", "95% interval", "p (Holm)", "", box=None, pad_edge=False)
        for row in rows:
            counts = row["counts"].replace(" of ", "/").replace(", against", " v")
            cells = [row["name"], counts, row["effect"], row["interval"], row["p_holm"]]
            table.add_row(*map(one_line, cells), "decisive" if row["decisive"] else "")
        console.print("", table)
    console.print()
    for note in report["notes"]:
        console.print(one_line(note))
    console.print(plain(report["url"], "dim"), soft_wrap=True)
