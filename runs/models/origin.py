from django.db import models

from boards.models import Board


class Origin(models.Model):
    """Where an imported board came from. It is kept outside the chain, which an export brings with it."""

    board = models.OneToOneField(Board, models.PROTECT, primary_key=True, related_name="origin")
    file = models.ForeignKey("importers.ImportedFile", models.PROTECT, related_name="origins", db_index=False)
    position = models.PositiveIntegerField(help_text="Which of the file's runs this is.")
    stored = models.PositiveBigIntegerField(
        default=0, help_text="An interrupted import carries on from here."
    )
    fingerprint = models.CharField(
        max_length=64,
        blank=True,
        db_index=True,
        help_text="Of what the run holds, to know it in a grown file.",
    )
    rescored_with = models.CharField(max_length=32, blank=True)
    withheld_votes = models.JSONField(
        default=dict, help_text="From a rescored run's export: its withheld posts' votes, by extractor."
    )

    class Meta:
        app_label = "importers"
        constraints = [
            models.UniqueConstraint(fields=["file", "position"], name="one_board_per_place_in_file")
        ]

    def __str__(self) -> str:
        return f"{self.board_id} from {self.file}"
