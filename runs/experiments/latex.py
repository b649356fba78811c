"""A report's main table as LaTeX, with the verdict and its caveats in the caption."""

from collections.abc import Iterable, Iterator

from boards.text import counted
from runs.experiments import presentation, wording
from runs.experiments.outcomes import measure_named
from runs.experiments.presentation import Figures

_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
        **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
        # After the end of a row, LaTeX would take either of these for a part of that command.
        **{"[": "{[}", "*": "{*}"},
        **{"“": "``", "”": "''", "…": r"\ldots{}", "\N{MULTIPLICATION SIGN}": r"$\times$"},
    }
)


def latex_table(report: Figures) -> str:
    """One row for each arm. It needs the booktabs package."""
    header, *rows = _rows(report)
    caption = " ".join([report["verdict"]["headline"], _method(report), *report["notes"]])
    lines = [
        f"% Swarmboard experiment {report['id']}, design {report['design_hash']}",
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{escaped(caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\toprule",
        _line(header),
        r"\midrule",
        *map(_line, rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable.translate(_ESCAPES)


def _line(cells: Iterable[str]) -> str:
    return " & ".join(map(escaped, cells)) + r" \\"


def _method(report: Figures) -> str:
    tasks = counted(report["tasks"], "task")
    compared = " Differences are paired with the first arm, and p is corrected by Holm's method."
    return f"Over {tasks}, with 95% intervals in parentheses.{compared if report['contrasts'] else ''}"


def _rows(report: Figures) -> Iterator[list[str]]:
    primary, spending, arms = report["primary"], report["spending"], report["arms"]
    if primary is None:
        yield from ([name] for name in ("Arm", *(arm["name"] for arm in arms)))
        return
    against_first = {
        row["arms"][1]: presentation.contrast_text(row)
        for row in report["contrasts"]
        if (row["measure"], row["kind"], row["arms"][0]) == (primary, "pair", 0)
    }
    spent = [spending] if spending not in (None, primary) else []
    compared = ["Difference", "p"] if against_first else []
    yield [
        "Arm",
        measure_named(primary).label,
        *(f"{measure_named(key).label} a run" for key in spent),
        *compared,
    ]
    for index, arm in enumerate(arms):
        level = presentation.measure_entry(report, index, primary)
        cells = [arm["name"], f"{level.value} ({level.interval})" if level else "--"]
        cells += [wording.level(arm["measures"][key]["value"], key) for key in spent]
        if row := against_first.get(index):
            doubt = ", confounded" if row["conclusion"] == "confounded" else ""
            cells += [f"{row['difference']} ({row['interval']})", row["p_holm"] + doubt]
        else:
            cells += ["--"] * len(compared)
        yield cells
