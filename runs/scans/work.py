"""The pieces of a scan, as a scheduler steps them."""

import asyncio
from collections.abc import Sequence

from boards.causes import spoils
from boards.usage import Usage
from runs.engine.estimates import Estimate
from runs.engine.work import Needs, Work
from runs.members.base import SetupError, TurnError
from runs.scans import patterns, prompts
from runs.scans.asking import Asker
from runs.scans.estimating import least_for
from runs.scans.findings import Finding, failure
from runs.scans.material import Material
from runs.spec.private_addresses import without_private_addresses

SECONDS_FOR_A_PART = 600


class ScanWork(Work):
    """Reads a batch in one job. It stores nothing: its supply stores many findings together."""

    timeout: float | None = None
    least = Estimate()
    """What it is sure to cost."""

    def __init__(self, batch: Sequence[Material], needs: Needs) -> None:
        super().__init__(needs)
        self.batch = batch
        self.findings: Sequence[Finding] = ()
        """One for each of the batch, or none if it was given up."""
        self.paid = Usage()
        self.lost_to_service = False
        self._given_up = False

    async def read(self) -> Sequence[Finding]:
        raise NotImplementedError

    def failed_by(self, error: BaseException) -> Sequence[Finding]:
        """Returns the findings of a job that raised this, or raises it, which stops the scan."""
        raise error

    def give_up(self) -> None:
        self._given_up, self.due = True, 0

    def step(self) -> None:
        for _, job in self.jobs.collect():
            self.findings, self.over = self.failed_by(job.error) if job.error else job.result, True
        if self._given_up:
            self.over = True
        elif not (self.over or self.jobs):
            self.jobs.add("read", self.read, self.timeout)


class PatternWork(ScanWork):
    def __init__(self, batch: Sequence[Material], pattern: str) -> None:
        super().__init__(batch, Needs())
        self.pattern = pattern

    async def read(self) -> Sequence[Finding]:
        # On a thread of its own, so that a slow pattern holds up nobody's run.
        return await asyncio.to_thread(patterns.search, self.pattern, self.batch)


class QuestionWork(ScanWork):
    def __init__(self, material: Material, asker: Asker, needs: Needs) -> None:
        super().__init__([material], needs)
        self.asker = asker
        self.least = least_for(material, asker.model.setup.choice, asker.part_chars)
        self.timeout = SECONDS_FOR_A_PART * len(prompts.parts_of(material, asker.part_chars))

    async def read(self) -> Sequence[Finding]:
        return [await self.asker.read(self.batch[0], self.paid)]

    def failed_by(self, error: BaseException) -> Sequence[Finding]:
        if isinstance(error, SetupError) or not isinstance(error, TurnError | TimeoutError):
            raise error
        self.lost_to_service = not isinstance(error, TurnError) or spoils(error.cause)
        return [failure(without_private_addresses(str(error)) or "The model did not reply in time.")]
