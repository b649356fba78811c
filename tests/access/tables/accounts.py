from runs.sharing.links import create_share_link
from swarmboard.accounts.invitations import invite
from swarmboard.accounts.user_tokens import create_token
from swarmboard.accounts.users import sign_in_path
from tests.access.routes import ADMIN, OPERATOR, PUBLIC, RUNNER, SIGNED_IN, VIEWER, api, page
from tests.access.world import OLD_PASSWORD

PROJECT = {"name": "Lab", "slug": "lab"}
ROLE = {"role": "viewer"}
PASSWORD = "correct horse battery"
OWNER = frozenset({"viewer"})


def sign_in_link(world):
    return {"secret": sign_in_path(world.people["viewer"]).split("/")[-2]}


def invitation(world):
    made, url = invite(world.project, "viewer", by=world.admin)
    return {"id": made.pk, "secret": url.split("/")[-2], "url": url}


def token(world):
    return {"id": create_token(world.people["viewer"], "laptop", by=None)[0].pk}


def share_link(world):
    return {"id": create_share_link(world.run, by=world.admin)[0].pk}


ROUTES = [
    page("GET /sign-in/", PUBLIC),
    page("POST /sign-in/", PUBLIC),
    page("GET /sign-in/{secret}/", PUBLIC, make=sign_in_link),
    page("POST /sign-in/{secret}/", PUBLIC, make=sign_in_link),
    page("POST /logout/", PUBLIC),
    page("GET /account/", SIGNED_IN),
    page(
        "POST /account/",
        SIGNED_IN,
        body={"old_password": OLD_PASSWORD, "new_password1": PASSWORD, "new_password2": PASSWORD},
    ),
    page("POST /account/sign-in-links/cancel/", SIGNED_IN),
    page("GET /account/tokens/", SIGNED_IN),
    page("POST /account/tokens/", SIGNED_IN, body={"name": "laptop"}),
    page("POST /account/tokens/{id}/revoke/", OWNER, make=token),
    page("GET /invitations/{secret}/", PUBLIC, make=invitation),
    page("POST /invitations/{secret}/", PUBLIC, make=invitation),
    page("GET /projects/", SIGNED_IN),
    page("POST /projects/", OPERATOR, body=PROJECT),
    page("GET /projects/{project}/", VIEWER),
    page("POST /projects/{project}/", ADMIN, body=ROLE),
    page("POST /projects/{project}/rename/", ADMIN, body={"name": "Lab"}),
    page("POST /projects/{project}/archive/", ADMIN),
    page("POST /projects/{project}/restore/", ADMIN),
    page("GET /models/", OPERATOR),
    page("POST /models/", OPERATOR),
    api("PATCH /projects/{project}", ADMIN, body={"name": "Lab"}),
    page("POST /projects/{project}/people/runner/role/", ADMIN, body={"role": "admin"}),
    page("POST /projects/{project}/people/viewer/remove/", ADMIN | OWNER),
    page("POST /projects/{project}/invitations/{id}/revoke/", ADMIN, make=invitation),
    page("GET /runs/{run}/share/", RUNNER),
    page("POST /runs/{run}/share/", RUNNER, body={"days": 1}),
    page("POST /runs/{run}/share/{id}/revoke/", RUNNER, make=share_link),
    api("GET /account", SIGNED_IN),
    api("PUT /account/password", SIGNED_IN, body={"old_password": OLD_PASSWORD, "new_password": PASSWORD}),
    api("GET /account/tokens", SIGNED_IN),
    api("POST /account/tokens", SIGNED_IN, body={"name": "laptop"}),
    api("DELETE /account/tokens/{id}", OWNER, make=token),
    api("POST /invitations/accept", SIGNED_IN, body=lambda world: {"url": invitation(world)["url"]}),
    api("GET /projects", SIGNED_IN),
    api("POST /projects", OPERATOR, body=PROJECT),
    api("GET /projects/{project}/people", VIEWER),
    api("PUT /projects/{project}/people/runner", ADMIN, body={"role": "admin"}),
    api("DELETE /projects/{project}/people/viewer", ADMIN | OWNER),
    api("GET /projects/{project}/invitations", ADMIN),
    api("POST /projects/{project}/invitations", ADMIN, body=ROLE),
    api("DELETE /projects/{project}/invitations/{id}", ADMIN, make=invitation),
    api("GET /runs/{run}/share-links", RUNNER),
    api("POST /runs/{run}/share-links", RUNNER),
    api("DELETE /runs/{run}/share-links/{id}", RUNNER, make=share_link),
]
