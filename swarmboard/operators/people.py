"""Accounts and projects. Roles are changed on a project's own page, which keeps its last admin."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html_join

from boards.models import Project
from runs.access import signed_in
from runs.audit.trail import add_to_trail
from runs.system.address import public_url
from swarmboard.accounts.roles import end_access_beyond_role
from swarmboard.accounts.seat_tokens import ended_seats_sentence
from swarmboard.accounts.users import cancel_sign_in_links, sign_in_path
from swarmboard.operators.base import ReadOnlyAdmin, link, list_link


@admin.register(User)
class UserAdmin(ReadOnlyAdmin):
    actions = ("sign_in_links", "deactivate", "reactivate", "make_operator", "unmake_operator")
    ordering = ("username",)
    list_display = ("username", "active", "operator", "roles", "last_login")
    list_filter = ("is_active",)
    search_fields = ("username",)
    fields = ("username", "active", "operator", "roles", "date_joined", "last_login", "trail")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("memberships__project")

    @admin.action(description="Make sign-in links, for forgotten passwords", permissions=["view"])
    def sign_in_links(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse:
        by, page = signed_in(request), reverse("account")
        links = {
            user: public_url() + sign_in_path(user, page, by=by) for user in users.filter(is_active=True)
        }
        context = {**self.admin_site.each_context(request), "title": "Sign-in links", "links": links}
        return render(request, "operators/sign_in_links.html", context)

    @admin.action(description="Deactivate: end their sessions, tokens and links", permissions=["view"])
    def deactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._change(request, users, "user_deactivated", is_active=False)

    @admin.action(description="Reactivate", permissions=["view"])
    def reactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._change(request, users, "user_reactivated", is_active=True)

    @admin.action(description="Make operators", permissions=["view"])
    def make_operator(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._change(request, users, "operator_added", is_superuser=True, is_staff=True)

    @admin.action(description="Take away the operator's rights", permissions=["view"])
    def unmake_operator(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._change(request, users, "operator_removed", is_superuser=False, is_staff=False)

    @transaction.atomic
    def _change(self, request: HttpRequest, users: QuerySet[User], event: str, **flags: bool) -> None:
        by, changed = signed_in(request), list(users.exclude(**flags))
        if by in changed:
            # So the server always keeps an operator.
            return messages.error(request, "You cannot do that to your own account. Nothing was changed.")
        User.objects.filter(pk__in=[user.pk for user in changed]).update(**flags)
        for user in changed:
            user.refresh_from_db()
            add_to_trail(event, by, user=user.username)
            self._end_access(request, user)
            if event == "operator_removed" and user.memberships.exists():
                kept = ", ".join(f"{held.role} in {held.project}" for held in user.memberships.all())
                messages.warning(request, f"The account {user.username} is still {kept}.")
        return messages.success(request, f"Accounts changed: {len(changed)}.")

    def _end_access(self, request: HttpRequest, user: User) -> None:
        by = signed_in(request)
        if not user.is_active:
            cancel_sign_in_links(user.sign_in_links.all(), by=by)
        if not (user.is_active and user.is_superuser):
            # An operator can make a link to anybody's account.
            cancel_sign_in_links(user.sign_in_links_made.all(), by=by)
        for project in Project.objects.all():
            if ended := end_access_beyond_role(project, user, by=by):
                messages.warning(request, ended_seats_sentence(ended))

    @admin.display(boolean=True, ordering="is_active")
    def active(self, user: User) -> bool:
        return user.is_active

    @admin.display(ordering="is_superuser")
    def operator(self, user: User) -> str:
        return "Operator" if user.is_superuser else ""

    def roles(self, user: User) -> str:
        held = [
            (m.role, link(reverse("project", args=[m.project.slug]), m.project))
            for m in user.memberships.all()
        ]
        return format_html_join(", ", "{} in {}", held)

    @admin.display(description="Audit trail")
    def trail(self, user: User) -> str:
        return list_link("audit_auditevent", "Events that name this person", q=user.username)


@admin.register(Project)
class ProjectAdmin(ReadOnlyAdmin):
    list_display = fields = ("name", "slug", "people", "its_runs")
    search_fields = ("name", "slug")
    ordering = ("slug",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.objects.annotate(headcount=Count("memberships")).order_by("slug")

    def people(self, project: Any) -> str:
        return link(reverse("project", args=[project.slug]), f"Manage {project.headcount:,}")

    @admin.display(description="Runs")
    def its_runs(self, project: Project) -> str:
        return list_link("runs_run", "List", project__id__exact=project.pk)
