"""A form that is sent twice is acted on once, and both sendings get the same answer."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import httpx
from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from boards.models import Token
from runs.experiments.models import Experiment
from runs.experiments.pages.starters import starters
from swarmboard.accounts.users import sign_in_path
from swarmboard.submissions import answers, once
from swarmboard.submissions.models import Submission

TOKENS = "/account/tokens/"
FORM = {"name": "laptop", "submission": "one"}


def secret_in(response):
    return re.search(r'id="secret">(.+?)<', response.text)[1]


def test_every_form_that_posts_has_the_tag_that_writes_the_marker(signed_in):
    for path in Path(settings.ASSETS_DIR, "templates").rglob("*.html"):
        for form in re.findall(r'<form[^>]*method="post".*?</form>', path.read_text(), re.DOTALL):
            assert re.search(r"csrf_token|partial place|#place", form), path
    markers = re.findall(r'name="submission" value="(.+?)"', signed_in.get(TOKENS).text)
    assert len(set(markers)) == len(markers) == 2


def test_the_second_sending_sees_the_same_secret_which_is_not_stored(signed_in):
    signed_in.get(TOKENS)
    first, second = signed_in.post(TOKENS, FORM), signed_in.post(TOKENS, FORM)
    assert secret_in(first) == secret_in(second)
    assert "no-store" in second["Cache-Control"]
    assert Token.objects.count() == 1
    assert secret_in(first) not in str(Submission.objects.values().get())


def test_other_text_another_marker_or_none_is_another_sending(signed_in):
    for form in (FORM, FORM | {"name": "desk"}, FORM | {"submission": "two"}, {"name": "a"}, {"name": "a"}):
        signed_in.post(TOKENS, form)
    assert Token.objects.count() == 5


def test_a_file_counts_by_what_is_in_it(signed_in):
    for gold in (1, 1, 2):
        tasks = SimpleUploadedFile("tasks.csv", f"goal,gold\nHow many?,{gold}\n".encode())
        form = {"project": "default", "spec": starters([])["talking"].spec, "tasks_file": tasks}
        assert signed_in.post("/experiments/new/", form | {"submission": "one"}).status_code == 302
    assert Experiment.objects.count() == 2


def test_a_secret_is_not_shown_again_later_or_elsewhere(signed_in, monkeypatch):
    signed_in.post(TOKENS, FORM)
    assert Client().post(TOKENS, FORM).status_code == 409
    monkeypatch.setattr(answers, "REPEATABLE_SECONDS", -1)
    signed_in.post(TOKENS, FORM | {"submission": "two"})
    late = signed_in.post(TOKENS, FORM | {"submission": "two"})
    assert (late.status_code, Token.objects.count()) == (409, 2)
    assert "already sent" in late.text


def test_a_session_is_repeated_only_to_the_browser_that_asked(user):
    link = sign_in_path(user)

    def send(csrf_cookie):
        browser = Client()
        browser.cookies["csrftoken"] = csrf_cookie * 32
        return browser.post(link, {"submission": "one"})

    first, again, other = send("a"), send("a"), send("b")
    assert again.cookies["sessionid"].OutputString() == first.cookies["sessionid"].OutputString()
    assert (other.url, "sessionid" in other.cookies) == ("/", False)


def test_a_sending_that_changed_nothing_can_be_sent_again(client, user):
    refused = client.post(TOKENS, FORM, headers={"Referer": "http://testserver/account/?a=1"})
    assert refused.url == "/sign-in/?next=/account/%3Fa%3D1"
    client.force_login(user)
    assert secret_in(client.post(TOKENS, FORM))


def test_a_first_sending_that_never_finished_is_not_done_again(signed_in, monkeypatch):
    signed_in.post(TOKENS, FORM)
    Submission.objects.update(answer="")
    monkeypatch.setattr(once, "MOST_SECONDS_WAITED", 0.2)
    assert "has not finished" in signed_in.post(TOKENS, FORM).text
    assert Token.objects.count() == 1


def test_old_sendings_are_forgotten(signed_in):
    signed_in.post(TOKENS, FORM)
    Submission.objects.update(created_at=timezone.now() - timedelta(days=2))
    signed_in.post(TOKENS, FORM | {"submission": "two"})
    assert Submission.objects.count() == 1


def test_sendings_at_the_same_moment(server, signed_in):
    cookies = {"sessionid": signed_in.session.session_key, "csrftoken": "a" * 32}

    def send(_):
        form = FORM | {"csrfmiddlewaretoken": "a" * 32}
        return secret_in(httpx.post(server.url + TOKENS, data=form, cookies=cookies, timeout=60))

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(send, range(6)))) == 1
    assert Token.objects.count() == 1
