"""`experiment.json`: what an experiment holds beside its design and its runs' chains."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from runs.export.manifest import EXPERIMENT
from runs.formats.files import BadFile, json_documents
from runs.formats.parsing import parse

ID_PATTERN = r"^[a-z0-9]{12,32}$"

Id = Annotated[str, Field(pattern=ID_PATTERN)]
Count = Annotated[int, Field(ge=0, lt=2**31)]


class _Part(BaseModel):
    model_config = ConfigDict(defer_build=True)


class DescribedAttempt(_Part):
    run: Id
    head: str


class DescribedCell(_Part):
    """A cell has its `run` once it has finished. `head` is the run's, when it was measured."""

    task: Count
    arm: Count
    repeat: Count
    run: Id | None = None
    head: str | None = None
    interrupted: bool = False
    attempts: list[DescribedAttempt] = []
    """Its earlier runs, which were spoiled."""


class Description(_Part):
    export_format: Literal[1] = 1
    id: Id
    name: str
    design_hash: str
    stop_reason: Literal["", "owner", "budget", "error"]
    budget: Annotated[int, Field(ge=0, lt=2**63)] | None
    dollar_budget: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    simulated: bool
    imported: bool
    folder: str
    sealed_design: dict[str, Any] | None = None
    """Only if part of the design is withheld."""
    cells: list[DescribedCell]
    """In running order."""

    def heads(self) -> dict[str, str | None]:
        """Returns the head of every run in the export, by its id."""
        earlier = {attempt.run: attempt.head for cell in self.cells for attempt in cell.attempts}
        return {**earlier, **{cell.run: cell.head for cell in self.cells if cell.run}}


def read_description(folder: Path) -> Description:
    try:
        document = next(json_documents(folder / EXPERIMENT), (1, None))[1]
    except BadFile as error:
        raise BadFile(f"{EXPERIMENT}: {error}") from None
    return parse(Description, document, EXPERIMENT)
