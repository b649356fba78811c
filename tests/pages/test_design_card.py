"""A run's design on its page, and the protocols on the pages that start runs."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from runs.kit.design_card import DesignCard
from runs.sharing.links import create_share_link
from tests.support.runs import finished_run, new_run, script

pytestmark = pytest.mark.django_db(transaction=True)


def judged_ring():
    solvers = script("solver", "VOTE: Go", "VOTE: Go\nStill.") | {"count": 4, "persona": "SECRET {task.gold}"}
    judge = script("judge", "VOTE: Rust") | {"speaks": "last", "votes": False, "reads": ["solver"]}
    design = {
        "topology": "ring",
        "order": "in-turn",
        "window": 1,
        "decide": "member:judge",
        "anonymous": True,
    }
    prompts = {"system": "SECRET {persona} {task.fact}"}
    vote = {"options": ["Go", "Rust"], "gold": "Rust"}
    return finished_run(solvers, judge, **design, prompts=prompts, task={"fact": "SECRET"}, vote=vote)


@pytest.mark.parametrize(
    ("fields", "edges"),
    [({}, 6), ({"topology": "ring"}, 4), ({"topology": "star"}, 3), ({"peers": False}, 0)],
)
def test_the_picture_has_a_line_for_each_pair_that_reads(fields, edges):
    assert len(DesignCard(new_run(script("m") | {"count": 4}, **fields).spec).edges()) == edges


def test_a_control_says_so(signed_in):
    run = finished_run(script("m") | {"count": 2}, peers=False)
    assert "Nobody reads anybody" in signed_in.get(run.get_absolute_url()).text


def test_a_run_that_uses_its_gold_says_so(signed_in):
    assert "A member was given the gold answer" in signed_in.get(judged_ring().get_absolute_url()).text


def test_a_share_link_shows_the_design_and_none_of_its_words(client, user):
    run = judged_ring()
    secret = create_share_link(run, by=user)[1]
    pages = [
        client.get(f"{run.get_absolute_url()}{tab}", {"share": secret}).text
        for tab in ("", "votes/", "graph/")
    ]
    assert "judge: reads solver1, solver2, solver3, solver4; speaks once" in pages[0]
    assert "The answer, decided by judge, is Rust." in pages[0]
    assert "not counted" in pages[1]
    assert not any("SECRET" in page or "Correct" in page or "was given the gold" in page for page in pages)


def test_a_protocol_is_chosen_previewed_and_started_in_the_browser(page):
    page.set_default_timeout(60_000)
    page.goto("/runs/new/")
    page.get_by_label("Goal", exact=True).fill("Which is larger, 9.9 or 9.11?")
    page.get_by_label("Protocol").select_option("judged-debate@1")
    expect(page.get_by_text("The first member proposes")).to_be_visible()
    page.get_by_role("button", name="Show the first prompts").click()
    expect(page.locator("#first-prompts")).to_contain_text("You are the judge of this debate", timeout=60_000)
    assert Axe().run(page).violations_count == 0
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#run-outcome")).to_contain_text("decided by cy, is", timeout=60_000)
    expect(page.locator("#design")).to_contain_text("judged-debate@1")
    assert Axe().run(page).violations_count == 0
