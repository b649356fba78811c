"""Opens a run's page to the holders of its share links."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers

from runs.access import is_shared, run_to_read, share_cookie
from runs.models import Run

type View = Callable[..., HttpResponseBase]


def share_secret(request: HttpRequest, run_id: str) -> str | None:
    return request.GET.get("share") or request.COOKIES.get(share_cookie(run_id))


def readable_run(request: HttpRequest, run_id: str) -> Run:
    return run_to_read(request.user, run_id, share_secret(request, run_id))


def link_to_pass_on(request: HttpRequest, run: Run) -> str:
    """Returns this page's address. A guest's carries the share link's secret, so that it opens elsewhere."""
    query = f"?{urlencode({'share': share_secret(request, run.id)})}" if is_shared(run) else ""
    return request.build_absolute_uri(request.path + query)


def shareable(view: View) -> View:
    """For a read-only view that takes `run_id` and gets its run from `readable_run`."""

    @login_not_required
    @wraps(view)
    def gated(request: HttpRequest, *, run_id: str, **kwargs: Any) -> HttpResponseBase:
        if request.user.is_authenticated and "share" not in request.GET:
            return view(request, run_id=run_id, **kwargs)
        try:
            run = readable_run(request, run_id)
        except Http404:
            if "share" in request.GET or share_secret(request, run_id):
                return render(request, "sharing/ended.html", status=404)
            return redirect_to_login(request.get_full_path())
        response = view(request, run_id=run_id, **kwargs)
        if is_shared(run):
            _keep_private(response)
            if secret := request.GET.get("share"):
                secure = settings.SESSION_COOKIE_SECURE
                response.set_cookie(
                    share_cookie(run.id), secret, secure=secure, httponly=True, samesite="Lax"
                )
        return response

    return gated


def _keep_private(response: HttpResponseBase) -> None:
    add_never_cache_headers(response)
    response["X-Robots-Tag"] = "noindex"
