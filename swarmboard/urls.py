from django.contrib import admin
from django.urls import include, path, re_path

from runs.kit.api.errors import no_such_route
from swarmboard.health import healthz

urlpatterns = [
    path("healthz", healthz, name="healthz"),
    path("admin/", admin.site.urls),
    path("api/v1/", include("runs.api.api_urls")),
    path("api/v1/", include("runs.attribution.api_urls")),
    path("api/v1/", include("runs.evidence.api_urls")),
    path("api/v1/", include("runs.experiments.api_urls")),
    path("api/v1/", include("runs.export.api_urls")),
    path("api/v1/", include("runs.goals.api_urls")),
    path("api/v1/", include("runs.importers.api_urls")),
    path("api/v1/", include("runs.replay.api_urls")),
    path("api/v1/", include("runs.review.api_urls")),
    path("api/v1/", include("runs.scans.api_urls")),
    path("api/v1/", include("runs.search.api_urls")),
    path("api/v1/", include("runs.sharing.api_urls")),
    path("api/v1/", include("runs.starting.api_urls")),
    path("api/v1/", include("runs.traces.api_urls")),
    path("api/v1/", include("runs.withholding.api_urls")),
    path("api/v1/", include("swarmboard.accounts.api_urls")),
    re_path("^api/", no_such_route),
    # Before the run's own pages, which would take "new" for an id.
    path("", include("runs.starting.urls")),
    path("", include("runs.pages.urls")),
    path("", include("runs.changes.urls")),
    path("", include("runs.attribution.urls")),
    path("", include("runs.evidence.urls")),
    path("", include("runs.experiments.urls")),
    path("", include("runs.export.urls")),
    path("", include("runs.importers.urls")),
    path("", include("runs.replay.urls")),
    path("", include("runs.review.urls")),
    path("", include("runs.scans.urls")),
    path("", include("runs.search.urls")),
    path("", include("runs.sharing.urls")),
    path("", include("runs.traces.urls")),
    path("", include("runs.withholding.urls")),
    path("", include("swarmboard.accounts.urls")),
]
