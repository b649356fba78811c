from django.urls import path

from runs.attribution import api

urlpatterns = [
    path("runs/<slug:run_id>/attributions", api.OfRun.as_view(), name="api-run-attributions"),
    path(
        "experiments/<slug:experiment_id>/attributions",
        api.OfExperiment.as_view(),
        name="api-experiment-attributions",
    ),
]
