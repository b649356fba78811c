from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from boards.tokens import digest
from swarmboard.accounts.models import SignInLink
from swarmboard.demo.folder import is_demo

LINK_USED_AT = "sign_in_link_used_at"


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True
    extra_context = {"is_demo": is_demo}

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        if not getattr(self.request, "axes_locked_out", False):
            return super().form_invalid(form)
        seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
        context = self.get_context_data(form=form, locked_minutes=seconds // 60)
        return self.render_to_response(context, status=429, headers={"Retry-After": seconds})


@login_not_required
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    """Only the POST uses the link up, so a chat's preview does not. The page sends it by itself."""
    links = SignInLink.objects.filter(digest=digest(secret), user__is_active=True)
    link = links.first()
    if link and request.method == "POST" and links.end():
        login(request, link.user, settings.AUTHENTICATION_BACKENDS[-1])
        request.session[LINK_USED_AT] = timezone.now().timestamp()
        return redirect(link.destination)
    if link and links.live().exists():
        return render(request, "accounts/sign_in_link.html", {"link": link})
    if link and link.user == request.user:
        return redirect(link.destination)
    return render(request, "accounts/sign_in_link.html", {"is_demo": is_demo()}, status=404)
