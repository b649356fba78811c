import re
from pathlib import Path

from playwright.sync_api import expect

from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.models import Run
from runs.record.results import vote_history
from runs.record.verification import verify_run
from swarmboard.demo.archive import fill_archive
from swarmboard.demo.swarms import demo_spec
from tests.support.processes import Server, eventually


def test_the_archive_holds_each_kind_of_ending_and_verifies(transactional_db, project, user):
    fill_archive(project, user)

    swarms = Run.objects.filter(mode="swarm", simulated=True)
    assert {(True, True), (True, False), (False, None)} <= set(swarms.values_list("converged", "correct"))
    assert Run.objects.filter(mode="goal", verified=True, board__entries__type="claims_cleared").exists()
    observed = Run.objects.get(mode="observed")
    assert (observed.members, observed.converged) == (["planner", "analyst", "sceptic"], True)
    assert [run.name for run in Run.objects.all() if not (run.closed and verify_run(run).ok)] == []


def test_the_live_swarm_agrees_only_after_replies_and_flips(transactional_db, project):
    run = create_run(demo_spec("live", pace=0), project)
    drive(run)

    assert (run.end_reason, run.answer, run.rounds) == ("agreed", "postgresql", 6)
    assert [ballot.round for ballot in vote_history(run) if ballot.flip] == [2, 4, 6]
    assert run.board.posts.filter(re_number__isnull=False).count() == 25


def test_the_link_leads_to_a_live_swarm_and_the_demo_leaves_nothing_behind(browser, db, tmp_path):
    own_archive, scratch = tmp_path / "archive", tmp_path / "scratch"
    scratch.mkdir()
    env = {"SWARMBOARD_DATA": str(own_archive), "TMPDIR": str(scratch)}
    with Server(subcommand="demo", env=env) as demo:
        link = eventually(lambda: re.search(r"http://\S+", demo.output))[0]
        page = browser.new_page()
        page.goto(link)
        expect(page.get_by_role("heading", name="Where should the job queue live?")).to_be_visible()
        expect(page.get_by_text("Simulated", exact=True).first).to_be_visible()
        posts = page.locator("#timeline .post")
        expect(posts.nth(posts.count())).to_be_visible(timeout=60_000)
        assert browser.new_page().goto(link).status == 404
        assert list(scratch.glob("swarmboard-demo-*/data/swarmboard.sqlite3"))

        demo.process.terminate()
        assert demo.process.wait(60) == 0

    assert not Path(own_archive).exists()
    assert list(scratch.glob("swarmboard-demo-*")) == []
