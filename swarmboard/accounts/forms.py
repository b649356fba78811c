from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest

from boards.models import Role
from runs.audit.trail import add_to_trail
from swarmboard.accounts.users import cancel_sign_in_links, check_username

PASSWORD_HELP = "At least 8 characters, not all digits, and neither a common password nor like your username."
ROLE_POWERS = {
    Role.VIEWER: "reads runs and experiments",
    Role.REVIEWER: "also comments and labels",
    Role.RUNNER: "also starts, closes, imports and shares runs",
    Role.ADMIN: "also manages people and withholds text",
}


class ProjectNameForm(forms.Form):
    name = forms.CharField(max_length=100)


class ProjectForm(ProjectNameForm):
    slug = forms.SlugField(max_length=50, label="Short name", help_text="For addresses and --project.")


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.VIEWER)


class InvitationForm(RoleForm):
    label = forms.CharField(max_length=100, required=False, label="Who it is for (optional)")


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, help_text="Where you will use it, so you know which to revoke.")


class SignUpForm(UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].validators.append(check_username)
        self.fields["username"].help_text = "Letters, digits and @ . + - _"
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""


class PasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    old_password = forms.CharField(
        label="Current password",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}),
    )
    field_order = ["old_password"]

    def __init__(self, request: HttpRequest, user: User, data: Any, *, by_link: bool = False) -> None:
        """Someone who has just come in `by_link` may have forgotten the old one."""
        super().__init__(user, data)
        self.request = request
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""
        if by_link or not user.has_usable_password():
            del self.fields["old_password"]

    def clean_old_password(self) -> str:
        # Through `authenticate`, so that guesses here are throttled like those at sign-in.
        password: str = self.cleaned_data["old_password"]
        if authenticate(self.request, username=self.user.username, password=password) is None:
            locked = getattr(self.request, "axes_locked_out", False)
            raise forms.ValidationError(
                "Too many tries. Try again later." if locked else "That is not your current password."
            )
        return password

    @transaction.atomic
    def save(self, commit: bool = True) -> Any:
        add_to_trail("password_set", self.user)
        cancel_sign_in_links(self.user.sign_in_links.all(), by=self.user)
        return super().save(commit)
