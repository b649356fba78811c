from django.urls import path

from swarmboard.accounts.api import account, projects

urlpatterns = [
    path("account", account.Account.as_view()),
    path("account/password", account.Password.as_view()),
    path("account/tokens", account.Tokens.as_view()),
    path("account/tokens/<int:token_id>", account.OneToken.as_view()),
    path("invitations/accept", projects.Acceptance.as_view()),
    path("projects", projects.Projects.as_view()),
    path("projects/<slug:slug>", projects.OneProject.as_view()),
    path("projects/<slug:slug>/people", projects.People.as_view()),
    path("projects/<slug:slug>/people/<str:username>", projects.Person.as_view()),
    path("projects/<slug:slug>/invitations", projects.Invitations.as_view()),
    path("projects/<slug:slug>/invitations/<int:invitation_id>", projects.OneInvitation.as_view()),
]
