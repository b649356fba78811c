from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn, Self

from django.conf import settings
from django.db import models

from boards.models.secret_link import SecretLink
from boards.posts import Posted
from runs.models.run import Run
from runs.models.shared_prompts import goal_without_instructions, has_a_prompt_for_goal, without_prompts
from runs.spec.public import public_spec, unchecked_spec

if TYPE_CHECKING:
    from runs.spec.run import RunSpec


class ShareLink(SecretLink):
    run = models.ForeignKey(Run, models.PROTECT, related_name="share_links")
    label = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="share_links")

    class Meta(SecretLink.Meta):
        app_label = "sharing"

    def __str__(self) -> str:
        return self.label or f"Share link {self.pk}"


class SharedRun(Run):
    """A run as a share link shows it. What is hidden is dropped as the row loads, so no page can leak it."""

    shared = True

    class Meta:
        app_label = "sharing"
        proxy = True

    @cached_property
    def spec(self) -> "RunSpec":
        return unchecked_spec(self.spec_data)

    def save(self, **kwargs: Any) -> NoReturn:
        raise TypeError("A shared run is incomplete, and so cannot be saved.")

    @classmethod
    def from_db(
        cls, db: str | None, field_names: Collection[str], values: Collection[Any], **kwargs: Any
    ) -> Self:
        run = super().from_db(db, field_names, values, **kwargs)
        # Beside the answer, its being correct would give gold away.
        run.correct = None
        goal = "" if has_a_prompt_for_goal(run.spec_data) else run.goal
        run.spec_data = public_spec(run.spec_data)
        if not run.has_spec:
            run.goal = run.spec_data["goal"] = goal_without_instructions(run.id, goal)
        return run

    def shown(self, posts: Sequence[Posted]) -> list[Posted]:
        return without_prompts(self.id, posts) if not self.has_spec else list(posts)
