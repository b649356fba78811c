"""Each entry of the chain, in a line that a person can read."""

from dataclasses import dataclass
from typing import Any

from boards import entry_types
from boards.causes import CAUSES
from boards.chain import Record
from boards.spans import Spans
from boards.text import excerpt, listed
from boards.usage import tokens_in
from runs.modes.goal.checks import why_it_failed
from runs.traces import entry_types as traced

EXCERPT_CHARS = 200
_MOST_SPANS = 8
_TRIGGERS = {"claim": "on a claim", "quorum": "on the quorum", "schedule": "on its schedule"}
_FIXED: dict[str, tuple[str, str]] = {
    entry_types.OPENED: ("Opened", "The board was opened, and its rules were fixed."),
    entry_types.SPEC: ("Spec", "The run's spec was frozen."),
    entry_types.STARTED: ("Started", "The run's clock began."),
    entry_types.RESUMED: ("Resumed", "Its worker was lost, and another went on from the record."),
    entry_types.MEMBER_JOINED: ("Joined", "took a seat."),
    entry_types.NOTICE: ("Notice", "is told, in its next prompt:"),
    entry_types.TOOL_RESULT: ("Tool", "got from a tool:"),
    entry_types.HELD: ("Held", "repeated its result, which holds its vote."),
    entry_types.RESEATED: (
        "Reseated",
        "Who reads whom, and who votes, was set anew for this round of a fork.",
    ),
    entry_types.REPLAY: ("Replay", "The terms of this replay were fixed."),
    entry_types.DRAFTED: ("Drafted", "wrote a post, which waits for the end of the round."),
    entry_types.COMMITTED: ("Committed", "had its new reply acted on, in the source's order."),
    entry_types.CARRIED_OVER: ("Carried over", "was copied from the source's record."),
    entry_types.EXPERIMENT: ("Experiment", "The run took its place in an experiment."),
    entry_types.WORKSPACE: (
        "Workspace",
        "The protected files and the tests were noted, for the verifier to compare.",
    ),
    entry_types.CLAIMS_CLEARED: ("Cleared", "The verifier failed, so all claims were cleared."),
}


@dataclass(frozen=True, slots=True)
class EntryLine:
    record: Record
    label: str
    sentence: str
    """It follows the member's name, where the entry has one."""
    tone: str = ""

    @property
    def excerpt(self) -> str:
        texts = self.record.texts
        if "span" in texts and not self.record.withheld:
            # All of a span is on the entry's own page. Its name is enough here.
            texts = {**texts, "span": traced.name_in(texts["span"])}
        main = (
            "error",
            "text",
            "reply",
            "output",
            "tool_calls",
            "reason",
            "result",
            "arguments",
            "span",
            *texts,
        )
        text = next((texts[name] for name in main if texts.get(name)), "")
        return excerpt(text, EXCERPT_CHARS)


def line_for(record: Record) -> EntryLine:
    try:
        return EntryLine(record, *_words(record.type, record.data))
    except (KeyError, TypeError, ValueError):
        # A chain from another server, or a later version, may hold any entry.
        return EntryLine(record, record.type.replace("_", " ").capitalize(), "")


def post_ranges(spans: Spans) -> str:
    ranges = [f"p{first}" if first == last else f"p{first} to p{last}" for first, last in spans[:_MOST_SPANS]]
    return ", ".join(ranges) + (", …" if len(spans) > _MOST_SPANS else "")


