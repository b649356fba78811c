"""The run page in Chromium, on a real server."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from runs.review.comments import add_comment
from runs.review.labels import put_label
from runs.review.mast import add_mast
from tests.pages.boards import chatter, debate, open_run, say
from tests.support.api import Api

expect.set_options(timeout=60_000)


@pytest.fixture
def page(page):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_default_timeout(60_000)
    yield page
    assert errors == []


def watch(page, run, path=""):
    page.goto(run.get_absolute_url() + path)
    expect(page.locator("body")).to_have_attribute("data-connection", "open")


def shown(page):
    return page.locator(".post").evaluate_all("posts => posts.map(post => Number(post.id.slice(1)))")


def top_of(page, post_id):
    return page.locator(f"#{post_id}").bounding_box()["y"]


def test_posts_arrive_and_survive_a_killed_server_exactly_once(page, server):
    run = open_run()
    watch(page, run)
    page.evaluate("window.neverReloaded = true")
    chatter(run, range(1, 4))
    expect(page.locator("#p3")).to_contain_text("Remark 3")
    expect(page.locator("#no-posts")).to_be_hidden()

    chatter(run, range(4, 7))
    server.kill()
    expect(page.locator("#stale")).to_contain_text("Not up to date")
    expect(page.locator("#stale")).to_be_visible()
    chatter(run, range(7, 31))
    server.start()
    say(run, ("ann", "VOTE: Rust", {"kind": "result"}))
    expect(page.locator("#run-outcome")).to_contain_text("Rust leads")
    expect(page.locator("#p31")).to_be_attached()
    expect(page.locator("#stale")).to_be_hidden()
    assert shown(page) == list(range(1, 32))

    page.context.set_offline(True)
    expect(page.locator("#stale")).to_be_visible()
    chatter(run, range(32, 35))
    page.context.set_offline(False)
    expect(page.locator("#p34")).to_be_attached()
    assert shown(page) == list(range(1, 35))
    assert page.evaluate("window.neverReloaded")


def test_a_post_runs_nothing_and_fetches_nothing(browser, server, signed_in, user):
    # With the CSP off, so that this tests the rendering and not the net beneath it.
    context = browser.new_context(base_url=server.url, bypass_csp=True)
    context.add_cookies([{"name": "sessionid", "value": signed_in.session.session_key, "url": server.url}])
    page, asked = context.new_page(), []
    page.on("request", lambda request: asked.append(request.url))
    remote = f"http://localhost:{server.port}/bait"
    texts = [
        "<script>window.ran = true</script>",
        "[click](javascript:window.ran=true) <javascript:window.ran=true> [x](JaVaScRiPt&#58;window.ran=1)",
        f'![image]({remote}.png) <img src="{remote}.gif" onerror="window.ran=true">',
        f'**bold** <iframe src="{remote}"></iframe> <link rel="stylesheet" href="{remote}.css">',
    ]
    run = open_run(goal=" ".join(texts))
    say(run, *(("ann", text) for text in texts))
    add_comment(run, " ".join(texts), by=user)
    watch(page, run)
    say(run, *(("bob", text, {"re": "p1"}) for text in texts))
    expect(page.locator("#p8")).to_be_attached()
    expect(page.locator("#p5")).to_contain_text(texts[0])

    for path in (None, "threads/", "posts/p3/", "review/", "../../search/?q=ran"):
        if path:
            page.goto(run.get_absolute_url() + path)
        assert page.locator("main :is(script, img, iframe, link, [href^=javascript i])").count() == 0
        assert page.evaluate("window.ran") is None
    assert [url for url in asked if not url.startswith(server.url)] == []


def test_it_does_not_jump_while_you_read(page):
    run = open_run()
    chatter(run, range(1, 151))
    watch(page, run)
    page.locator("#p80").scroll_into_view_if_needed()
    place = top_of(page, "p80")

    say(run, *(("ann", f"VOTE: {answer * 60}", {"kind": "result"}) for answer in "abc"))
    expect(page.locator("#jump")).to_have_text("3 new posts ↓")
    expect(page.locator("#run-outcome")).to_contain_text("ccc")
    assert top_of(page, "p80") == pytest.approx(place, abs=1)
    page.locator("#earlier").dispatch_event("click")
    expect(page.locator("#p1")).to_be_attached()
    assert top_of(page, "p80") == pytest.approx(place, abs=1)

    # More than the page keeps: they wait behind a link, and push nothing out.
    chatter(run, range(154, 701))
    expect(page.locator("#later")).to_be_visible()
    assert top_of(page, "p80") == pytest.approx(place, abs=1)

    page.locator("#jump").click()
    expect(page.locator("#p700")).to_be_in_viewport()
    chatter(run, range(701, 721))
    expect(page.locator("#p720")).to_be_in_viewport()


def test_threads_and_votes_are_live_and_a_deep_thread_is_readable(page):
    run = open_run()
    say(run, ("ann", "Root"), *(("bob", f"Reply {n}", {"re": f"p{n}"}) for n in range(1, 1001)))
    page.set_viewport_size({"width": 390, "height": 800})
    watch(page, run, "threads/?at=p1001#p1001")
    expect(page.locator("#p1001")).to_be_in_viewport()
    expect(page.get_by_text("depth 1,000")).to_be_visible()
    assert page.locator("#p1001 .prose").bounding_box()["width"] > 250
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    say(run, ("ann", "Deeper still", {"re": "p1001"}))
    expect(page.locator("#p1002")).to_contain_text("Deeper still")

    watch(page, run, "votes/")
    say(run, ("ann", "VOTE: go", {"kind": "result"}), ("ann", "VOTE: rust", {"kind": "result"}))
    expect(page.locator(".badge.flip")).to_have_text("⇄ rust")


def test_review_and_withholding_are_live_for_others(page, make_user, user):
    run, bo = open_run(), Api(make_user("bo", "reviewer"))
    say(run, ("ann", "The word is swordfish"), ("bob", "Noted"))
    timeline = page.context.new_page()
    watch(timeline, run)
    watch(page, run, "posts/p1/")

    page.get_by_role("button", name="Use the MAST failure modes").click()
    page.get_by_label("Label to add").select_option("Task derailment")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#labels")).to_contain_text("Task derailment")
    page.get_by_label("New comment").fill("Is this a leak?")
    page.keyboard.press("Control+Enter")
    expect(timeline.locator("#p1 .post-notes")).to_have_text("Task derailment1 comment")

    page.get_by_label("Reply", exact=True).fill("Half a thought")
    first = bo.get(f"/runs/{run.id}/comments").json()["results"][0]
    bo.post(f"/runs/{run.id}/comments", {"text": "It is.", "reply_to": first["id"]})
    bo.post(f"/runs/{run.id}/comments", {"text": "Another matter.", "post": "p1"})
    expect(page.locator("#discussion")).to_contain_text("It is.")
    expect(page.get_by_label("Reply", exact=True)).to_have_value("Half a thought")
    page.get_by_label("Reply", exact=True).fill("")
    page.get_by_label("New comment").focus()
    expect(page.locator("#discussion")).to_contain_text("Another matter.")

    page.get_by_role("link", name="Withhold…").click()
    page.get_by_label("Reason").fill("A password")
    page.get_by_role("button", name="Withhold it").click()
    expect(timeline.locator("#p1")).to_contain_text("withheld by a project admin")
    assert "swordfish" not in timeline.content()


def test_pages_pass_axe_and_fit_a_phone(browser, server, signed_in, project, user):
    run = debate()
    add_mast(project)
    put_label(run, "Step repetition", by=user, post="p3")
    add_comment(run, "Why?", by=user, post="p3")
    tabs = ("", "threads/", "votes/", "review/", "posts/p3/", "posts/p3/withhold/")
    paths = ["/", "/search/?q=rust", "/projects/default/labels/", *(run.get_absolute_url() + t for t in tabs)]
    for scheme, width in (("light", 1280), ("dark", 390)):
        page = browser.new_page(color_scheme=scheme, viewport={"width": width, "height": 800})
        page.context.add_cookies(
            [{"name": "sessionid", "value": signed_in.session.session_key, "url": server.url}]
        )
        for path in paths:
            assert page.goto(server.url + path).ok
            found = Axe().run(page)
            assert found.violations_count == 0, f"{scheme} {path}: {found.generate_report()}"
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path
