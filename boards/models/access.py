from django.conf import settings
from django.db import models

from boards.models.record import Board


class Role(models.TextChoices):
    """In rising order: each role can do all that those before it can."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    RUNNER = "runner"
    ADMIN = "admin"

    @property
    def and_above(self) -> list[str]:
        return Role.values[Role.values.index(self) :]


class Project(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    archived_at = models.DateTimeField(null=True, blank=True, help_text="Since when it takes nothing new.")

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=8, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user} is {self.role} in {self.project}"


class Token(models.Model):
    """A bearer credential for a person, or for one seat on one board. Only its digest is kept."""

    digest = models.CharField(max_length=64, unique=True)
    name = models.CharField(max_length=100, blank=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="tokens")
    board = models.ForeignKey(Board, models.PROTECT, null=True, related_name="tokens")
    member = models.TextField(blank=True)
    given_to = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="seat_tokens",
        help_text="The person who was shown a seat's token. It ends when they stop being a runner.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(user__isnull=False, board__isnull=True, member="")
                | models.Q(user__isnull=True, board__isnull=False) & ~models.Q(member=""),
                name="token_is_for_a_person_or_a_seat",
            )
        ]

    def __str__(self) -> str:
        return f"Token of {self.member or self.user}"
