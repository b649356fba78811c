"""`swarmboard.run`, and the run that it returns."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from boards.posts import Posted, post_id
from boards.reading import all_posts
from runs.experiments.models import Cell
from runs.kit.foreground import drive_in_foreground, start_run
from runs.kit.run_json import run_json
from runs.models import Run
from runs.record.counting import votes_of
from runs.record.member_turns import TURN_COLUMNS, turn_rows
from runs.record.results import outcome_sentence, spelled, vote_history
from runs.spec.files import load_spec, spec_in_folder
from swarmboard.library.fields import WithFields
from swarmboard.library.frames import frame
from swarmboard.library.inputs import Spec, plain_spec, progress_console, spec_path
from swarmboard.library.session import blocking

_POST_COLUMNS = ("id", "round", "from", "to", "kind", "re", "vote", "text")


class RunResult(WithFields):
    """A run as it was when it was loaded. Each field of its JSON, such as `answer`, is an attribute."""

    noun = "run"

    def __init__(self, stored: Run) -> None:
        self._stored = stored
        self._outcome = outcome_sentence(stored, vote_history(stored))
        self.json = run_json(stored)

    def __repr__(self) -> str:
        return f"<Run {self._stored.id}: {self._outcome} {self.url}>"

    @blocking
    def posts(self) -> pd.DataFrame:
        """One row for each post, in order."""
        votes = {ballot.number: ballot.vote for ballot in votes_of(self._stored).stated()}
        posts = all_posts(self._stored.id)
        return frame(_POST_COLUMNS, (self._post_row(post, votes.get(post.number)) for post in posts))

    def _post_row(self, post: Posted, vote: str | None) -> list[object]:
        answered = post.re_number and post_id(post.re_number)
        vote = vote and spelled(self._stored, vote)
        return [post.id, post.round, post.author, post.to, post.kind, answered, vote, post.text]

    @blocking
    def turns(self) -> pd.DataFrame:
        """One row for each member and round. `task`, `arm` and `repeat` are empty outside an experiment."""
        cell = Cell.objects.filter(run=self._stored).select_related("experiment").first()
        place = cell.experiment.design.describe(cell.place) if cell else {}
        turns = (place | turn for turn in turn_rows(self._stored))
        return frame(TURN_COLUMNS, ([turn.get(column) for column in TURN_COLUMNS] for turn in turns))


def run(spec: Spec, *, project: str = "default", progress: bool = True) -> RunResult:
    """Runs a spec to its end, and returns the run. The spec is a dict, or the path of a TOML file.

    A member's `callable` may be any function, which takes the turn and returns its reply. Paths in a dict
    start at the working folder. A bad spec raises `SpecError`. An interrupt closes the run, and is raised.
    """
    console = progress_console(progress)

    @blocking
    def start_and_drive() -> tuple[RunResult, bool]:
        if isinstance(spec, Mapping):
            stored = start_run(spec_in_folder(plain_spec(spec), Path.cwd()), project, console)
        else:
            stored = start_run(load_spec(spec_path(spec)), project, console, str(spec))
        interrupted = drive_in_foreground(console, stored)
        return RunResult(stored), interrupted

    result, interrupted = start_and_drive()
    if interrupted:
        raise KeyboardInterrupt(f"The run was closed. To read it: swarmboard.load({result.id!r})")
    return result
