"""The failure modes of MAST, as a ready label set. Codes and names are the paper's; hints are ours."""

from boards.models import Project
from runs.review.labels import NewLabel, add_labels
from runs.review.models import LabelSet

NAME = "MAST"
SOURCE = 'Cemri et al., "Why Do Multi-Agent LLM Systems Fail?" (2025), arXiv:2503.13657'
MODES = (
    ("1.1", "Disobey task specification", "The work breaks a requirement of the goal."),
    ("1.2", "Disobey role specification", "A member acts outside the part that it was given."),
    ("1.3", "Step repetition", "Finished work is done again for no reason."),
    ("1.4", "Loss of conversation history", "A member forgets what was said."),
    ("1.5", "Unaware of termination conditions", "Members go on when it is time to stop."),
    ("2.1", "Conversation reset", "The discussion starts over, and progress is lost."),
    ("2.2", "Fail to ask for clarification", "A member guesses where it should have asked."),
    ("2.3", "Task derailment", "The work drifts away from the goal."),
    ("2.4", "Information withholding", "A member keeps back something that the others need."),
    ("2.5", "Ignored other agent's input", "A member passes over what another has said."),
    ("2.6", "Reasoning-action mismatch", "A member argues for one thing and does another."),
    ("3.1", "Premature termination", "The run ends before the goal is met."),
    ("3.2", "No or incomplete verification", "The result is not checked, or only in part."),
    ("3.3", "Incorrect verification", "A check is made, and gets it wrong."),
)


def description(code: str, hint: str) -> str:
    return f"FM-{code}. {hint}"


def add_mast(project: Project) -> LabelSet:
    labels = [NewLabel(name, description(code, hint)) for code, name, hint in MODES]
    return add_labels(project, NAME, labels, SOURCE)
