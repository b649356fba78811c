from django.db import models

from runs.models.leased import Leased


class ServerShare(Leased):
    """The part of one model server's ceilings that one process may be using."""

    server = models.TextField()
    fraction = models.FloatField(default=0, help_text="Of its requests and tokens a minute.")
    places = models.PositiveIntegerField(default=0, help_text="Of its connections.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "lease_holder"], name="one_share_each")]

    def __str__(self) -> str:
        return f"{self.lease_holder} at {self.server}"
