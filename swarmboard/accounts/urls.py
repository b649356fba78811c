from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from swarmboard.accounts.views import account, invitation, projects, sign_in

urlpatterns = [
    path("sign-in/", sign_in.SignIn.as_view(), name="sign-in"),
    path("sign-in/<slug:secret>/", sign_in.sign_in_by_link, name="sign-in-link"),
    path("logout/", login_not_required(LogoutView.as_view()), name="logout"),
    path("account/", account.account, name="account"),
    path("account/sign-in-links/cancel/", account.cancel_links, name="cancel-sign-in-links"),
    path("account/tokens/", account.tokens, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("invitations/<slug:secret>/", invitation.invitation, name="invitation"),
    path("projects/", projects.projects, name="projects"),
    path("projects/<slug:slug>/", projects.project, name="project"),
    path("projects/<slug:slug>/rename/", projects.rename, name="rename-project"),
    path("projects/<slug:slug>/archive/", projects.set_archived, {"archived": True}, name="archive-project"),
    path("projects/<slug:slug>/restore/", projects.set_archived, {"archived": False}, name="restore-project"),
    path("projects/<slug:slug>/people/<username>/role/", projects.change_role, name="change-role"),
    path("projects/<slug:slug>/people/<username>/remove/", projects.remove_person, name="remove-person"),
    path(
        "projects/<slug:slug>/invitations/<int:invitation_id>/revoke/",
        projects.revoke_invitation,
        name="revoke-invitation",
    ),
]
