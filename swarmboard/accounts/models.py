from django.conf import settings
from django.db import models

from boards.models import Project, Role, Token
from boards.models.secret_link import SecretLink


class SignInLink(SecretLink):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="sign_in_links")
    destination = models.TextField(default="/")
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="sign_in_links_made"
    )

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class Invitation(SecretLink):
    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=8, choices=Role)
    label = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="invitations")

    def __str__(self) -> str:
        return f"Invitation to {self.project} as {self.role}"


class TokenOrigin(models.Model):
    """Says that a person's token was made with another of their tokens, and so ends with it."""

    token = models.OneToOneField(Token, models.CASCADE, primary_key=True, related_name="origin")
    made_with = models.ForeignKey(Token, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Token {self.token_id}, made with token {self.made_with_id}"
