"""A browser on a slow line, in which a second click lands before the first is answered."""

from playwright.sync_api import expect

PATIENCE_MS = 60_000


def slow_down(page, latency_ms):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": latency_ms, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def click_twice(page, name):
    """Timed within the page, so that a busy machine cannot put the answer between the two clicks."""
    button = page.get_by_role("button", name=name, exact=True)
    with page.expect_event("load"):
        button.evaluate("button => { button.click(); setTimeout(() => button.click(), 150) }")
