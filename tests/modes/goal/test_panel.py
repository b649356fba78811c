from playwright.sync_api import expect

from runs.tasks import enqueue
from tests.support.goals import FAILS_ONCE, say
from tests.support.runs import external, new_run


def test_the_panel_follows_claims_and_a_reset_without_a_reload(page, tmp_path):
    fields = {"termination_policy": "all-agents", "until": [FAILS_ONCE, "budget 1k"]}
    run = new_run(external("ann"), external("bob"), mode="goal", workspace=str(tmp_path), **fields)
    enqueue(run)
    page.goto(run.get_absolute_url())

    def shows(part, words):
        expect(page.locator(f"#goal-panel #{part}")).to_contain_text(words, timeout=60_000)

    shows("awake", "ann, bob")
    shows("budget", "0 of 1,000")
    say(run, "ann", "DONE")
    shows("quorum", "1 of 2")
    say(run, "bob", "DONE")
    shows("verifier", "1 reset")
    shows("quorum", "0 of 2")
    page.get_by_role("link", name="Check 1").click()
    expect(page.locator("#reply")).to_contain_text("two tests fail", timeout=60_000)
