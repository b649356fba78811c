"""Verifies an export. It reads only the files: no database."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from boards.chain import checked, posted
from boards.masking import stand_in_number
from boards.posts import Head
from boards.text import listed
from boards.verification import Verdict, digits_in, is_saved_head, saved_head_problem, verdict_on
from runs.experiments.sealed_design import WithheldDesign
from runs.export.derived import EPISODE, KEPT_VOTES, REPORT, Derived, spec_in
from runs.export.description import Description, read_description
from runs.export.log import LOG, records_in, sealed_in
from runs.export.manifest import DESIGN, EXPERIMENT, MANIFEST, RUNS, first_unlisted, run_folders
from runs.formats.files import BadFile, file_digest, is_zip, json_documents, unpacked
from runs.record.extractors import EXTRACTORS
from runs.record.scoring import KeptVotes, first_extractor
from runs.spec.modes import mode_named

# What entries with sound hashes but a made-up shape raise.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, StopIteration, RecursionError)


def is_experiment_export(folder: Path) -> bool:
    return (folder / EXPERIMENT).is_file() and (folder / MANIFEST).is_file()


def verify_export(path: Path, saved_head: str | None = None) -> Verdict:
    """Raises `BadFile` for something that is not an export at all."""
    if path.is_file() and is_zip(path):
        with unpacked(path) as folder:
            return _verify_folder(_export_in(folder), saved_head)
    return _verify_folder(path.parent if path.name == LOG else _export_in(path), saved_head)


def _export_in(folder: Path) -> Path:
    """The folder itself, or the one export that was unpacked into it, whatever else lies beside that."""
    if _is_export(folder) or not folder.is_dir():
        return folder
    # Zipping the folder that a ZIP was unpacked into adds one more level.
    for pattern in ("*", "*/*"):
        exports = sorted(filter(_is_export, folder.glob(pattern)))
        if len(exports) > 1:
            names = listed([str(export.relative_to(folder)) for export in exports], limit=5)
            raise BadFile(f"it holds {len(exports)} exports ({names}); name the one to verify")
        if exports:
            return exports[0]
    return folder


def _is_export(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (LOG, EPISODE, EXPERIMENT, MANIFEST))


def rescored_with(log: Path) -> str | None:
    """The extractor that the export says was in use, if the chain's votes are another's."""
    spec = spec_in(log)
    try:
        named = next(json_documents(log.with_name(EPISODE)))[1]["extractor"] if log.name == LOG else None
        others = EXTRACTORS.keys() - {first_extractor(spec)}
        return named if mode_named(spec["mode"]).extracts_votes and named in others else None
    except MALFORMED:
        return None


def votes_kept(log: Path) -> KeptVotes:
    """What a rescored run's export says of votes that its own texts cannot give. Others are left out."""
    if not rescored_with(log):
        return {}
    stated = next(json_documents(log.with_name(EPISODE)))[1].get(KEPT_VOTES, {})
    gold = spec_in(log).get("vote", {}).get("gold")
    kept = {}
    for post in map(posted, records_in(log, "post")) if stated else ():
        vote = stated.get(post.id)
        is_withheld_gold = stand_in_number(vote) and vote == gold
        if post.id in stated and isinstance(vote, str | None) and (post.withheld or is_withheld_gold):
            kept[post.number] = vote
    return kept


def _verify_folder(folder: Path, saved_head: str | None) -> Verdict:
    try:
        if (folder / LOG).exists() or (folder / EPISODE).exists():
            return _verify_run(folder, saved_head)
        if (folder / EXPERIMENT).exists() or (folder / MANIFEST).exists():
            return _verify_experiment(folder, saved_head)
    except FileNotFoundError as error:
        return Verdict(problem=f"{Path(error.filename).relative_to(folder)} is missing.")
    except OSError as error:
        return Verdict(problem=f"{Path(error.filename or folder).name} cannot be read: {error.strerror}.")
    raise BadFile(
        f"not an export, which holds {LOG} or {EXPERIMENT}" if folder.exists() else "no such folder"
    )


def _verify_run(folder: Path, saved_head: str | None) -> Verdict:
    log = folder / LOG
    verdict = verdict_on(checked(sealed_in(log)), saved_head)
    if not verdict.ok:
        return verdict
    try:
        for name, content in Derived(folder, rescored_with(log), votes_kept(log)).files().items():
            if line := _first_difference(folder / name, content()):
                return replace(verdict, problem=_disagreement(folder, name, line))
    except MALFORMED:
        return replace(verdict, problem="The chain is whole, but its entries are not those of a run.")
    return verdict


def _first_difference(path: Path, expected: Iterable[str]) -> int | None:
    line = 1
    with path.open("rb") as stream:
        for piece in map(str.encode, expected):
            found = stream.read(len(piece))
            if found != piece:
                same = next(at for at, pair in enumerate(zip_longest(found, piece)) if pair[0] != pair[1])
                return line + piece.count(b"\n", 0, same)
            line += piece.count(b"\n")
        return line if stream.read(1) else None


def _disagreement(folder: Path, name: str, line: int) -> str:
    with (folder / name).open("rb") as stream:
        text = next((text for number, text in enumerate(stream, 1) if number == line), b"")
    if name == EPISODE and b"report_sha256" in text:
        return f"{REPORT} is not the file that {EPISODE} names."
    cause = f" Either it was changed, or {LOG} has lost its last entries." if name == EPISODE else ""
    return f"{name} differs from the chain at line {line}.{cause}"


def _verify_experiment(folder: Path, saved_head: str | None) -> Verdict:
    if name := first_unlisted(folder):
        return Verdict(problem=f"{name} is not as {MANIFEST} lists it.")
    try:
        described = read_description(folder)
    except BadFile as error:
        return Verdict(problem=f"{error}.")
    if described.sealed_design and not _has_its_seal(folder, described):
        return Verdict(problem=f"{DESIGN} is not the design that its runs name, less what is withheld.")
    if not described.sealed_design and described.design_hash != file_digest(folder / DESIGN):
        return Verdict(problem=f"{DESIGN} does not have the hash that the design was frozen with.")
    heads = described.heads()
    if heads.keys() != {run.name for run in run_folders(folder)}:
        return Verdict(problem=f"The folders in {RUNS}/ are not the runs that {EXPERIMENT} names.")
    entries = 0
    for run, measured_at in heads.items():
        verdict = _verify_run(folder / RUNS / run, measured_at)
        if verdict.head is None or not verdict.ok:
            return Verdict(problem=f"Run {run}: {verdict.problem}", seq=verdict.seq)
        entries += verdict.head.seq
    head = Head(entries, file_digest(folder / MANIFEST))
    if saved_head is None:
        return Verdict(head)
    if problem := saved_head_problem(saved_head):
        return Verdict(head, problem)
    if not is_saved_head(head.hash, saved_head):
        return Verdict(head, "The saved head is not this export's: it was changed, or is another.")
    return Verdict(head, after_saved_head=0, digits_compared=digits_in(saved_head))


def _has_its_seal(folder: Path, described: Description) -> bool:
    """The runs' chains, which are checked next, vouch for the seal. Another tool's runs had no design."""
    try:
        design = WithheldDesign.from_json(described.sealed_design or {})
        for run in run_folders(folder):
            named = [(each.data["design"], each.data["seal"]) for each in records_in(run / LOG, "experiment")]
            if named != ([] if described.imported else [(described.design_hash, design.sealed.hash)]):
                return False
        return design.gives((folder / DESIGN).read_text(encoding="utf-8"))
    except MALFORMED:
        return False
