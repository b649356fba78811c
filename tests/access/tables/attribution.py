from tests.access.routes import RUNNER, VIEWER, api, page
from tests.access.tables.experiments import started

ROUTES = [
    page("GET /runs/{done}/why/", VIEWER),
    page("POST /runs/{done}/why/", RUNNER),
    page("GET /experiments/{experiment}/attribute/", VIEWER, make=started),
    page("POST /experiments/{experiment}/attribute/", RUNNER, make=started),
    api("GET /runs/{done}/attributions", VIEWER),
    api("POST /runs/{done}/attributions", RUNNER),
    api("GET /experiments/{experiment}/attributions", VIEWER, make=started),
    api("POST /experiments/{experiment}/attributions", RUNNER, make=started),
]
