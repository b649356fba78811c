"""A run spec as a form. It only reshapes: every check is the spec's own, as on the command line."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any

from django import forms

from boards.rules import Caps
from runs.kit.project_form import ProjectChoiceForm
from runs.spec.harness import HARNESS_MODES
from runs.spec.modes import mode_named, modes_that, modes_with_condition, modes_with_field, startable_modes
from runs.spec.run import DRIVEN_POST_CHARS, Problem, RunSpec, SpecError, parse_spec
from runs.spec.server_config import Operator
from runs.starting.design_fields import DesignFields
from runs.starting.fields import (
    Lines,
    Paragraphs,
    PriceField,
    check_condition,
    choice,
    effort,
    extra_body,
    real,
    whole,
    word,
)
from runs.starting.form_wording import in_form_words
from runs.starting.member_form import MOST_MEMBERS, MemberFormSet

CONDITIONS = ("said", "check", "after", "idle", "count", "budget")
_MEMBER_FIELD = re.compile(r"members\[(\d+)]\.?((?:prompts\.)?\w*)")
_CONDITION_NAMED = re.compile(r"'(agreed|said)'|not a (check)")


def modes_of(name: str) -> Iterable[str]:
    """Returns the modes in which the form shows that field."""
    if name == "every_round":
        return modes_that(lambda mode: mode.asks_for_votes)
    if name == "ask_votes":
        return [mode.name for mode in startable_modes().values() if not mode.asks_for_votes]
    field = "peers" if name == "alone" else name.partition("__")[0]
    return (modes_with_field() | modes_with_condition()).get(field, startable_modes())


class RunForm(DesignFields, ProjectChoiceForm):
    """A field named `table__field` is that field of that table in the spec."""

    name = word("Name (optional)")
    mode = forms.ChoiceField(
        choices=lambda: {name: name for name in startable_modes()}, widget=forms.RadioSelect
    )
    goal = Paragraphs("Goal", rows=3, placeholder="The question to settle, or the work to do.")
    rounds = whole("Rounds", "3, or the protocol's")
    alone = forms.BooleanField(label="Hide members' posts from each other (a control)", required=False)

    ask_votes = forms.BooleanField(label="Ask the members to vote", required=False)
    vote__options = Lines("Options", rows=3, help_text="One a line. With none, any answer counts.")
    vote__gold = word("Gold answer", help_text="Members never see it.")
    vote__type = choice(
        "Compare votes as",
        {"": "Whatever suits the gold", "text": "Text", "number": "Numbers", "math": "Mathematics"},
    )

    initiation_policy = choice(
        "Who starts", {"": "Default (all)", "all": "all", "random-single": "random-single"}
    )
    policy_seed = whole("Policy seed", help_text="Chooses the one starter of random-single.")
    termination_policy = choice(
        "Who must claim completion", {"": "Default (first)", "first": "first", "all-agents": "all-agents"}
    )
    routing = choice(
        "Whom a post wakes",
        {"": "Default (broadcast)", **{name: name for name in ("broadcast", "mentions", "mentions-only")}},
    )
    harness_mode = choice(
        "Harness mode",
        {"": "None", **{name: name for name in HARNESS_MODES}},
        "A frozen profile that fixes the policies.",
    )

    check = choice("Check", {}, "One of the operator's. It passes on exit 0.")
    judge__model = choice("Or a model judge", {})
    judge__criteria = Paragraphs("What the judge looks for", rows=1)
    judge__temperature, judge__top_p = real("Temperature"), real("Top p")
    judge__max_tokens, judge__seed = whole("Most tokens a reply"), whole("Seed")
    judge__reasoning_effort, judge__extra_body, judge__price = effort(), extra_body(), PriceField()
    check_every = word("Also check every", "Never")
    check_timeout = word("Time limit of a check", "10m")
    protect = Lines("Protected files", help_text="Members cannot change these. One a line, as in tests/**.")

    every_round = forms.BooleanField(label="Run every round, even once all agree", required=False)
    agreed = forms.BooleanField(
        label="End when all members vote alike",
        required=False,
        help_text="A swarm does so anyway, unless its protocol runs every round.",
    )
    said = word("A member says", help_text="In a goal run, DONE by default.")
    after = word("Time is up", help_text="As in 45m. In a goal run, 1h by default.")
    idle = word("Nobody posts for", help_text="As in 5m.")
    count = word("Member posts reach")
    budget = word("Tokens or dollars reach", help_text="As in 400k, or $2.")

    keys = Lines("Keys", help_text="Pieces of work that one member can hold at a time. One a line.")
    max_keys_per_member = whole("Keys a member may hold", "Any number")
    turn_timeout = word("Time limit of a turn", "10m")
    limits__max_posts = whole("Posts on the board", f"{Caps().max_posts} or more")
    limits__max_posts_per_member = whole("Posts a member", f"{Caps().max_posts_per_member} or more")
    limits__max_post_chars = whole(
        "Characters a post", help_text=f"{DRIVEN_POST_CHARS:,}, or {Caps().max_post_chars:,} in an open run."
    )
    limits__max_refusals = whole("Refusals recorded", Caps().max_refusals)

    def __init__(self, data: Any, *, operator: Operator, initial: dict[str, Any], projects: Any) -> None:
        super().__init__(data, initial=initial, projects=projects)
        self.members = MemberFormSet(
            data,
            prefix="members",
            initial=None if self.is_bound else initial["members"],
            form_kwargs={"operator": operator},
            error_messages={
                "too_many_forms": f"The form takes {MOST_MEMBERS} members. Paste a spec for more."
            },
        )
        for name, defined in (("check", operator.checks), ("judge__model", operator.models)):
            self.fields[name].widget.choices = [("", "None"), *((key, key) for key in defined)]
        for name in CONDITIONS:
            self.fields[name].validators = [*self.fields[name].validators, partial(check_condition, name)]
        for name, field in self.fields.items():
            field.widget.attrs["data-modes"] = " ".join(modes_of(name))

    def is_valid(self) -> bool:
        return all([super().is_valid(), self.members.is_valid()])

    def spec(self) -> RunSpec:
        """Raises `SpecError`: hand its problems to `show`."""
        mode = self.cleaned_data["mode"]
        given = {
            name: value
            for name, value in self.cleaned_data.items()
            if mode in modes_of(name) and value not in (None, "", []) and value is not False
        }
        data = {name: value for name, value in given.items() if name in RunSpec.model_fields}
        # Here it is a condition for `until`. The spec's table of that name is closed to the web.
        data.pop("check", None)
        data |= {table: fields for table in ("limits", "judge") if (fields := _table(given, table))}
        vote = _table(given, "vote")
        if "ask_votes" in given or vote not in ({}, {"type": "text"}):
            data["vote"] = vote
        if "alone" in given:
            data["peers"] = False
        if mode_named(mode).has_design:
            data |= self.prompts()
        members = [member.table(mode) for member in self.members]
        return parse_spec({**data, "until": _until(given), "members": members})

    def show(self, problems: Iterable[Problem]) -> None:
        """Puts each problem beside its field."""
        for problem in problems:
            form, name = self._place(problem)
            message = in_form_words(problem.message, self)
            if name in form.fields and not form[name].is_hidden:
                form.add_error(name, message)
            elif name == "members" and not self.members.forms:
                self.members.non_form_errors().append("Add at least one member.")
            elif name == "members":
                self.members.non_form_errors().append(message)
            else:
                self.add_error(None, in_form_words(str(problem), self))

    def _place(self, problem: Problem) -> tuple[forms.BaseForm, str]:
        if match := _MEMBER_FIELD.match(problem.field):
            return self.members[int(match[1])], match[2].replace(".", "__")
        if problem.field == "until" and (match := _CONDITION_NAMED.search(problem.message)):
            return self, match[1] or match[2]
        if problem.field == "decide":
            return self, "decider" if self.cleaned_data.get("decider") else "decide"
        path = "judge.model" if problem.field == "judge" else problem.field.partition("[")[0]
        return self, path.replace(".", "__")


def _table(given: dict[str, Any], table: str) -> dict[str, Any]:
    prefix = f"{table}__"
    return {name.removeprefix(prefix): value for name, value in given.items() if name.startswith(prefix)}


def _until(given: dict[str, Any]) -> list[str] | None:
    listed = [f"{name} {given[name]}" for name in CONDITIONS if name in given]
    if "protocol" in given and not (listed or given.keys() & {"every_round", "agreed"}):
        return None
    if "every_round" not in given:
        return (
            ["agreed", *listed]
            if "agreed" in given or mode_named(given["mode"]).asks_for_votes
            else listed or None
        )
    if listed and "said" not in given:
        fix = "a swarm that has a bound also ends on agreement; untick this, or clear the bounds"
        raise SpecError([Problem("every_round", fix)])
    return listed
