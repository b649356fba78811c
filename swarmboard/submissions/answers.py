"""Keeps the response to a form, so that a second sending can be given the same one.

A response may show a token or start a session. So it is sealed with a key that is derived from the
form and never stored: the database alone opens none of them.
"""

import base64
import hashlib
import json
import time
from dataclasses import dataclass
from typing import Self

from cryptography.fernet import Fernet
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.utils.crypto import salted_hmac

REPEATABLE_SECONDS = 120


@dataclass(frozen=True, slots=True)
class Fingerprint:
    """What two sendings of one form have in common: the address, the marker and all that was filled in."""

    key: str
    seal: Fernet

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        # A script may renew the CSRF token between two sendings.
        fields = [field for field in request.POST.lists() if field[0] != "csrfmiddlewaretoken"]
        form = json.dumps([request.get_full_path(), fields, _file_digests(request)])
        key = salted_hmac("submission key", form, algorithm="sha256").hexdigest()
        secret = salted_hmac("submission seal", form, algorithm="sha256").digest()
        return cls(key, Fernet(base64.urlsafe_b64encode(secret)))


def sealed(response: HttpResponse, request: HttpRequest, fingerprint: Fingerprint) -> str:
    answer = {
        "browser": _browser_of(request),
        "until": time.time() + REPEATABLE_SECONDS,
        "status": response.status_code,
        "headers": dict(response.headers),
        "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
        "content": base64.b64encode(response.content).decode(),
    }
    return fingerprint.seal.encrypt(json.dumps(answer).encode()).decode()


def repeated(sealed_answer: str, request: HttpRequest, fingerprint: Fingerprint) -> HttpResponse | None:
    """Returns the first response again, whole only to the same browser and only at once.

    Anybody else is just sent where it led, and gets None if it led nowhere.
    """
    answer = json.loads(fingerprint.seal.decrypt(sealed_answer))
    if answer["browser"] != _browser_of(request) or time.time() > answer["until"]:
        destination = answer["headers"].get("Location")
        return HttpResponseRedirect(destination) if destination else None
    content = base64.b64decode(answer["content"])
    response = HttpResponse(content, status=answer["status"], headers=answer["headers"])
    for cookie in answer["cookies"]:
        response.cookies.load(cookie)
    return response


def _browser_of(request: HttpRequest) -> list[str | None]:
    return [request.COOKIES.get(name) for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)]


def _file_digests(request: HttpRequest) -> list[str]:
    digests = []
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            digest = hashlib.sha256()
            for chunk in upload.chunks():
                digest.update(chunk)
            upload.seek(0)
            digests.append(digest.hexdigest())
    return digests
