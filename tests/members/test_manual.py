"""The examples in the manual's pages on members, votes, swarms and configuration."""

import re
import tomllib

import pytest

from boards.votes import VoteRule, parse_vote
from runs.kit.run_json import run_json
from runs.members.readiness import check_ready
from runs.record.results import outcome_sentence, vote_history
from runs.spec.files import load_spec
from runs.spec.run import parse_spec
from runs.spec.server_config import parse_operator
from tests.support.manual import blocks, page
from tests.support.processes import ROOT
from tests.support.runs import external, finished_run


def tables(name):
    return [tomllib.loads(block) for block in blocks(name, "toml")]


@pytest.mark.django_db
def test_the_members_take_their_turns(models, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "restored-afterwards")
    (tmp_path / "my_agents.py").write_text(*blocks("members", "python"))
    members = {table["members"][0]["kind"]: table["members"][0] for table in tables("members")}
    members["model"]["base_url"] = models.url
    assert members.pop("external") == external("dee")

    run = finished_run(*members.values(), folder=str(tmp_path), rounds=2)

    assert set(run_json(run)["votes"]) == {member["name"] for member in members.values()}
    assert (run.end_reason, run_json(run)["votes"]["bob"]) == ("rounds", "go")


@pytest.mark.django_db
def test_the_swarm_ends_as_the_page_says():
    (swarm,), (open_run,) = tables("swarms"), tables("open-runs")
    run = finished_run(*swarm.pop("members"), **swarm)

    assert f"`{outcome_sentence(run, vote_history(run))}`" in page("swarms")
    assert parse_spec(open_run).conditions.idle == 3600


def test_votes_are_read_as_the_page_says():
    rows = re.findall(
        r"^\| `(.*)` \| `?(.*?)`? \| `?(.*?)`? \|$", page("votes").split("## ")[2], re.MULTILINE
    )
    assert len(rows) > 10
    for line, *expected in rows:
        assert [parse_vote(line, VoteRule(type)) or "unparsed" for type in ("text", "number")] == expected
    exec(*blocks("votes", "python"))


def test_the_operators_files_are_valid():
    files = [*tables("configuration"), tables("sandbox")[-1], *tables("host-for-a-team")]
    assert [list(parse_operator(table).commands) for table in files] == [["coder"], ["boxed"], []]


def test_the_local_model_example_needs_no_key():
    spec = load_spec(ROOT / "examples" / "local-model.toml")
    check_ready(spec)
    assert len({member.persona for member in spec.members}) == 3
