"""Double clicks, Back and lapsed sessions, in Chromium on a slow line."""

import re

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from boards.models import Token
from boards.reading import posts_of
from boards.tokens import digest
from runs.engine.lifecycle import close_run
from runs.experiments.models import Experiment
from runs.models import Run, ShareLink
from runs.review.comments import add_comment, delete_comment
from runs.review.mast import add_mast
from runs.review.models import Comment
from runs.sharing.links import create_share_link
from swarmboard.accounts.invitations import invite
from swarmboard.accounts.users import sign_in_path
from tests.pages.boards import chatter, debate, open_run
from tests.support.slow_line import click_twice, press, slow_down

SPEC = 'goal = "Pick."\nrounds = 1\nmembers = [{name = "ann", kind = "simulated"}]'


def stranger(browser, server, latency_ms=800):
    return slow_down(browser.new_context(base_url=server.url).new_page(), latency_ms)


def test_a_double_click_does_it_once(slow_page):
    page, run, posted = slow_down(slow_page, 500), open_run(members=[]), []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    page.goto("/runs/new/spec/")
    page.fill("[name=spec]", SPEC)
    click_twice(page, "Start run")
    assert (len(posted), Run.objects.count()) == (2, 2)

    page.go_back()
    page.fill("[name=spec]", SPEC)
    press(page, "Start run")
    expect(page.locator("#run-title")).to_be_visible()
    assert Run.objects.count() == 3

    page.goto(run.get_absolute_url())
    page.get_by_text("Post into this run").click()
    page.get_by_label("Your post").fill("Mind the tests.")
    click_twice(page, "Post")
    expect(page.locator("#p1")).to_be_visible()
    assert posts_of(run.id).count() == 1

    page.goto(f"/runs/{run.id}/posts/p1/")
    page.get_by_label("New comment").fill("Noted.")
    click_twice(page, "Comment")
    expect(page.locator(".comment")).to_have_count(1)
    expect(page.get_by_label("New comment")).to_have_value("")

    page.goto(f"/runs/{run.id}/seats/")
    page.fill("[name=name]", "cy")
    click_twice(page, page.locator("form.card button").inner_text())
    assert Token.objects.get(member="cy").digest == digest(page.locator("#token-1").inner_text())


def test_links_that_work_once_survive_a_second_click(browser, server, user, project):
    page = stranger(browser, server)
    page.goto("/invitations/" + invite(project, "runner", by=user)[1].split("/invitations/")[1])
    page.fill("[name=username]", "newcomer")
    for name in ("password1", "password2"):
        page.fill(f"[name={name}]", "correct horse battery")
    click_twice(page, "Create account and join")
    expect(page.get_by_text("You are in Default.")).to_be_visible()
    assert User.objects.count() == 2

    page = stranger(browser, server)
    page.add_init_script(
        "addEventListener('DOMContentLoaded', () =>"
        " setTimeout(() => document.querySelector('#sign-in button')?.click(), 300))"
    )
    page.goto(sign_in_path(user), wait_until="commit")
    expect(page.locator(".topbar summary")).to_have_text("ada")


def test_comments_and_posts_keep_their_text(slow_page, user, project):
    page, run = slow_page, open_run()
    chatter(run, range(1, 9))
    add_mast(project)
    comment = add_comment(run, "First thought.", by=user, post="p1")
    page.goto(f"/runs/{run.id}/posts/p1/")
    page.get_by_label("New comment").fill("Half a thought")
    page.get_by_label("Label to add").select_option(index=1)
    press(page, "Add")
    expect(page.get_by_text("This is what you had typed")).to_be_visible()
    expect(page.get_by_label("New comment")).to_have_value("Half a thought")

    Session.objects.all().delete()
    press(page, "Comment")
    expect(page).to_have_url(re.compile(f"/sign-in/\\?next=/runs/{run.id}/posts/p1/"))
    page.goto(sign_in_path(user, f"/runs/{run.id}/posts/p1/"), wait_until="commit")
    expect(page.get_by_label("New comment")).to_have_value("Half a thought")
    with page.expect_navigation():
        press(page, "Discard")
    expect(page.get_by_label("New comment")).to_have_value("")

    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Your comment").fill("Second thought.")
    delete_comment(comment, by=user)
    press(page, "Save")
    expect(page.locator(".unsent")).to_have_text("Second thought.")
    assert not Comment.objects.exclude(text="").exists()

    page.goto(run.get_absolute_url())
    page.get_by_text("Post into this run").click()
    box = page.get_by_label("Your post")
    box.fill("Wait for me.")
    place = box.bounding_box()["y"]
    chatter(run, range(9, 30))
    expect(page.locator("#p29")).to_be_attached()
    assert abs(box.bounding_box()["y"] - place) < 2
    close_run(run)
    expect(page.locator("#close-run")).to_be_hidden()
    expect(box).to_have_value("Wait for me.")
    page.reload()
    expect(page.locator(".unsent")).to_have_text("Wait for me.")


