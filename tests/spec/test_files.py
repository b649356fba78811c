import pytest

from runs.spec.files import load_spec
from runs.spec.run import SpecError

GOAL_RUN = """
mode = "goal"
goal = "Finish."
members = [{ name = "ann", kind = "external" }]
"""


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('workspace = "~nobody-has-this-name/work"', "is not a folder"),
        (f'keys = ["{"k" * 201}"]', "one line of 1 to 200 characters"),
        ('keys = ["two\\nlines"]', "one line of 1 to 200 characters"),
    ],
)
def test_what_could_never_work_is_refused_in_words(tmp_path, line, problem):
    (path := tmp_path / "run.toml").write_text(GOAL_RUN + line)
    with pytest.raises(SpecError, match=problem):
        load_spec(path)


def test_the_flag_for_starting_everyone_sets_the_files_seed_aside(tmp_path):
    (path := tmp_path / "run.toml").write_text(
        GOAL_RUN + 'initiation_policy = "random-single"\npolicy_seed = 7'
    )
    assert load_spec(path, {"initiation_policy": "all"}).policy_seed is None
    with pytest.raises(SpecError, match="policy_seed"):
        load_spec(path, {"initiation_policy": "all", "policy_seed": 7})
