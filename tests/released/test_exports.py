"""The exports that 0.1.0 wrote still verify, and import unchanged."""

import pytest

from tests.released.installation import Installation
from tests.released.stored import EXPERIMENTS, FACTS, POSTS, RUNS, assert_holds, unpack

ENDED = [name for name in FACTS["exports"] if name in RUNS and RUNS[name]["end_reason"]]


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    return unpack("exports.tar.xz", tmp_path_factory.mktemp("exports"))


@pytest.fixture(scope="module")
def imported(exports, database_url, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("imported"), database_url) as site:
        site.token = site.command("token", "ada").stdout.strip()
        assert site.json("import", *(exports / name for name in [*ENDED, "experiment"]))["skipped"] == []
        site.serve()
        yield site


# Importing verifies each of the others, and starting the command for every one would be slow.
@pytest.mark.parametrize("name", ["swarm", "experiment", "live swarm", "live open"])
def test_an_export_verifies_with_its_published_head(exports, tmp_path, name):
    assert Installation(tmp_path).json("verify", exports / name, "--head", FACTS["exports"][name])["ok"]


@pytest.mark.parametrize("name", ENDED)
def test_an_imported_run_keeps_its_head_votes_and_posts(imported, name):
    run = RUNS[name]
    same = ("head", "mode", "end_reason", "answer", "correct", "verified", "votes", "vote_history", "usage")
    assert_holds(imported.get(f"/runs/{run['id']}"), {field: run[field] for field in same if field in run})
    assert_holds(imported.posts(run["id"]), POSTS[name])
    assert imported.get(f"/runs/{run['id']}/verify?head={FACTS['exports'][name]}")["ok"]


def test_an_imported_experiment_keeps_its_design_and_results(imported):
    path = f"/experiments/{EXPERIMENTS['finished']['id']}"
    assert_holds(imported.get(path), EXPERIMENTS["finished"])
    assert_holds(imported.get(f"{path}/runs")["results"], FACTS["cells"]["finished"])
