from django.urls import path

from runs.traces import api

urlpatterns = [
    path("projects/<slug:slug>/ingest-tokens", api.IngestTokens.as_view(), name="api-ingest-tokens"),
    path(
        "projects/<slug:slug>/ingest-tokens/<int:token_id>",
        api.OneIngestToken.as_view(),
        name="api-ingest-token",
    ),
]
