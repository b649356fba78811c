"""A project's set-up for watching a program: its ingest tokens, and whether spans have come."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from boards.models import Project, Role
from runs.access import may, project_for, require, signed_in
from runs.spec.modes import OBSERVED
from runs.traces import tokens
from runs.traces.models import Intake

RUNS_SHOWN = 5


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, required=False, label="What will use it (optional)")


@never_cache
def watch(request: HttpRequest, slug: str) -> HttpResponse:
    """A POST makes an ingest token, and gives the settings with it in place."""
    user, form = signed_in(request), TokenForm(request.POST if request.method == "POST" else None)
    project, secret = project_for(user, slug), None
    if form.is_bound:
        require(user, project, Role.RUNNER)
    if form.is_valid():
        _, secret = tokens.create_token(project, form.cleaned_data["name"], by=user)
        form = TokenForm()
    return render(request, "traces/watch.html", {**set_up_context(project, user, secret), "form": form})


@require_POST
def revoke(request: HttpRequest, slug: str, token_id: int) -> HttpResponse:
    user = signed_in(request)
    tokens.revoke_token(project_for(user, slug, Role.RUNNER), token_id, by=user)
    messages.success(request, "The ingest token is revoked.")
    return redirect("watch-program", slug)


def set_up_context(project: Project, user: User, secret: str | None = None) -> dict[str, Any]:
    settings = tokens.exporter_settings(secret or "YOUR_INGEST_TOKEN")
    observed = project.runs.filter(mode=OBSERVED.name, imported=False).select_related("board")
    return {
        "project": project,
        "may_send": may(user, project, Role.RUNNER),
        "has_secret": bool(secret),
        "variables": "\n".join(f"export {name}={value}" for name, value in settings.items()),
        "tokens": tokens.revocable_by(user, project),
        "intake": Intake.objects.filter(project=project).first(),
        "observed": observed.order_by("-created_at")[:RUNS_SHOWN],
    }
