import json

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from boards.models import Role
from runs.access import run_for, signed_in
from runs.models import Run
from runs.starting import seats
from runs.system.address import public_url


class SeatForm(forms.Form):
    name = forms.CharField(label="Member's name")


@never_cache
def run_seats(request: HttpRequest, run_id: str) -> HttpResponse:
    """A POST seats one more member."""
    run, form = run_for(request.user, run_id, Role.RUNNER), SeatForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        secret = seats.seat_member(run, name, by=signed_in(request))
        if isinstance(secret, str):
            return seats_page(request, run, {name: secret})
        form.add_error("name", secret.error)
    return seats_page(request, run, {}, form)


@never_cache
@require_POST
def replace_token(request: HttpRequest, run_id: str) -> HttpResponse:
    run, member = run_for(request.user, run_id, Role.RUNNER), request.POST.get("member", "")
    return seats_page(request, run, {member: seats.replace_token(run, member, by=signed_in(request))})


@require_POST
def revoke_token(request: HttpRequest, run_id: str) -> HttpResponse:
    run, member = run_for(request.user, run_id, Role.RUNNER), request.POST.get("member", "")
    seats.revoke_token(run, member, by=signed_in(request))
    messages.success(request, f"The token of {member} is revoked.")
    return redirect("run-seats", run.id)


def seats_page(
    request: HttpRequest, run: Run, tokens: dict[str, str], form: SeatForm | None = None
) -> HttpResponse:
    address = public_url()
    context = {
        "run": run,
        "issued": [(name, token, mcp_configuration(address, token)) for name, token in tokens.items()],
        "codex_configuration": codex_configuration(address),
        "seats": seats.external_seats(run),
        "form": form or SeatForm(),
        "takes_new_seats": seats.takes_new_seats(run),
    }
    return render(request, "starting/seats.html", context)


def mcp_configuration(address: str, token: str) -> str:
    server = {"type": "http", "url": f"{address}/mcp", "headers": {"Authorization": f"Bearer {token}"}}
    return json.dumps({"mcpServers": {"swarmboard": server}}, indent=2)


def codex_configuration(address: str) -> str:
    url = json.dumps(f"{address}/mcp")
    return f'[mcp_servers.swarmboard]\nurl = {url}\nbearer_token_env_var = "SWARMBOARD_TOKEN"'
