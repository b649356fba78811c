import subprocess
import sys
import tomllib

import pytest

from runs.spec.run import parse_spec
from tests.replay.support import said
from tests.support.manual import blocks
from tests.support.processes import ROOT
from tests.support.runs import finished_run


def test_the_python_examples_run_without_django():
    code = "\n".join([*blocks("meetings", "python"), "import sys; assert 'django' not in sys.modules"])
    assert len(blocks("meetings", "python")) == 2
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


@pytest.mark.django_db
def test_the_spec_runs():
    spec = parse_spec(tomllib.loads(blocks("meetings", "toml")[0])).model_dump(exclude_none=True)
    assert [post[5] for post in said(finished_run(**spec))] == [(), (), (1,), (3,), (2, 3)]
