from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from boards.models import Role
from boards.text import storable
from runs.access import may, project_for, require, signed_in
from swarmboard.accounts import invitations, roles, seat_tokens
from swarmboard.accounts.forms import ROLE_POWERS, InvitationForm, ProjectForm, ProjectNameForm, RoleForm


def projects(request: HttpRequest) -> HttpResponse:
    user, form = signed_in(request), ProjectForm(request.POST or None)
    if form.is_bound:
        roles.require_operator(user)
    if form.is_valid():
        try:
            return redirect("project", roles.create_project(**form.cleaned_data, by=user).slug)
        except ValidationError as error:
            form.add_error(None, error)
    return render(request, "accounts/projects.html", {"projects": roles.with_roles(user), "form": form})


@never_cache
def project(request: HttpRequest, slug: str) -> HttpResponse:
    """Its people. A POST makes an invitation."""
    user, form, link = signed_in(request), InvitationForm(request.POST or None), None
    shown = project_for(user, slug)
    if form.is_bound:
        require(user, shown, Role.ADMIN)
    if form.is_valid():
        _, link = invitations.invite(shown, **form.cleaned_data, by=user)
        form = InvitationForm()
    context = {"project": shown, "people": roles.people_in(shown), "powers": ROLE_POWERS, "link": link}
    if may(user, shown, Role.ADMIN):
        context |= {"manages": True, "form": form, "invitations": invitations.open_invitations(shown)}
        context["seats"] = seat_tokens.seats_in_play(shown)
    return render(request, "accounts/project.html", context)


@require_POST
def rename(request: HttpRequest, slug: str) -> HttpResponse:
    user, form = signed_in(request), ProjectNameForm(request.POST)
    renamed = project_for(user, slug, Role.ADMIN)
    if form.is_valid():
        roles.change_project(renamed, name=form.cleaned_data["name"], by=user)
        messages.success(request, f"The project is now named {renamed}.")
    else:
        messages.error(request, "Not renamed. A name has 1 to 100 characters.")
    return redirect("project", slug)


@require_POST
def set_archived(request: HttpRequest, slug: str, archived: bool) -> HttpResponse:
    user = signed_in(request)
    roles.change_project(project_for(user, slug, Role.ADMIN), archived=archived, by=user)
    return redirect("project", slug)


@require_POST
def change_role(request: HttpRequest, slug: str, username: str) -> HttpResponse:
    form = RoleForm(request.POST)
    if not form.is_valid():
        raise BadRequest("Choose a role.")
    return _change(request, slug, username, form.cleaned_data["role"])


@require_POST
def remove_person(request: HttpRequest, slug: str, username: str) -> HttpResponse:
    return _change(request, slug, username, None)


@require_POST
def revoke_invitation(request: HttpRequest, slug: str, invitation_id: int) -> HttpResponse:
    user = signed_in(request)
    invitations.revoke_invitation(project_for(user, slug, Role.ADMIN), invitation_id, by=user)
    messages.success(request, "The invitation is revoked.")
    return redirect("project", slug)


def _change(request: HttpRequest, slug: str, username: str, role: Role | None) -> HttpResponse:
    user = signed_in(request)
    changed = project_for(user, slug)
    # An operator may add anybody, so a page that is out of date would put a removed person back.
    if (
        role
        and may(user, changed, Role.ADMIN)
        and not roles.people_in(changed).filter(user__username=storable(username))
    ):
        messages.error(request, f"{username} is no longer in {changed}. Nothing was changed.")
        return redirect("project", slug)
    try:
        ended = roles.change_role(changed, username, role, by=user)
        messages.success(request, f"{username} is {f'now {role}' if role else 'no longer'} in {changed}.")
        if ended and username != user.username:
            messages.warning(request, seat_tokens.ended_seats_sentence(ended))
    except ValidationError as error:
        messages.error(request, error.message)
    return redirect("project", slug) if may(user, changed, Role.VIEWER) else redirect("projects")
