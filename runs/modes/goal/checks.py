"""Runs a goal run's verifier, records what it found, and reports a failure to the members."""

from functools import partial
from typing import cast

from boards import entry_types
from boards.chain import Record
from boards.posts import RUNNER, Posted
from boards.writer import Writer
from runs.engine.jobs import Job, Jobs
from runs.engine.losses import loss_facts
from runs.engine.watched_workspace import watched_workspace
from runs.engine.workspace import workspace_of
from runs.members.build import build_member
from runs.members.confining import private_files, sandbox_for
from runs.models import Run
from runs.modes.goal.judge import Judge
from runs.modes.goal.untampered import Untampered
from runs.modes.goal.verifiers import CommandVerifier, Verdict, Verifier
from runs.spec.private_addresses import without_private_addresses
from runs.spec.server_config import load_operator

CHECK_JOB = RUNNER
"""No member can have this name, so it cannot collide with a turn's job."""
_GRACE_SECONDS = 5


class Checks:
    def __init__(self, run: Run, jobs: Jobs) -> None:
        self.spec, self.jobs, self.trusted = run.spec, jobs, run.trusted
        self.workspace, self.watched = workspace_of(run.id, run.spec), watched_workspace(run)

    def begin(self, board: Writer, trigger: str, posts: list[Posted]) -> None:
        """Any check in flight is abandoned: it began before the claims, so it cannot judge them."""
        self.jobs.discard(CHECK_JOB)
        verifier = Untampered(self._verifier(), self.watched) if self.watched else self._verifier()
        # The verdict is posted to everyone, so it must not draw on mail.
        public = [post for post in posts if post.to is None]
        described = {"trigger": trigger, **verifier.described(public)}
        entry_types.CHECK_STARTED.write(board, cast(entry_types.CheckStarted, described))
        # A command times itself out, so that what it had printed is kept.
        seconds = self.spec.check_seconds + (0 if self.spec.judge else _GRACE_SECONDS)
        self.jobs.add(CHECK_JOB, partial(verifier.verify, public), seconds)

    def record(self, board: Writer, started: Record, job: Job) -> None:
        verdict: Verdict = job.result
        if isinstance(job.error, TimeoutError):
            verdict = self._out_of_time()
        elif job.error is not None:
            words = without_private_addresses(str(job.error))
            verdict = Verdict(False, words, {"error": True, **loss_facts(job.error)})
        facts = {"started": started.seq, "trigger": started.data["trigger"], "passed": verdict.passed}
        entry_types.CHECK.write(
            board,
            cast(entry_types.Check, {**facts, **verdict.facts}),
            {"output": verdict.output, **verdict.texts},
        )

    def _out_of_time(self) -> Verdict:
        """A command may hang on the members' own work. A judge that hangs says nothing about it."""
        if self.spec.judge is None:
            return Verdict(False, "", {"timed_out": True})
        words = f"No reply within the time limit of {self.spec.check_timeout}."
        return Verdict(False, words, {"timed_out": True, "cause": "no_reply"})

    def report_failure(self, board: Writer, check: Record) -> None:
        again = f"Fix what is wrong, then say {self.spec.conditions.said} again."
        heading = f"The verifier failed ({why_it_failed(check.data)}). All claims are cleared. {again}"
        entry_types.CLAIMS_CLEARED.write(board, {"check": check.seq})
        text = failure_post(heading, check.texts["output"], board.state.rules.caps.max_post_chars)
        board.post(RUNNER, {"kind": "tell", "text": text}, turn=check.seq)

    def _verifier(self) -> Verifier:
        spec = self.spec
        if spec.judge is not None:
            model = build_member(spec.judge, spec)
            delivers_files = spec.workspace or spec.copy_workspace
            workspace = self.workspace if delivers_files else None
            return Judge(model, spec.goal, spec.judge.criteria, workspace, private_files(spec))
        assert spec.conditions.check is not None
        environment = {"SWARMBOARD_SPEC_DIR": spec.folder} if spec.folder else {}
        check = load_operator().check_for(spec.conditions.check, spec.check, trusted=self.trusted)
        # It runs the members' code, so it gets no more than they do.
        sandbox = sandbox_for(check, spec)
        protected = self.watched.protection.paths if self.watched else tuple
        return CommandVerifier(check, self.workspace, spec.check_seconds, sandbox, protected, environment)


def why_it_failed(check: dict[str, object]) -> str:
    if check.get("tampered"):
        return "protected files were changed"
    if check.get("timed_out"):
        return "it ran out of time"
    if check.get("error"):
        return "it could not give a verdict"
    if check.get("unreadable"):
        return "the judge's verdict could not be read"
    return f"exit code {check['exit_code']}" if "exit_code" in check else "the judge was not satisfied"


def failure_post(heading: str, output: str, limit: int) -> str:
    """Output that is too long loses its middle: a judge's verdict comes first, and a test runner's last."""
    output = output.strip("\n").rstrip()
    fence, gap = "~~~~", "\n[… cut to fit a post …]\n"
    room = limit - len(f"{heading}\n\n{fence}\n\n{fence}")
    if len(output) > room:
        kept = room - len(gap)
        output = f"{output[: kept // 3]}{gap}{output[len(output) - kept + kept // 3 :]}" if kept > 0 else ""
    return f"{heading}\n\n{fence}\n{output}\n{fence}" if output else heading[:limit]
