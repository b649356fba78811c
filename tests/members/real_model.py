"""Three real models argue under `swarmboard run`, watched in Chromium through a separate `serve`.

Its name keeps it out of the suite. Start the model server of docs/run-a-study.md, then ask for it:

    uv run pytest -s tests/members/real_model.py

Set MODEL_URL if that server is not at the example's address.
"""

import os

import pytest
from playwright.sync_api import expect

from boards.reading import all_posts
from runs.models import Run
from tests.members.record import entries, errors
from tests.support.processes import ROOT, Background, eventually, swarmboard

SECONDS = 900
USUAL_URL = "http://127.0.0.1:8080/v1"


@pytest.mark.timeout(SECONDS + 120)
def test_a_swarm_of_real_models_is_watched_live(page, tmp_path):
    example = (ROOT / "examples" / "local-model.toml").read_text()
    spec = tmp_path / "local-model.toml"
    spec.write_text(example.replace(USUAL_URL, os.environ.get("MODEL_URL", USUAL_URL)))
    with Background("run", spec) as command:
        eventually(lambda: Run.objects.exists() or command.process.poll(), SECONDS)
        run = Run.objects.get()
        page.goto(run.get_absolute_url())
        page.evaluate("window.neverReloaded = true")
        shown = page.locator("article.post")
        shown_at_first = shown.count()
        assert command.process.wait(SECONDS) == 0, command.output
        printed = command.output

    run.refresh_from_db()
    posts = all_posts(run.id)
    expect(shown).to_have_count(len(posts), timeout=30_000)
    assert shown.evaluate_all("cards => cards.map(card => card.id)") == [post.id for post in posts]
    assert shown_at_first < len(posts)
    outcome = printed.splitlines()[-2]
    expect(page.locator(".outcome")).to_have_text(outcome, timeout=30_000)
    assert page.evaluate("window.neverReloaded")

    # Whether they agree is up to the model. That each was heard, and paid for, is up to us.
    assert (run.end_reason in ("agreed", "rounds"), errors(run)) == (True, [])
    assert {post.author for post in posts if post.vote} == {"ann", "bob", "cy"}
    assert all(turn.data["usage"]["output_tokens"] > 0 for turn in entries(run, "turn"))
    assert swarmboard("verify", run.id).returncode == 0