def test_back_leaves_the_forms_of_runs_as_they_were(slow_page):
    page = slow_page

    def typed(field):
        return page.locator(f"[data-member] [name$=-{field}]").evaluate_all("all => all.map(e => e.value)")

    page.goto("/runs/new/")
    page.fill("[name=goal]", "Pick.")
    page.get_by_role("button", name="Remove").first.click()
    press(page, "Add a member")
    press(page, "Add a member")
    for index, name in enumerate(typed("name")):
        page.fill(f"[name=members-{index}-belief]", f"as {name}")
    press(page, "Start run")
    expect(page.locator("#run-title")).to_be_visible()
    page.wait_for_load_state()
    page.go_back()
    expect(page.locator("[data-member]")).to_have_count(4)
    assert typed("name") == ["bob", "cy", "ann", "dee"]
    assert typed("belief") == ["as bob", "as cy", "as ann", "as dee"]
    page.goto("/runs/new/?project=default")
    expect(page.locator("[name=goal]")).to_have_value("")

    page.goto(f"/runs/{debate().id}/replay/")
    page.get_by_label("Start from").select_option("2")
    with page.expect_navigation():
        page.get_by_label("Member to swap").select_option("bob")
    expect(page.get_by_label("Start from")).to_have_value("2")
    page.get_by_label("Start from").select_option("1")
    press(page, "Start the replay")
    expect(page.locator("#run-title")).to_be_visible()
    page.wait_for_load_state()
    page.go_back()
    expect(page.get_by_label("Start from")).to_have_value("1")
    expect(page.get_by_role("button", name="Start the replay")).to_be_visible()


def test_a_design_outlasts_a_changed_file_and_a_lapsed_session(slow_page, user, tmp_path):
    page, tasks = slow_page, tmp_path / "tasks.csv"
    tasks.write_text("goal,gold\nOne?,1\n")
    page.goto("/experiments/new/")
    design = "# Mine\n" + page.input_value("[name=spec]")
    page.fill("[name=spec]", design)
    page.set_input_files("[name=tasks_file]", tasks)
    press(page, "Dry run")
    expect(page.locator("#preview")).to_contain_text("1 task,")
    tasks.write_text("goal,gold\nOne?,1\nTwo?,2\n")
    press(page, "Dry run")
    expect(page.get_by_text("tasks.csv has changed since you chose it")).to_be_visible()

    page.set_input_files("[name=tasks_file]", tasks)
    Session.objects.all().delete()
    press(page, "Dry run")
    expect(page.get_by_text("You are signed out")).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(sign_in_path(user), wait_until="commit")
    expect(other_tab.locator(".topbar summary")).to_have_text("ada")
    expect(page.locator("[name=spec]")).to_have_value(design)
    click_twice(page, "Start")
    assert len(Experiment.objects.get().design.tasks) == 2


def test_an_open_run_says_when_access_has_ended(slow_page, browser, server, user, project):
    page, guest, run = slow_page, stranger(browser, server, 200), open_run()
    chatter(run, [1])
    guest.goto(f"/runs/{run.id}/?share={create_share_link(run, by=user)[1]}")
    guest.goto(f"/runs/{run.id}/posts/p1/")
    friend = browser.new_context().new_page()
    friend.goto(guest.input_value("#post-link"))
    expect(friend.locator("#p1")).to_contain_text("Remark 1")
    ShareLink.objects.all().end()
    expect(guest.get_by_role("alert")).to_contain_text("The share link has expired", use_inner_text=True)
    guest.reload()
    expect(guest.locator("h1")).to_have_text("This share link no longer works")

    for end, words in ((project.memberships, "no longer have access"), (Session.objects, "signed out")):
        project.memberships.get_or_create(user=user, role="admin")
        page.goto(run.get_absolute_url())
        expect(page.locator("body")).to_have_attribute("data-connection", "open")
        end.all().delete()
        expect(page.get_by_role("alert")).to_contain_text(words, use_inner_text=True)
        expect(page.locator("#stale")).to_be_hidden()
        expect(page.locator(".badge.live")).to_be_hidden()
