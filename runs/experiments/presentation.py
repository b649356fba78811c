"""A report's figures as rows of text, for the terminal and the page. Each names the runs behind it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from boards.decisions import describe_rule
from boards.text import counted
from runs.experiments import wording
from runs.experiments.outcomes import VOID_RUNS, measure_named
from runs.experiments.quality import LOSSES

type Figures = Mapping[str, Any]

MEMBERS_SHOWN = 12


@dataclass(frozen=True, slots=True)
class Entry:
    value: str
    query: str
    interval: str = ""
    denominator: str = ""


@dataclass(frozen=True, slots=True)
class Row:
    """One figure for each column, or None where it does not apply."""

    label: str
    entries: list[Entry | None]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    hint: str
    columns: list[str]
    rows: list[Row]
    by_arm: bool = True
    """Whether its columns are the arms."""


def tables(figures: Figures) -> dict[str, Table]:
    """Those of the report's tables that have anything in them, in the order in which they are read."""
    arms = [arm["name"] for arm in figures["arms"]]
    rules_hint = "Accuracy, had the same final votes been counted in another way"
    spending_hint = "What each arm would use alone, with no call shared or done again"
    every = {
        "measures": Table("Every measure", "With 95% intervals over tasks", arms, measure_rows(figures)),
        "quality": Table("Data quality", "Over every finished run", arms, quality_rows(figures)),
        "spending": Table("Spending", spending_hint, arms, spending_rows(figures)),
        "debate": Table(
            "Did talking help?", "Each arm's last round against its first", arms, debate_rows(figures)
        ),
        "rules": Table("Under other decision rules", rules_hint, arms, rule_rows(figures)),
        "members": members_table(figures),
    }
    return {name: table for name, table in every.items() if table.rows}


def runs_query(paired: bool = True, **filters: object) -> str:
    """`paired` keeps only the runs that the report compares."""
    given = {name: value for name, value in filters.items() if value is not None}
    return urlencode(given | {"paired": 1} if paired else given, True)


def entry(summary: Figures | None, measure: str, query: str) -> Entry | None:
    if summary is None:
        return None
    value, interval = wording.level(summary["value"], measure), wording.level_interval(summary, measure)
    return Entry(value, query, interval, wording.denominator(summary))


def measure_entry(figures: Figures, arm: int, key: str) -> Entry | None:
    measure = measure_named(key)
    query = runs_query(not measure.of_every_run, arm=arm, show=measure.filter)
    return entry(figures["arms"][arm]["measures"][key], key, query)


def measure_rows(figures: Figures) -> list[Row]:
    arms = list(enumerate(figures["arms"]))
    reasons = dict.fromkeys(
        reason for _, arm in arms for reason in arm["end_reasons"] if reason != "imported"
    )
    measured = [
        Row(measure_named(key).label, [measure_entry(figures, at, key) for at, _ in arms])
        for key in figures["measures"]
    ]
    ended = [
        Row(
            f"Ended: {end}",
            [entry(arm["end_reasons"].get(end), "failed", runs_query(arm=at, end=end)) for at, arm in arms],
        )
        for end in reasons
    ]
    return measured + ended


def quality_rows(figures: Figures) -> list[Row]:
    counts = [arm["quality"] for arm in figures["arms"]]
    if not any(any(quality.values()) for quality in counts):
        return []

    def row(label: str, name: str, **filters: object) -> Row:
        queries = (runs_query(False, arm=at, **filters) for at in range(len(counts)))
        return Row(
            label, [Entry(f"{each[name]:,}", query) for each, query in zip(counts, queries, strict=True)]
        )

    return [
        row("Turns", "turns"),
        *(row(loss.label, name, show=name) for name, loss in LOSSES.items()),
        *(row(f"Runs {label.lower()}", name, show=name) for name, label in VOID_RUNS.items()),
        row("Runs done again", "redone_runs", redone=1),
    ]


def spending_rows(figures: Figures) -> list[Row]:
    def total(arm: Figures, index: int, key: str) -> Entry | None:
        return None if arm[key] is None else Entry(wording.level(arm[key], key), runs_query(False, arm=index))

    arms = figures["arms"]
    return [
        Row(f"{measure_named(key).label} in all", [total(arm, at, key) for at, arm in enumerate(arms)])
        for key in ("tokens", "cost")
        if any(arm[key] for arm in arms)
    ]


def rule_rows(figures: Figures) -> list[Row]:
    """With one voter every rule gives the same answer, so there is nothing to show."""
    arms = figures["arms"]
    if not any(sum(bool(member["last_right"]) for member in arm["members"]) > 1 for arm in arms):
        return []
    rules = dict.fromkeys(rule for arm in arms for rule in arm["rules"])
    return [
        Row(
            f"{rule.capitalize()}: {describe_rule(rule).lower()}",
            [_rule_entry(arm, at, rule) for at, arm in enumerate(arms)],
        )
        for rule in rules
    ]


