from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.decorators import method_decorator
from django.utils.text import slugify

SECTIONS = {
    "The record": {"Run": "Runs", "Post": "Posts", "Entry": "Chain entries", "AuditEvent": "Audit trail"},
    "Access": {
        "User": "People",
        "Project": "Projects",
        "Token": "Tokens",
        "ShareLink": "Share links",
        "SignInLink": "Sign-in links",
        "AccessAttempt": "Failed sign-ins",
    },
}


class OperatorSite(AdminSite):
    site_header = "Swarmboard admin"
    site_title = "Swarmboard admin"
    index_title = "The whole archive"
    enable_nav_sidebar = False
    index_template = "operators/index.html"

    def has_permission(self, request: HttpRequest) -> bool:
        # The admin shows every project, so being staff is not enough.
        return request.user.is_active and request.user.is_superuser

    @method_decorator(login_not_required)
    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one place to type a password, and it is throttled."""
        from django.contrib.auth.views import redirect_to_login

        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next", "/admin/"))
        if not self.has_permission(request):
            raise PermissionDenied("The admin is for the server's operators.")
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account")

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """By what an operator looks for, and not by the package that a model lives in."""
        apps = super().get_app_list(request, app_label)
        if app_label or not apps:
            return apps
        models = {model["object_name"]: model for app in apps for model in app["models"]}
        return [
            {
                "name": section,
                "app_label": slugify(section),
                "app_url": f"{reverse('admin:index')}#{slugify(section)}",
                "models": [{**models[model], "name": name} for model, name in names.items()],
            }
            for section, names in SECTIONS.items()
        ]