def _words(type: str, data: dict[str, Any]) -> tuple[str, ...]:
    match type:
        case entry_types.POST:
            return "Post", f"posted p{data['number']}, {data['kind']}{_part(' to {}', data.get('to'))}."
        case entry_types.DELIVERY if data.get("inferred"):
            return (
                "Read",
                f"had {post_ranges(data['posts'])} in its prompt, which is inferred from their words.",
            )
        case _ if type in (*traced.FROM_SPANS, traced.CONTENT_OFF):
            return _traced(type, data)
        case entry_types.DELIVERY:
            return "Delivery", f"was handed {post_ranges(data['posts'])}{_declared(data)}."
        case entry_types.TURN_STARTED:
            return "Call", f"was called: {_place(data)}."
        case entry_types.TURN:
            return _turn(data)
        case entry_types.REFUSAL:
            return "Refusal", f"was refused: {data['code']}.", "warn"
        case entry_types.KEY:
            did = {"take": "took", "release": "released"}[data["action"]]
            return "Key", f"{did} {data['key']}{', by force' * bool(data.get('forced'))}."
        case entry_types.EDITED:
            done = {"drop": "dropped", "rewrite": "rewritten"}[data["action"]]
            return "Edited", f"had the source's p{data['post']} {done} by {data['by']}.", "warn"
        case entry_types.ROUND_STARTED:
            return "Round", f"Round {data['round']} began."
        case entry_types.FLOOR:
            return "Floor", f"It was the turn of {listed(data['speakers']) or 'nobody'}."
        case entry_types.MEMBER_DROPPED:
            return "Dropped", f"was dropped: {data['reason']}.", "bad"
        case entry_types.POLICY_SET:
            policies = "Initiation {initiation_policy}, termination {termination_policy}, routing {routing}"
            return "Policy", f"{policies.format(**data)}{_part(', fixed by {}', data.get('harness_mode'))}."
        case entry_types.POLICY:
            return data["event"], *_policy_event(data)
        case entry_types.CHECK_STARTED:
            return "Check", f"The {data['verifier']} verifier was started {_TRIGGERS[data['trigger']]}."
        case entry_types.CHECK if data["passed"]:
            return "Passed", "The verifier passed the work.", "good"
        case entry_types.CHECK:
            return "Failed", f"The verifier failed the work: {why_it_failed(data)}.", "bad"
        case entry_types.WITHHELD:
            seqs = sorted({*data["seqs"], *(seq for seq, _, _ in data.get("details", ()))})
            return "Withheld", f"Texts were withheld from entry {listed([*map(str, seqs)])}.", "warn"
        case entry_types.CHANGES:
            tests = _part(", of which {} look like tests", data["tests"])
            return (
                "Changes",
                f"had a turn in which files changed: {data['files']}{tests}.",
                "warn" * bool(tests),
            )
        case entry_types.GRADE:
            return "Grade", "The hidden grader ran, after the close."
        case entry_types.IMPORTED:
            return "Imported", f"{data['kind']}, as the file gives it:"
        case entry_types.CLOSED:
            return "Closed", f"The run ended: {data['end_reason']}.", "info"
    return _FIXED[type]


def _traced(type: str, data: dict[str, Any]) -> tuple[str, ...]:
    failed = ("bad",) * bool(data.get("failed"))
    match type:
        case traced.MODEL_CALL:
            tokens = _part(", {:,} tokens", tokens_in(data.get("usage", {})))
            did = "got no reply from" if failed else "called"
            return "Model", f"{did} {data.get('model', 'its model')}{tokens}, {data['ms']:,} ms.", *failed
        case traced.TOOL_CALL:
            return "Tool call", f"called {data['tool']}.", *failed
        case traced.HANDOFF:
            return "Hand-off", f"handed off to {data['to']}.", "info"
        case traced.TOOL_OUTPUT:
            source = ", as its next prompt shows" * bool(data.get("inferred"))
            return "Tool", f"{'had a tool fail' if failed else 'ran a tool'}{source}:", *failed
        case traced.OTHER_SPAN:
            return (
                "Span",
                "had a span that is kept as it came:" if "member" in data else "Kept as it came:",
                *failed,
            )
    return "No content", f"A call came without its messages. To send them, set {data['setting']}.", "warn"


def _turn(data: dict[str, Any]) -> tuple[str, ...]:
    if data.get("failed"):
        cause = _part(", as {}", CAUSES.get(data.get("cause", "")))
        return "Failed", f"gave no reply: {_place(data)}{cause}.", "bad"
    costs = _part(", {:,} tokens", tokens_in(data.get("usage", {}))) + _part(", {:,} ms", data.get("ms"))
    if data.get("shared"):
        costs += ", in a call that other runs share"
    if data.get("finish_reason") == "length":
        return "Cut off", f"reached its token limit: {_place(data)}{costs}.", "warn"
    return "Reused" if data.get("reused") else "Reply", f"replied: {_place(data)}{costs}."


def _policy_event(data: dict[str, Any]) -> tuple[str, ...]:
    match data["event"]:
        case "starter_selected":
            return (f"was chosen to start, by seed {data['policy_seed']}.",)
        case "agent_started":
            return (
                "started with the run." if data["reason"] == "initial" else "started when a post woke it.",
            )
        case "completion_confirmed":
            return "claimed completion in {post}: {confirmed} of {required}.".format(**data), "info"
        case "completion_ignored":
            return f"is not a member, so {data['post']} is no claim.", "warn"
        case "completion_duplicate_ignored":
            return f"repeated its claim{_part(' of {}', data.get('earlier'))}.", "warn"
        case "completion_quorum":
            return "Every member has claimed completion.", "good"
    return f"A repair round began, without the claims of {listed(data['cleared'])}.", "bad"


def _place(data: dict[str, Any]) -> str:
    turn = f"round {data['round']}" if data.get("round") else f"turn {data['turn'] + 1}"
    return f"{turn}, call {data['attempt'] + 1}" if data.get("attempt") else turn


def _declared(data: dict[str, Any]) -> str:
    return ", as the file declares" if data.get("declared") else ""


def _part(template: str, value: object) -> str:
    return template.format(value) if value else ""
