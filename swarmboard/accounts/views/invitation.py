from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from runs.audit.trail import add_to_trail
from swarmboard.accounts import invitations
from swarmboard.accounts.forms import SignUpForm
from swarmboard.accounts.models import Invitation


@login_not_required
@never_cache
@sensitive_post_parameters()
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        return _respond(request, invitations.find_invitation(secret))
    except Http404:
        return render(request, "accounts/invitation.html", {"ended": invitations.ENDED}, status=404)


def _respond(request: HttpRequest, invitation: Invitation) -> HttpResponse:
    form = SignUpForm(request.POST or None)
    if request.method == "POST" and isinstance(request.user, User):
        invitations.accept(invitation, request.user)
    elif form.is_valid():
        login(request, _sign_up(form, invitation), settings.AUTHENTICATION_BACKENDS[-1])
    else:
        context = {"invitation": invitation, "form": form}
        return render(request, "accounts/invitation.html", context)
    messages.success(request, f"You are in {invitation.project}.")
    return redirect("/")


def _sign_up(form: SignUpForm, invitation: Invitation) -> User:
    # Hashing the password is slow, so it is done before the transaction takes the database's lock.
    user: User = form.save(commit=False)
    with transaction.atomic():
        user.save()
        add_to_trail("user_created", user, user=user.username, operator=False)
        invitations.accept(invitation, user)
    return user
