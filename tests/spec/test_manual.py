import re

import pytest

from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.spec.run import JudgeSpec, Limits, RunSpec, VoteSpec, parse_spec
from runs.spec.toml_text import parse_toml
from tests.support.processes import ROOT

PAGE = (ROOT / "docs/spec.md").read_text()


@pytest.mark.parametrize("table", [RunSpec, VoteSpec, Limits, JudgeSpec])
def test_every_field_is_in_the_manual(table):
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", PAGE, re.MULTILINE))
    assert [field for field in table.model_fields if f"`{field}`" not in first_cells] == []


def test_the_manuals_example_agrees_on_its_gold(project):
    run = create_run(parse_spec(parse_toml(re.search(r"```toml\n(.*?)```", PAGE, re.DOTALL)[1])), project)
    drive(run)
    assert (run.end_reason, run.correct) == ("agreed", True)
