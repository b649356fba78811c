"""The words that drivers say to members. Each turn records them, so changing them alters no stored run."""

from boards.text import listed
from boards.votes import VoteRule, vote_instruction
from runs.spec.members import MemberSpec, ModelSpec
from runs.spec.run import RunSpec

CUT_OFF = "Your reply was cut off before its end, so it was not posted. Reply again, more briefly."
CUT_OFF_VOTE = "Your reply was cut off in the middle of its vote, so it was not posted."
NOT_A_CLAIM = "That was posted, but it is no claim. If the goal is met, reply with {} and nothing else."
KEY_REFUSED = "The rest of your reply was not posted. Reply again."
CUT_OFF_TOOL = "Not done: your reply was cut off before its end. Try again, more briefly."


def vote_missing(rule: VoteRule) -> str:
    return f"Your reply held no vote that could be read. Reply again.\n{vote_instruction(rule)}"


def brief(spec: RunSpec) -> str:
    """The goal as members get it."""
    parts = [spec.goal, spec.vote_rule and vote_instruction(spec.vote_rule), _claim_instruction(spec)]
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


def system_prompt(spec: RunSpec, member: MemberSpec) -> str:
    others = [name for name in spec.roster or () if name != member.name]
    company = f" with {listed(others)}" if others else ""
    has_tools = isinstance(member, ModelSpec) and member.tools
    how = "Use the post tool to write there. A post" if has_tools else "Your reply is posted there, and"
    lines = [
        f"You are {member.name}, on a message board{company}. "
        f"{how} may have up to {spec.caps.max_post_chars} characters."
    ]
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


def round_prompt(spec: RunSpec, round: int) -> str:
    # Asked only for "your vote on the first line", small models give the bare answer, which is no vote.
    how = 'Start your reply with "VOTE:" and your answer, then give your reasons.'
    return f"This is round {round} of {spec.rounds}. {how}"
