"""Makes an experiment of the runs that one file holds."""

from runs.importers.models import ImportedFile
from runs.models import Run
from runs.record.scoring import first_extractor

ALWAYS_TASKS = ("du-debate", "mallm", "inspect")


def experiment_of(file: ImportedFile, runs: list[Run]) -> str | None:
    """Several chats that were merely saved in one file, with no votes, are not an experiment."""
    has_votes = any(first_extractor(run.spec_data) for run in runs)
    if len(runs) < 2 or not (file.format in ALWAYS_TASKS or has_votes):
        return None
    from runs.experiments.imported import record_imported

    tasks = [(run.spec_data["source"]["task"], run) for run in runs]
    digest = f"{file.digest} {file.format}"
    return record_imported(file.project, file.name, tasks, source_digest=digest, user=file.imported_by).id
