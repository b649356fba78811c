"""Acts on a form once, however often it is sent.

A browser shows only the response to its last click. So a second sending waits for the first to finish,
and is given its response. A request with no marker, such as a program's, is left alone.
"""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from swarmboard.submissions.answers import Fingerprint, repeated, sealed
from swarmboard.submissions.marker import MARKER
from swarmboard.submissions.models import Submission

REMEMBERED_FOR = timedelta(days=1)
MOST_SECONDS_WAITED = 30
POLL_SECONDS = 0.1

type Respond = Callable[[HttpRequest], HttpResponseBase]


def send_once(get_response: Respond) -> Respond:
    """Goes outside the middleware that sets cookies, as those are part of the response to repeat."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # The API reads its bodies itself, and has the Idempotency-Key header.
        if request.method != "POST" or request.path.startswith("/api/") or not request.POST.get(MARKER):
            return get_response(request)
        fingerprint = Fingerprint.of(request)
        deadline = time.monotonic() + MOST_SECONDS_WAITED
        while time.monotonic() < deadline:
            submission, is_first = Submission.objects.get_or_create(key=fingerprint.key)
            if is_first:
                return _act(request, get_response, fingerprint)
            if submission.answer:
                return repeated(submission.answer, request, fingerprint) or _already_sent(request, done=True)
            time.sleep(POLL_SECONDS)
        return _already_sent(request, done=False)

    return middleware


class WriteWatcher:
    """Notes whether any statement changed the database."""

    wrote = False

    def __call__(self, execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
        self.wrote = self.wrote or sql.lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE")
        return execute(sql, *arguments)


def _act(request: HttpRequest, get_response: Respond, fingerprint: Fingerprint) -> HttpResponseBase:
    """Forgets a sending that failed or changed nothing, as a dry run does, so that it can be sent again."""
    watcher = WriteWatcher()
    with connection.execute_wrapper(watcher):
        response = get_response(request)
    submission = Submission.objects.filter(key=fingerprint.key)
    if watcher.wrote and response.status_code < 400 and isinstance(response, HttpResponse):
        submission.update(answer=sealed(response, request, fingerprint))
        Submission.objects.filter(created_at__lt=timezone.now() - REMEMBERED_FOR).delete()
    else:
        submission.delete()
    return response


def _already_sent(request: HttpRequest, *, done: bool) -> HttpResponse:
    return render(request, "submissions/already_sent.html", {"done": done}, status=409)
