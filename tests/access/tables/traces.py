from runs.traces.tokens import create_token
from tests.access.routes import ADMIN, RUNNER, VIEWER, Route, api, page


def admins_token(world):
    return {"token": create_token(world.project, "laptop", by=world.admin)[0].pk}


ROUTES = [
    # The stranger's spans go to the project that it runs.
    Route("POST", "/v1/traces", RUNNER | {"stranger"}, is_api=True, body={"resourceSpans": []}),
    page("GET /projects/{project}/watch/", VIEWER),
    page("POST /projects/{project}/watch/", RUNNER, body={"name": "laptop"}),
    page("POST /projects/{project}/watch/{token}/revoke/", ADMIN, make=admins_token),
    api("GET /projects/{project}/ingest-tokens", RUNNER),
    api("POST /projects/{project}/ingest-tokens", RUNNER, body={"name": "laptop"}),
    api("DELETE /projects/{project}/ingest-tokens/{token}", ADMIN, make=admins_token),
]
