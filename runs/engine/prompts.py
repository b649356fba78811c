"""The words that drivers say to members, where a spec gives none of its own.

Each turn records them, so changing them alters no stored run. A replay reuses a turn only if its prompt is
the same to the letter, so what a spec of edition 1 is told must stay as it is.
"""

from collections.abc import Sequence

from boards.answers.instructions import how_to_vote, vote_instruction, vote_reminder
from boards.preferences import PREFERENCE_LINES
from boards.text import listed
from boards.votes import ANY_TEXT
from runs.spec.members import MemberSpec, ModelSpec
from runs.spec.run import RunSpec

CUT_OFF = "Your reply was cut off before its end, so it was not posted. Reply again, more briefly."
CUT_OFF_VOTE = "Your reply was cut off in the middle of its vote, so it was not posted."
NOT_A_CLAIM = "That was posted, but it is no claim. If the goal is met, reply with {} and nothing else."
KEY_REFUSED = "The rest of your reply was not posted. Reply again."
CUT_OFF_TOOL = "Not done: your reply was cut off before its end. Try again, more briefly."


def ballot_instruction(spec: RunSpec) -> str:
    """Says how to vote and what the decision rule needs beside the vote, and nothing about the run."""
    return _with_preferences(spec, how_to_vote(spec.vote_rule)) if spec.vote_rule else ""


def voting_rules(spec: RunSpec) -> str:
    """Says how to vote, and what the votes do."""
    if spec.vote_rule is None:
        return ""
    says_it_ends = spec.ends_on_agreement or spec.edition == 1
    return _with_preferences(spec, vote_instruction(spec.vote_rule, ends_on_agreement=says_it_ends))


def _with_preferences(spec: RunSpec, instruction: str) -> str:
    asked = PREFERENCE_LINES.get(spec.decide)
    return f"{instruction}\n{asked.instruction}" if asked else instruction


def vote_missing(spec: RunSpec) -> str:
    if spec.edition == 1:
        return f"Your reply held no vote that could be read. Reply again.\n{voting_rules(spec)}"
    asked = PREFERENCE_LINES.get(spec.decide)
    lacking = f"no vote, or no {asked.label} line," if asked else "no vote"
    again = "Give it again in full, as nobody has seen it."
    return f"Your reply held {lacking} that could be read. {again}\n{ballot_instruction(spec)}"


def brief(spec: RunSpec) -> str:
    """The goal as members get it."""
    parts = [spec.goal, voting_rules(spec), _claim_instruction(spec)]
    return "\n\n".join(part for part in parts if part)


def _claim_instruction(spec: RunSpec) -> str:
    if spec.conditions.said is None:
        return ""
    who = "every member has" if spec.policy.termination_policy == "all-agents" else "any member has"
    check = " and a verifier has passed the work" if spec.has_verifier else ""
    return (
        f"When the goal is met, and not before, post {spec.conditions.said} and nothing else. "
        f"The run ends when {who} done so{check}."
    )


def system_prompt(
    spec: RunSpec, member: MemberSpec, name: str, others: Sequence[str], most_chars: int
) -> str:
    """`name` and `others` are as the members know each other."""
    company = f" with {listed(others)}" if others else ""
    has_tools = isinstance(member, ModelSpec) and member.tools
    how = "Use the post tool to write there. A post" if has_tools else "Your reply is posted there, and"
    lines = [f"You are {name}, on a message board{company}. {how} may have up to {most_chars} characters."]
    if not has_tools:
        # With no blank such as <its id>, which small models copy out.
        lines.append(
            "To answer one post, first write RE: and its id on a line of their own. "
            "To write to one member only, do the same with TO: and their name."
        )
    if not has_tools and (spec.keys is not None or spec.declared.has_policies):
        lines.append("To claim a piece of work, do the same with TAKE: and its key; to give it up, RELEASE:.")
    if spec.keys:
        lines.append(f"The keys are: {listed(spec.keys)}.")
    return "\n\n".join(filter(None, [member.persona, "\n".join(lines)]))


def round_prompt(spec: RunSpec, member: MemberSpec, round: int) -> str:
    when = (
        "The rounds are over, and you speak last."
        if member.speaks_last
        else f"This is round {round} of {spec.rounds}."
    )
    asked = PREFERENCE_LINES.get(spec.decide)
    further_line = f" Include your {asked.label} line." if asked else ""
    return f"{when} {vote_reminder(spec.vote_rule or ANY_TEXT)}{further_line}"
