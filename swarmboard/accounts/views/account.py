from datetime import timedelta

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from runs.access import signed_in
from runs.system.address import public_url
from swarmboard.accounts import user_tokens
from swarmboard.accounts.forms import PasswordForm, TokenForm
from swarmboard.accounts.models import SignInLink
from swarmboard.accounts.users import cancel_sign_in_links
from swarmboard.accounts.views.sign_in import LINK_USED_AT

RESET_WINDOW = timedelta(minutes=30)


@sensitive_post_parameters()
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    by_link = request.session.get(LINK_USED_AT, 0) > (timezone.now() - RESET_WINDOW).timestamp()
    form = PasswordForm(request, user, request.POST or None, by_link=by_link)
    if form.is_valid():
        form.save()
        request.session.pop(LINK_USED_AT, None)
        update_session_auth_hash(request, user)
        messages.success(request, "Your password is set, and your other browsers are signed out.")
        return redirect("account")
    return render(
        request, "accounts/account.html", {"form": form, "links": SignInLink.objects.live().filter(user=user)}
    )


@require_POST
def cancel_links(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    cancel_sign_in_links(user.sign_in_links.all(), by=user)
    messages.success(request, "Your unused sign-in links are cancelled.")
    return redirect("account")


@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    user, form, secret = signed_in(request), TokenForm(request.POST or None), None
    if form.is_valid():
        _, secret = user_tokens.create_token(user, form.cleaned_data["name"], by=user)
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": user_tokens.tokens_of(user), "address": public_url()}
    return render(request, "accounts/tokens.html", context)


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = signed_in(request)
    user_tokens.revoke_token(user, token_id, by=user)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
