"""A lab's first hour, in Chromium: invite, start, seat an agent, step in, share, close, verify."""

import httpx
import pytest
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from playwright.sync_api import expect

from tests.support.accounts import SIGN_UP

expect.set_options(timeout=60_000)


@pytest.fixture
def faults():
    """Script errors and whatever the content security policy refuses."""
    seen = []
    yield seen
    assert not seen


@pytest.fixture
def new_page(browser, server, faults):
    def make():
        page = browser.new_context(base_url=server.url).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("dialog", lambda dialog: dialog.accept())
        return page

    return make


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def test_from_an_invitation_to_a_verified_run(new_page, server, operator, operator_file):
    # The server does not know the tests' quick hasher.
    operator.password = PBKDF2PasswordHasher().encode("a long passphrase", "a salt of enough length", 1)
    operator.save()
    admin, student, visitor = new_page(), new_page(), new_page()
    admin.goto("/projects/default/")
    admin.get_by_label("Username").fill("root")
    admin.get_by_label("Password").fill("a long passphrase")
    click(admin, "Sign in")
    admin.get_by_label("Role", exact=True).select_option("runner")
    click(admin, "Create invitation link")

    student.goto(admin.locator("#secret").inner_text())
    for name, value in SIGN_UP.items():
        student.fill(f"[name={name}]", value)
    click(student, "Create account and join")
    student.goto("/runs/new/")
    student.check("[name=mode][value=goal]")
    expect(student.get_by_label("Rounds", exact=True)).to_be_hidden()
    student.fill("[name=goal]", "Fix the shop.")
    student.get_by_label("Who starts").select_option("random-single")
    student.get_by_role("button", name="Remove").first.click()
    click(student, "Add a member")
    click(student, "Start run")
    expect(student.get_by_label("Policy seed")).to_be_focused()
    assert [box.input_value() for box in student.locator("[data-member] [name$=-name]").all()] == [
        "bob",
        "cy",
        "ann",
    ]

    student.check("[name=mode][value=open]")
    click(student, "Start run")
    token = student.locator("#token-1").inner_text()
    student.reload()
    assert token not in student.content()
    click(student, "Watch the run", "link")
    run_url = student.url
    take = run_url.replace("/runs/", "/api/v1/runs/") + "take"
    httpx.post(take, json={"key": "prices.py"}, headers={"Authorization": f"Bearer {token}"}, timeout=60)
    expect(student.locator("#keys li")).to_contain_text("bob")

    student.get_by_text("Post into this run").click()
    student.get_by_label("Your post").fill("Mind the tests.")
    click(student, "Post")
    expect(student.locator("#p2")).to_contain_text("Intervention", ignore_case=True)
    click(student, "Share", "link")
    click(student, "Create link")
    visitor.goto(student.locator("#secret").inner_text())
    student.goto(run_url)
    click(student, "Close run")
    expect(visitor.locator("#run-outcome")).to_contain_text("Closed by newcomer")

    admin.goto("/admin/")
    for name in ("Posts", "Chain entries", "Audit trail", "People", "Runs"):
        admin.get_by_role("link", name=name, exact=True).first.click()
        admin.locator("#result_list tbody th a").first.click()
    admin.goto("/admin/runs/run/")
    admin.check("#action-toggle")
    admin.select_option("[name=action]", "verify")
    admin.click("[name=index]")
    expect(admin.locator(".messagelist")).to_contain_text("Verified")
