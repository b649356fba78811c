"""Makes an experiment of the runs that one file holds."""

from runs.experiments.imported import record_imported
from runs.importers.models import ImportedFile
from runs.models import Run
from runs.record.origins import extractor_of

ALWAYS_TASKS = ("du-debate", "mallm", "inspect")


def experiment_of(file: ImportedFile, debates: list[tuple[str, Run]]) -> str | None:
    """Several chats that were merely saved in one file, with no votes, are not an experiment."""
    if len(debates) < 2:
        return None
    if file.format not in ALWAYS_TASKS and not any(extractor_of(run) for _, run in debates):
        return None
    digest = f"{file.digest} {file.format}"
    return record_imported(file.project, file.name, debates, source_digest=digest, user=file.imported_by).id
