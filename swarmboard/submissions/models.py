from django.db import models


class Submission(models.Model):
    """A form that is being acted on, or lately was. It holds nothing that was typed."""

    key = models.CharField(primary_key=True, max_length=64, help_text="A keyed digest of the whole form.")
    created_at = models.DateTimeField(auto_now_add=True, db_index=True)
    answer = models.TextField(blank=True, help_text="The response, sealed. Empty until there is one.")

    def __str__(self) -> str:
        return f"Submission {self.key[:12]}"
