"""The form that goes on from one post: with its author muted, or with the post dropped or rewritten."""

import shlex
from typing import Any

from django import forms

from boards.posts import Posted, is_member
from runs.models import Run
from runs.replay.interventions import Intervention
from runs.replay.pages.form import fresh_field


class PostForm(forms.Form):
    change = forms.ChoiceField(label="Change", widget=forms.RadioSelect)
    text = forms.CharField(
        label="New text",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="For a rewrite. Members read it as the author's, and the run shows it as yours.",
    )
    fresh = fresh_field()

    def __init__(self, run: Run, post: Posted, by: str, data: Any = None, change: str | None = None) -> None:
        choices = {"drop": f"Drop {post.id}, with any vote in it", "rewrite": f"Rewrite {post.id}"}
        if is_member(post.author):
            choices["mute"] = (
                f"Mute {post.author} from round {post.round}: it still votes, but nobody reads it"
            )
        initial = {
            "change": change if change in choices else "drop",
            "text": "" if post.withheld else post.text,
        }
        super().__init__(data, initial=initial)
        self.run, self.post, self.by = run, post, by
        self.fields["change"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> None:
        typed, shown = (
            " ".join(fields.get("text", "").split()) for fields in (self.cleaned_data, self.initial)
        )
        if self.cleaned_data.get("change") != "rewrite" and typed not in ("", shown):
            self.add_error("change", f"You changed the text. Choose Rewrite {self.post.id} to use it.")

    @property
    def asked(self) -> dict[str, Any]:
        """The arguments of `plan_replay`, from what was sent or else from what the form opens with."""
        given, post = self.cleaned_data if self.is_bound else self.initial, self.post
        interventions = {
            "drop": Intervention(drop=post.id, by=self.by),
            "rewrite": Intervention(rewrite=post.id, text=given["text"], by=self.by),
            "mute": Intervention(mute=[post.author]),
        }
        return {
            "intervention": interventions[given["change"]],
            "from_round": post.round,
            "fresh": given.get("fresh", False),
        }

    @property
    def command_line(self) -> str:
        asked = self.asked
        change: Intervention = asked["intervention"]
        words = ["swarmboard", "replay", self.run.id]
        if change.mute:
            words += ["--mute", self.post.author, "--from-round", str(self.post.round)]
        elif change.drop:
            words += ["--drop", self.post.id]
        else:
            words += ["--rewrite", self.post.id, "--text", change.text or ""]
        return shlex.join(words + ["--fresh"] * asked["fresh"])
