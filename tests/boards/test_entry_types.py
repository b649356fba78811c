"""What is really written agrees with what each type of entry declares."""

import re

from pydantic import TypeAdapter

from boards import entry_types
from boards.reading import records
from runs.models import Run
from runs.traces.entry_types import FROM_SPANS
from swarmboard.demo.archive import fill_archive
from tests.support.processes import ROOT

HOLDING_MORE = (entry_types.REFUSAL, entry_types.HELD, entry_types.CHECK, *FROM_SPANS)


def test_the_manual_lists_the_types_that_are_declared():
    table = (ROOT / "docs/record.md").read_text().partition("## Types")[2]
    first_cells = re.findall(r"^\| (`.*?) \|", table, re.M)
    assert {name for cell in first_cells for name in re.findall(r"`(\w+)`", cell)} == set(entry_types.TYPES)


def test_every_entry_of_the_demo_has_its_declared_shape(transactional_db, project, user):
    fill_archive(project, user)
    adapters = {name: TypeAdapter(entry_type.shape) for name, entry_type in entry_types.TYPES.items()}
    seen = set()
    for run in Run.objects.filter(imported=False):
        for record in records(run.id):
            seen.add(record.type)
            extra = "ignore" if record.type in HOLDING_MORE else "forbid"
            adapters[record.type].validate_python(record.data, strict=True, extra=extra)
    assert len(seen) >= 20
