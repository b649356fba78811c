"""Everything that lets someone in, or keeps them out."""

from axes.models import AccessAttempt
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from boards.models import Token
from runs.access import signed_in
from runs.audit.trail import add_to_trail
from runs.models import ShareLink
from runs.sharing.links import revoke_share_link
from swarmboard.accounts.models import SignInLink
from swarmboard.accounts.user_tokens import with_those_made_with
from swarmboard.accounts.users import cancel_sign_in_links
from swarmboard.operators.base import ReadOnlyAdmin


@admin.register(Token)
class TokenAdmin(ReadOnlyAdmin):
    actions = ("revoke",)
    list_display = fields = ("holder", "name", "run", "given_to", "created_at", "revoked_at")
    list_select_related = ("user", "given_to")
    search_fields = ("name", "user__username", "given_to__username", "member__exact", "board__id__exact")
    search_hint = "A token's name, a person, a member, or a run's id."

    @admin.action(description="Revoke the selected tokens", permissions=["view"])
    @transaction.atomic
    def revoke(self, request: HttpRequest, tokens: QuerySet[Token]) -> None:
        family = Token.objects.filter(pk__in=with_those_made_with(tokens.values_list("pk", flat=True)))
        live = list(family.filter(revoked_at=None).select_related("user", "board__run__project"))
        for token in live:
            token.revoked_at = timezone.now()
            token.save(update_fields=["revoked_at"])
            holder = {"user": token.user.username} if token.user else {"member": token.member}
            run = getattr(token.board, "run", None)
            add_to_trail("token_revoked", request.user, run=run, project=None, token=token.pk, **holder)
        messages.success(request, f"Tokens revoked: {len(live)}.")

    def holder(self, token: Token) -> str:
        return token.user.username if token.user else f"{token.member} (member)"

    def run(self, token: Token) -> str | None:
        return token.board_id


@admin.register(ShareLink)
class ShareLinkAdmin(ReadOnlyAdmin):
    actions = ("revoke",)
    list_display = fields = ("purpose", "run", "created_by", "expires_at", "ended_at")
    list_select_related = ("run", "created_by")
    search_fields = ("label", "run__name", "run__board__id__exact", "created_by__username")

    @admin.action(description="Revoke the selected links", permissions=["view"])
    def revoke(self, request: HttpRequest, links: QuerySet[ShareLink]) -> None:
        live = list(ShareLink.objects.live().filter(pk__in=links.values("pk")))
        for link in live:
            revoke_share_link(link.run, link.pk, by=signed_in(request))
        messages.success(request, f"Links revoked: {len(live)}.")

    @admin.display(description="For")
    def purpose(self, link: ShareLink) -> str:
        return str(link)


@admin.register(SignInLink)
class SignInLinkAdmin(ReadOnlyAdmin):
    actions = ("cancel",)
    list_display = fields = ("user", "created_by", "created_at", "expires_at", "ended_at")
    list_select_related = ("user", "created_by")
    search_fields = ("user__username", "created_by__username")

    @admin.action(description="Cancel the selected links", permissions=["view"])
    def cancel(self, request: HttpRequest, links: QuerySet[SignInLink]) -> None:
        messages.success(request, f"Links cancelled: {cancel_sign_in_links(links, by=signed_in(request))}.")


@admin.register(AccessAttempt)
class FailedSignInAdmin(ReadOnlyAdmin):
    actions = ("unlock",)
    list_display = fields = ("username", "ip_address", "failures_since_start", "attempt_time")
    search_fields = ("username",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[AccessAttempt]:
        # A name that is nobody's is often a password typed into the wrong field.
        return super().get_queryset(request).filter(username__in=User.objects.values("username"))

    @admin.action(description="Unlock: forget the selected failures", permissions=["view"])
    @transaction.atomic
    def unlock(self, request: HttpRequest, attempts: QuerySet[AccessAttempt]) -> None:
        for name in attempts.order_by("username").values_list("username", flat=True).distinct():
            add_to_trail("sign_in_unlocked", request.user, user=name)
        attempts.delete()
        messages.success(request, "The failures are forgotten.")
