"""One project with a caller of every kind, and marked texts that show where a leak came from."""

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from boards.models import Membership, Project, Token
from boards.tokens import digest, issue_member_token, issue_user_token
from boards.writer import write
from runs.access import share_cookie
from runs.sharing.links import create_share_link
from tests.support.runs import external, finished_run, new_run, script

RUN_NAME, POST, MAIL, GOLD, PERSONA, RAW_REPLY = (
    f"canary{word}" for word in ("name", "post", "mail", "gold", "persona", "reasoning")
)
EVERYTHING = (RUN_NAME, POST, MAIL, GOLD, PERSONA, RAW_REPLY)
HIDDEN_FROM = {
    **dict.fromkeys(("viewer", "reviewer", "runner", "admin", "operator"), ()),
    "seat": (MAIL, GOLD, PERSONA, RAW_REPLY),
    "share": (GOLD, PERSONA, RAW_REPLY),
    **dict.fromkeys(("anonymous", "stranger", "other seat", "revoked seat", "revoked token"), EVERYTHING),
    **dict.fromkeys(("deactivated", "other share", "revoked share"), EVERYTHING),
}
CALLERS = tuple(HIDDEN_FROM)
OLD_PASSWORD = "an earlier passphrase"


class World:
    """`run` is live and open, with ann, bob and cy; `done` is a swarm of ann and bob. Both have a p1."""

    def __init__(self, project):
        self.project = project
        # One for all callers, as each new client loads the middleware again.
        self._client = Client()
        self.elsewhere = Project.objects.create(slug="elsewhere", name="Elsewhere")
        self.people = {role: self._person(role, role) for role in ("viewer", "reviewer", "runner", "admin")}
        self.people["stranger"] = self._person("stranger", "admin", self.elsewhere)
        self.people["deactivated"] = self._person("deactivated", "admin", is_active=False)
        self.people["operator"] = User.objects.create_superuser("operator", password=OLD_PASSWORD)
        self.admin = self.people["admin"]
        self._make_runs()

    def token(self, caller, run):
        """The bearer token that this caller holds, if any, when the route is about `run`."""
        if caller in self.people:
            return issue_user_token(self.people[caller])
        if caller == "revoked token":
            return revoked(issue_user_token(self.admin))
        if caller.endswith("seat"):
            secret = issue_member_token((self.other if caller == "other seat" else run).id, "ann")
            return revoked(secret) if caller == "revoked seat" else secret
        return None

    def browser(self, caller, run):
        """The client, with this caller's cookies and no others."""
        client = self._client
        client.cookies.clear()
        if caller in self.people:
            client.force_login(self.people[caller])
        elif caller.endswith("share"):
            link, secret = create_share_link(self.other if caller == "other share" else run, by=self.admin)
            if caller == "revoked share":
                link.run.share_links.filter(pk=link.pk).end()
            client.cookies[share_cookie(run.id)] = secret
        return client

    def _person(self, name, role, project=None, **fields):
        user = User.objects.create_user(name, password=OLD_PASSWORD, **fields)
        Membership.objects.create(project=project or self.project, user=user, role=role)
        return user

    def _make_runs(self):
        common = {"project": self.project, "by": self.admin, "name": RUN_NAME, "vote": {"gold": GOLD}}
        bob = {**external("bob"), "persona": PERSONA}
        self.run = new_run(external("ann"), bob, external("cy"), mode="open", **common)
        with write(self.run.id) as board:
            board.post("bob", {"kind": "tell", "text": POST})
            board.post("bob", {"kind": "tell", "text": MAIL, "to": "cy"})
        self.run.refresh_from_db()
        bob = {**script("bob", f"<think>{RAW_REPLY}</think>VOTE: Go\n{POST}"), "persona": PERSONA}
        self.done = finished_run(script("ann", f"VOTE: Go\n{POST}"), bob, **common)
        self.other = new_run(external("ann"), mode="open", project=self.project)


def revoked(secret):
    Token.objects.filter(digest=digest(secret)).update(revoked_at=timezone.now())
    return secret
