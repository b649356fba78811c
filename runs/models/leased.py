from django.db import models


class Leased(models.Model):
    """A row that one process at a time works on. `runs.engine.leases` grants, renews and releases it."""

    lease_holder = models.CharField(max_length=300, blank=True, default="")
    lease_until = models.DateTimeField(null=True, help_text="Until when its driver is taken to be alive.")

    class Meta:
        abstract = True
