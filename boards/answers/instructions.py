"""How members are told to vote. Each way of reading a vote has the instruction that asks for it."""

from boards.answers.rule import VoteRule

_FIRST_LINE = (
    "To vote, post a result whose first line is\n"
    "VOTE: <answer>\n"
    "with nothing else on that line. Give your reasons on the lines after it."
)
_LAST_LINE = (
    "To vote, give your reasons, and then end your post with the line\n{}\nwith nothing else on that line."
)
_HOW = {
    "first-line": _FIRST_LINE,
    "any": _FIRST_LINE,
    "last-line": _LAST_LINE.format("VOTE: <answer>"),
    "answer": _LAST_LINE.format("ANSWER: <answer>"),
    "boxed": "To vote, give your reasons, and then end your post with \\boxed{<answer>}.",
    "letter": "To vote, give your reasons, and then end your post with the letter of your choice, as (X).",
}
# Asked only for "your vote on the first line", small models give the bare answer, which is no vote.
_START_WITH_IT = 'Start your reply with "VOTE:" and your answer, then give your reasons.'
_REMINDERS = {
    "first-line": _START_WITH_IT,
    "any": _START_WITH_IT,
    "last-line": 'Give your reasons, then end your reply with a line that has "VOTE:" and your answer.',
    "answer": 'Give your reasons, then end your reply with a line that has "ANSWER:" and your answer.',
    "boxed": "Give your reasons, then end your reply with your answer inside \\boxed{}.",
    "letter": "Give your reasons, then end your reply with the letter of your choice in brackets.",
}
_FORMS = {"answer": "ANSWER: {}", "letter": "ANSWER: {}", "boxed": "\\boxed{{{}}}"}
_AS_THE_GOAL_ASKS = "To vote, give your answer in the form that the goal asks for."
_MAY_CHANGE = "Give one vote in a post. You may change your vote in a later post, and the last one counts."
_AGREEMENT_ENDS_IT = "The run ends when all members agree."


def vote_instruction(rule: VoteRule, *, ends_on_agreement: bool = True) -> str:
    """Tells a member how to vote, that it may change its vote, and whether agreement ends the run."""
    # Reader 1 keeps its wording, since a replay reuses a turn only if its prompt is the same to the letter.
    changing = _MAY_CHANGE if rule.reader > 1 else "You may change your vote, and the last one counts."
    return how_to_vote(rule, changing, *([_AGREEMENT_ENDS_IT] if ends_on_agreement else []))


def how_to_vote(rule: VoteRule, *more: str) -> str:
    """Tells a member only where to put its vote and what it may be, with any further sentences between."""
    where = _AS_THE_GOAL_ASKS if rule.pattern else _HOW[rule.read]
    return "\n".join(filter(None, [" ".join([where, *more]), _what_is_allowed(rule)]))


def vote_reminder(rule: VoteRule) -> str:
    """Tells a member in one sentence where its vote goes, to close a prompt with."""
    return _AS_THE_GOAL_ASKS if rule.pattern else _REMINDERS[rule.read]


def as_vote(answer: str, rule: VoteRule) -> str:
    """Writes an answer in the form that the rule reads. No form can be made up for a pattern."""
    return _FORMS.get(rule.read, "VOTE: {}").format(answer)


def _what_is_allowed(rule: VoteRule) -> str:
    if rule.options:
        names = (
            rule.aliases if _are_letters(rule.aliases) and not _are_letters(rule.options) else rule.options
        )
        return f"Your answer must be exactly one of: {', '.join(names)}"
    return "Your answer must be a single number." if rule.type == "number" else ""


def _are_letters(names: tuple[str, ...]) -> bool:
    return bool(names) and all(len(name) == 1 and name.isalpha() for name in names)
