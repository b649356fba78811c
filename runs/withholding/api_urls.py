from django.urls import path

from runs.withholding.api import Occurrences, Withhold

urlpatterns = [
    path("runs/<slug:run_id>/posts/<slug:post_id>/withhold", Withhold.as_view()),
    path("runs/<slug:run_id>/posts/<slug:post_id>/occurrences", Occurrences.as_view()),
    path("runs/<slug:run_id>/entries/<int:seq>/withhold", Withhold.as_view()),
    path("runs/<slug:run_id>/entries/<int:seq>/occurrences", Occurrences.as_view()),
    path("experiments/<slug:experiment_id>/withhold", Withhold.as_view()),
    path("experiments/<slug:experiment_id>/occurrences", Occurrences.as_view()),
]
