"""Finds the runs of a file that an earlier, shorter copy of it has already brought in."""

from itertools import batched

from django.db.models import Count, F, Q, QuerySet

from boards.models import Project
from runs.importers.models import ImportedFile, KnownRun
from runs.importers.staging import StagedRun
from runs.importers.transcript import Notes
from runs.models import Origin, Run


def already_here(runs: list[StagedRun], project: Project, format: str, name: str) -> dict[int, str]:
    """By a staged run's index, the id of the same run in an earlier copy of the file.

    An earlier copy has the same name, or else all of its runs are in this file. Two files that merely
    share a conversation, as two repeats of a study may, each keep their own.
    """
    index_of = {run.fingerprint: run.index for run in runs}
    earlier = Origin.objects.filter(file__project=project, file__format=format, file__complete=True)
    by_file: dict[int, dict[int, str]] = {}
    for fingerprints in batched(index_of, 500):
        found = earlier.filter(fingerprint__in=fingerprints).values_list("file", "fingerprint", "board")
        for file_id, fingerprint, run_id in found:
            by_file.setdefault(file_id, {})[index_of[fingerprint]] = run_id
    known: dict[int, str] = {}
    for file in ImportedFile.objects.filter(pk__in=by_file).annotate(size=Count("origins")).order_by("pk"):
        if file.name == name or file.size == len(by_file[file.pk]):
            known |= by_file[file.pk]
    return known


def note_growth(
    runs: list[StagedRun], known: dict[int, str], copies: QuerySet[ImportedFile], notes: Notes
) -> None:
    """Says which runs are not added again, and which have grown, and so must be."""
    for index in sorted(known):
        notes.add("a run came with an earlier copy of the file, and is not added again", f"run {index + 1}")
    unchanged = set(known.values())
    for origin in Origin.objects.filter(file=copies.order_by("pk").last(), position__lt=len(runs)):
        if origin.board_id not in unchanged and runs[origin.position].items > origin.stored:
            note = (
                "a run has grown, and since a closed record cannot, it is stored whole beside its first part"
            )
            notes.add(note, f"run {origin.position + 1}, first stored as {origin.board_id}")


def link_known(file: ImportedFile, runs: list[StagedRun], known: dict[int, str]) -> None:
    # An interrupted import may have stored some of them before the earlier copy came in.
    stored = set(file.origins.values_list("position", flat=True))
    links = (
        KnownRun(file=file, position=index, run_id=run_id, task=runs[index].task_id)
        for index, run_id in known.items()
        if index not in stored
    )
    KnownRun.objects.bulk_create(links, batch_size=500, ignore_conflicts=True)


def runs_of(file: ImportedFile) -> list[tuple[str, Run]]:
    """Each run of the file with its task's id, in the file's order, whichever copy brought it in."""
    own = Run.objects.filter(board__origin__file=file).annotate(position=F("board__origin__position"))
    placed: list[tuple[int, str, Run]] = []
    placed += [(run.position, run.spec_data["source"]["task"], run) for run in own.select_related("board")]
    placed += [(each.position, each.task, each.run) for each in file.known_runs.select_related("run__board")]
    return [(task, run) for _, task, run in sorted(placed, key=lambda entry: entry[0])]


def files_with(run: Run) -> QuerySet[ImportedFile]:
    return ImportedFile.objects.filter(Q(origins__board_id=run.id) | Q(known_runs__run=run)).distinct()