def _rule_entry(arm: Figures, index: int, rule: str) -> Entry | None:
    under_rule = arm["rules"].get(rule)
    shown = under_rule and entry(under_rule["correct"], "correct", runs_query(arm=index, right_under=rule))
    if not shown or not under_rule["undecided"]:
        return shown or None
    return replace(shown, denominator=f"{shown.denominator}; {under_rule['undecided']:,} undecided")


def members_table(figures: Figures) -> Table:
    arms = figures["arms"]
    rows = [
        Row(
            f"{arm['name']}: {member['name']}" if len(arms) > 1 else member["name"],
            _member_entries(member, at),
        )
        for at, arm in enumerate(arms)
        for member in arm["members"][:MEMBERS_SHOWN]
    ]
    hint = "A follower changed its vote to one that it had read from this member"
    if any(len(arm["members"]) > MEMBERS_SHOWN for arm in arms):
        hint += f". Each arm's first {MEMBERS_SHOWN} are here, and members.csv has all"
    columns = ["First vote right", "Last vote right", "Flips", "Followers", "Followers led wrong"]
    return Table("Each member", hint, columns, rows, by_arm=False)


def _member_entries(member: Figures, arm: int) -> list[Entry | None]:
    def query(count: str) -> str:
        return runs_query(arm=arm, member=member["name"], member_had=count)

    rates = [entry(member[name], "correct", query(name)) for name in ("first_right", "last_right")]
    counts = [
        None if member[name] is None else Entry(f"{member[name]:,}", query(name))
        for name in ("flips", "followers", "misled")
    ]
    return rates + counts


def debated(arm: Figures) -> bool:
    return bool(arm["debate"]["rounds"] > 1)


def first_round(debate: Figures) -> str:
    return "blind first round" if debate["blind"] else "first round"


def debate_rows(figures: Figures) -> list[Row]:
    arms = figures["arms"]
    blind = all(arm["debate"]["blind"] for arm in arms if debated(arm))
    columns = [
        dict(_debate_entries(arm["debate"], at, blind)) if debated(arm) else {} for at, arm in enumerate(arms)
    ]
    labels = dict.fromkeys(label for column in columns for label in column)
    return [Row(label, [column.get(label) for column in columns]) for label in labels]


def _debate_entries(debate: Figures, arm: int, blind: bool) -> Iterator[tuple[str, Entry]]:
    def runs(name: str) -> Entry:
        return Entry(f"{debate[name]:,} of {debate['runs']:,}", runs_query(arm=arm, show=name))

    yield f"Right in the {'blind ' * blind}first round", runs("first_round_correct")
    yield "Right in the last round", runs("last_round_correct")
    change = wording.change(debate["difference"], "correct") + wording.unit("correct")
    judged = f"{wording.p_equals(debate['p_value'])}, {debate['conclusion']}"
    yield "Change", Entry(change, runs_query(arm=arm), wording.change_interval(debate, "correct"), judged)
    if not debate["talked"]:
        yield "Read each other", Entry("no", runs_query(arm=arm))
    yield "Runs gained", runs("gained")
    yield "Runs lost", runs("lost")
    for name, label in (
        ("wrong_to_right", "Votes, wrong to right"),
        ("right_to_wrong", "Votes, right to wrong"),
    ):
        yield label, Entry(f"{debate[name]:,}", runs_query(arm=arm, show=name))
    yield "Unanimous and wrong", runs("unanimous_wrong")
    yield "A right minority gave in", runs("minority_gave_in")
    if debate["first_round_tokens"]:
        for name, label in (
            ("first_round_tokens", "Tokens a run, first round"),
            ("tokens", "Tokens a run, in all"),
        ):
            yield label, Entry(wording.amount(debate[name] / debate["runs"]), runs_query(arm=arm))


def contrast_text(row: Figures) -> dict[str, str]:
    measure = row["measure"]
    detectable = row["detectable"]
    return {
        "name": row["name"],
        "difference": wording.change(row["difference"], measure) + wording.unit(measure),
        "interval": wording.change_interval(row, measure),
        "p_value": wording.probability(row["p_value"]),
        "p_holm": wording.probability(row["p_holm"]),
        "conclusion": row["conclusion"],
        "detectable": ""
        if detectable is None
        else wording.change(detectable, measure, "") + wording.unit(measure),
        "query": runs_query(not measure_named(measure).of_every_run, arm=row["arms"]),
    }


def shape(arms: int, tasks: int, repeats: int) -> str:
    parts = (counted(arms, "arm"), counted(tasks, "task"), counted(repeats, "repeat"))
    return " \N{MULTIPLICATION SIGN} ".join(parts)
