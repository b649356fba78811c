"""`episode.json`, `policy.ndjson` and `checks.ndjson`, each a function of a run's entries alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from boards import entry_types
from boards.chain import Record
from boards.usage import Usage

_FROM_CLOSING = ("end_reason", "verified", "converged", "answer", "correct", "overshoot")
_FROM_POLICY = ("initiation_policy", "termination_policy", "routing", "harness_mode", "harness_digest")


def policy_events(records: Iterable[Record]) -> Iterator[dict[str, Any]]:
    for record in records:
        if record.type == entry_types.POLICY:
            details = {name: value for name, value in sorted(record.data.items()) if name != "event"}
            yield {"type": record.data["event"], "at": record.at, "seq": record.seq, **details}


def check_results(records: Iterable[Record]) -> list[dict[str, Any]]:
    """One row for each time the verifier was started. `passed` is null if it gave no verdict."""
    rows: dict[int, dict[str, Any]] = {}
    for record in records:
        if record.type == entry_types.CHECK_STARTED:
            asked = {name: record.data[name] for name in ("trigger", "verifier")}
            rows[record.seq] = {"seq": record.seq, "at": record.at, **asked, "passed": None}
        elif record.type == entry_types.CHECK:
            row = rows[record.data["started"]]
            row.update({name: value for name, value in sorted(record.data.items()) if name != "started"})
            row.update(duration_ms=record.at - row["at"], output=record.texts["output"])
    return list(rows.values())


def episode(records: Iterable[Record]) -> dict[str, Any]:
    """A run of any mode, summed up. It reads no free text, so withholding changes only its `head`."""
    tally = _Tally()
    for record in records:
        tally.add(record)
    return tally.summary()


class _Tally:
    def __init__(self) -> None:
        self.latest: dict[str, Record] = {}
        self.counts: Counter[str] = Counter()
        self.usage = Usage()
        self.starter: str | None = None
        self.started: dict[str, str] = {}
        self.confirmed: list[str] = []
        self.contested: set[str] = set()
        self.head: dict[str, Any] = {}

    def add(self, record: Record) -> None:
        data = record.data
        self.head = {"seq": record.seq, "hash": record.hash}
        self.latest[record.type] = record
        self.counts[record.type] += 1
        self.usage.add(data.get("usage", {}))
        match record.type, data.get("event"):
            case entry_types.POLICY, "starter_selected":
                self.starter = record.member
            case entry_types.POLICY, "agent_started":
                self.started[record.member] = data["reason"]
            case entry_types.POLICY, "completion_confirmed":
                self.confirmed.append(record.member)
            case entry_types.POLICY, "completion_reset_after_check_failure":
                self.confirmed.clear()
            case entry_types.CHECK, _:
                self.counts["check_passed"] += data["passed"]
            case entry_types.REFUSAL, _ if data["code"] == "duplicate" and not data.get("completion"):
                self.counts["repeats"] += 1
            case entry_types.REFUSAL, _ if data["code"] == "key_held":
                self.contested.add(data["key"])
        if record.type == entry_types.POLICY:
            self.counts[data["event"]] += 1

    def summary(self) -> dict[str, Any]:
        spec, closed = self._data(entry_types.SPEC).get("spec", {}), self._data(entry_types.CLOSED)
        roster = [member["name"] for member in spec.get("members", ())]
        return {
            "run": self._data(entry_types.OPENED).get("board"),
            "name": spec.get("name"),
            "mode": spec.get("mode"),
            "members": roster,
            **{name: closed.get(name) for name in _FROM_CLOSING},
            **self._policy(spec, roster),
            "checks": self.counts["check"],
            "checks_passed": self.counts["check_passed"],
            "posts": self.counts["post"],
            "turns": self.counts["turn"],
            "repeats": self.counts["repeats"],
            "contested_keys": len(self.contested),
            "usage": self._usage(),
            "duration_ms": self._duration(),
            "head": self.head,
        }

    def _policy(self, spec: dict[str, Any], roster: list[str]) -> dict[str, Any]:
        policy = self._data(entry_types.POLICY_SET)
        required = {"first": 1, "all-agents": len(roster)}.get(policy.get("termination_policy", ""))
        return {
            **{name: policy.get(name) for name in _FROM_POLICY},
            "policy_seed": spec.get("policy_seed"),
            "starter": self.starter,
            "started": self.started,
            "completion_required": required,
            "completion_confirmed": len(self.confirmed),
            "confirmed_members": self.confirmed,
            "completion_reset_count": self.counts["completion_reset_after_check_failure"],
            "completion_ignored_count": self.counts["completion_ignored"],
            "completion_duplicate_count": self.counts["completion_duplicate_ignored"],
        }

    def _usage(self) -> dict[str, Any]:
        """An export is verified against this summary, and those of record format 1 hold only two counts."""
        usage = self.usage.as_json()
        if self._data(entry_types.OPENED).get("format") == 1:
            return {name: usage[name] for name in ("input_tokens", "output_tokens")}
        return usage

    def _duration(self) -> int | None:
        started, closed = self.latest.get("started"), self.latest.get("closed")
        return closed.at - started.at if started and closed else None

    def _data(self, type: str) -> dict[str, Any]:
        return self.latest[type].data if type in self.latest else {}
