"""What each kind of detail is to a person who withholds it: its name, its stand-in and whether it may go."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from boards.details import Detail, details_in, field_of, is_commonplace
from boards.masking import COMPARED_FIELDS, SHAPED_STAND_INS, numbered_stand_in, with_stand_ins
from boards.posts import WITHHELD
from boards.votes import VoteRule, normalise_answer
from runs.models import Run
from runs.record.frozen_spec import SPEC_SEQ
from runs.record.origins import extractor_of
from runs.record.scoring import first_extractor, normalised_gold
from runs.spec.errors import SpecError

OPENED_SEQ = 1

STILL_NEEDED = "The run still needs it in order to go on. Close the run first."
A_SETTING = "It is a setting that the run cannot be read without, so it cannot be withheld."
A_FILE_NAME = "A file's name cannot be withheld, as the audit trail holds it too."
A_NAME = "The record is indexed by members' names, so a name cannot be withheld."

# What people write for members to read. A live run can go on without it.
_WORDING = re.compile(r"/(?:name|goal|persona|criteria|tag|arguments|(?:prompts?|task|tasks)/.*)$")
_KEYS = ("key", "keys", "free")
_TYPED_ANSWERS = ("gold", "options", "aliases", "belief")
# These say how a run was made, and seldom hold a secret, so they go only when they are asked for.
_PROVENANCE = ("model", "folder", "workspace", "format", "api_key_env", "pass_env")


def is_compared(path: str) -> bool:
    return field_of(path) in COMPARED_FIELDS


def words_of(path: str, detail: Detail) -> str:
    """The free text in a detail. A condition's first word is ours, and a table is its keys and values."""
    if not isinstance(detail, str):
        return "\n".join(strings_in(detail))
    return detail.split(maxsplit=1)[-1] if field_of(path) == "until" else detail


def strings_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [*value, *strings_in(list(value.values()))]
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []


def goes_by_default(path: str, detail: Detail) -> bool:
    """Whether it is withheld with its entry when nobody has said which details should be."""
    if field_of(path) in _PROVENANCE:
        return False
    if _WORDING.search(path) and not is_compared(path):
        return True
    words = words_of(path, detail)
    is_word_of_ours = not is_compared(path) and re.fullmatch(r"[a-z_-]{1,40}|\d+[a-z]{0,2}", words)
    return not (is_commonplace(words) or is_word_of_ours)


def stand_in_for(path: str, detail: Detail) -> Detail:
    """For a detail that is not compared with others."""
    if not isinstance(detail, str):
        return {}
    if field_of(path) == "until":
        return f"{detail.split()[0]} {WITHHELD}"
    return SHAPED_STAND_INS.get(field_of(path), WITHHELD)


def label_of(path: str, data: Mapping[str, Any]) -> str:
    """Such as `ann.persona`, for `/spec/members/0/persona`."""
    steps = path.removeprefix("/spec").split("/")[1:]
    if steps[0] == "members" and "spec" in data:
        steps[:2] = [data["spec"]["members"][int(steps[1])]["name"]]
    return "".join(f"[{step}]" if step.isdigit() else f".{step}" for step in steps).lstrip(".")


class RunFields:
    """Says of one run's details which are the same answer or key, and which cannot be withheld."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._readable_without: dict[str, bool] = {}

    def compared_form(self, path: str, detail: Detail) -> str:
        """The same for a gold answer, an option and a vote that count as one answer."""
        if not isinstance(detail, str) or field_of(path) not in _TYPED_ANSWERS:
            return words_of(path, detail)
        if self.run.declared.extracts_votes:
            # The votes in the chain are the first extractor's.
            extractor = first_extractor(self.run.spec_data) or extractor_of(self.run)
            return (
                normalised_gold({"vote": {**self.run.spec_data["vote"], "gold": detail}}, extractor) or detail
            )
        if field_of(path) == "aliases":
            return detail
        return normalise_answer(detail, self.run.spec.vote_rule or VoteRule()) or detail

    def obstacle(self, seq: int, path: str, detail: Detail) -> str:
        """Why the detail cannot be withheld now. Empty if it can."""
        if is_compared(path):
            is_key = field_of(path) in _KEYS
            is_listed = not is_key and self.compared_form(path, detail) in self._listed_answers.values()
            return self._listed_answers_obstacle if is_listed else ""
        if seq != SPEC_SEQ:
            return ""
        if path == "/spec/source/file":
            return A_FILE_NAME
        # Every member's persona, say, has the same shape, so trying one is enough.
        shape = re.sub(r"/\d+", "", path) + (str(detail).split()[0] if field_of(path) == "until" else "")
        if shape not in self._readable_without:
            self._readable_without[shape] = self._readable_with({path: stand_in_for(path, detail)})
        if not self._readable_without[shape]:
            return A_SETTING
        return "" if self.run.closed or _WORDING.search(path) else STILL_NEEDED

    @cached_property
    def _listed_answers(self) -> dict[str, str]:
        """The compared form of each answer in the spec's `vote` table, by its path."""
        table = details_in({"spec": {"vote": self.run.spec_data.get("vote")}})
        return {path: self.compared_form(path, each) for path, each in table.items() if is_compared(path)}

    @cached_property
    def _listed_answers_obstacle(self) -> str:
        numbers = {form: number for number, form in enumerate(self._listed_answers.values(), 1)}
        stand_ins = {path: numbered_stand_in(numbers[form]) for path, form in self._listed_answers.items()}
        if not self._readable_with(stand_ins):
            return A_SETTING
        return "" if self.run.closed else STILL_NEEDED

    def _readable_with(self, stand_ins: Mapping[str, Detail]) -> bool:
        if not self.run.has_spec:
            # Its spec only describes it, and is never parsed.
            return True
        masked = with_stand_ins({"spec": self.run.spec_data}, stand_ins)["spec"]
        try:
            return Run(spec_data=masked).spec is not None
        except (SpecError, ValueError):
            return False
