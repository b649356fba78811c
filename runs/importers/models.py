from django.conf import settings
from django.db import connection, models

from boards.models import Project
from boards.models.record import new_id
from runs.importers.names import LABELS


class ImportedFile(models.Model):
    """A file that has been read into a project. Its digest is why importing it again adds nothing."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="imported_files", db_index=False)
    digest = models.CharField(max_length=64, help_text="SHA-256 of the file.")
    format = models.CharField(max_length=16, choices=LABELS)
    name = models.TextField()
    notes = models.JSONField(default=list)
    complete = models.BooleanField(default=False)
    imported_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    imported_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "digest", "format"], name="file_imported_once")
        ]

    def __str__(self) -> str:
        return self.name

    def lock(self) -> None:
        """Makes two imports of this file take turns, until the transaction ends."""
        if connection.features.has_select_for_update:
            ImportedFile.objects.select_for_update(no_key=True).values("pk").get(pk=self.pk)


class KnownRun(models.Model):
    """A run of a file that was not stored again, because an earlier copy of the file had brought it in."""

    file = models.ForeignKey(ImportedFile, models.PROTECT, related_name="known_runs", db_index=False)
    position = models.PositiveIntegerField(help_text="Which of the file's runs this is.")
    run = models.ForeignKey("runs.Run", models.PROTECT, related_name="known_in")
    task = models.TextField(help_text="Its task's id in this file.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "position"], name="one_known_run_per_place")]

    def __str__(self) -> str:
        return f"{self.run_id} in {self.file}"


class Upload(models.Model):
    """Files that a person sent, and how far a worker has come with them."""

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="uploads")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    format = models.CharField(max_length=16, choices=LABELS, blank=True)
    name = models.TextField(help_text="Of its first file or folder.")
    received = models.BooleanField(default=False, help_text="All its pieces are here.")
    progress = models.JSONField(default=dict)
    result = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.id

    def get_absolute_url(self) -> str:
        return f"/imports/{self.id}/"


class UploadPiece(models.Model):
    """An upload's bytes wait in the database, the one place that a worker on another machine can read."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="pieces")
    path = models.TextField()
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.path
