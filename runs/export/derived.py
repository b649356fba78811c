"""An export's data files. Each is a function of `log.ndjson`, so verifying one is writing it again."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from boards import entry_types
from boards.agreement import ballots
from boards.chain import posted
from boards.posts import Posted, post_id
from runs.export.log import LOG, records_in
from runs.formats.files import file_digest
from runs.formats.safe_csv import csv_lines
from runs.modes.goal.episode import check_results, episode, policy_events
from runs.record.scoring import KeptVotes, first_extractor, rescored_outcome, turns_under

EPISODE = "episode.json"
POLICY, CHECKS = "policy.ndjson", "checks.ndjson"
POSTS, VOTES = "posts.csv", "votes.csv"
REPORT = "report.html"
RUN_FILES = (LOG, EPISODE, POLICY, CHECKS, POSTS, VOTES, REPORT)
FORMAT = 1
KEPT_VOTES = "withheld_votes"


class Derived:
    """A rescoring is the one thing that the chain does not hold, so `episode.json` records it.

    `kept` has the votes that the extractor read from texts which are withheld.
    """

    def __init__(self, folder: Path, rescored_with: str | None, kept: KeptVotes) -> None:
        self.folder, self.log = folder, folder / LOG
        self.rescored_with, self.kept = rescored_with, kept
        self.spec = spec_in(self.log)
        posts = records_in(self.log, entry_types.POST)
        self.turns = list(turns_under(rescored_with, self.spec, posts, kept)) if rescored_with else None

    def files(self) -> dict[str, Callable[[], Iterable[str]]]:
        return {
            EPISODE: self._episode,
            POLICY: lambda: _json_lines(policy_events(records_in(self.log, entry_types.POLICY))),
            CHECKS: lambda: _json_lines(self.checks()),
            POSTS: self._posts_csv,
            VOTES: self._votes_csv,
        }

    def posts(self) -> Iterator[Posted]:
        votes = {turn.number: turn.vote for turn in self.turns or ()}
        for post in map(posted, records_in(self.log, entry_types.POST)):
            post.vote = post.vote if self.turns is None else votes.get(post.number)
            yield post

    def checks(self) -> list[dict[str, Any]]:
        return check_results(records_in(self.log, entry_types.CHECK_STARTED, entry_types.CHECK))

    @cached_property
    def summary(self) -> dict[str, Any]:
        summary = episode(records_in(self.log))
        if self.turns is not None:
            summary |= rescored_outcome(self.turns, self.spec, self.rescored_with)
        summary["extractor"] = self.rescored_with or first_extractor(self.spec)
        if self.kept:
            summary[KEPT_VOTES] = {post_id(number): vote for number, vote in sorted(self.kept.items())}
        return summary

    def _episode(self) -> Iterator[str]:
        about = {"report_sha256": file_digest(self.folder / REPORT), "export_format": FORMAT}
        yield json.dumps(self.summary | about, indent=2, ensure_ascii=False) + "\n"

    def _posts_csv(self) -> Iterator[str]:
        header = ("id", "from", "kind", "to", "re", "cites", "round", "at_ms", "vote", "withheld", "text")
        return csv_lines(header, map(_post_row, self.posts()))

    def _votes_csv(self) -> Iterator[str]:
        history = ballots(self.posts() if self.turns is None else self.turns)
        rows = ((b.member, b.post, b.round, b.vote, b.vote is not None, b.flip) for b in history)
        return csv_lines(("member", "post", "round", "vote", "parsed", "flip"), rows)


def spec_in(log: Path) -> dict[str, Any]:
    return dict(next(records_in(log, "spec")).data["spec"])


def _post_row(post: Posted) -> tuple[object, ...]:
    parent = post.re_number and post_id(post.re_number)
    cites = " ".join(map(post_id, post.cites)) or None
    facts = (post.id, post.author, post.kind, post.to, parent, cites, post.round, post.at)
    return (*facts, post.vote, post.withheld, post.text)


def _json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(row) + "\n" for row in rows)
