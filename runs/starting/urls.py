from django.urls import path

from runs.starting import model_trials, new_run_views, run_views, seat_views

urlpatterns = [
    path("models/", model_trials.models_page, name="models"),
    path("runs/new/", new_run_views.new_run, name="new-run"),
    path("runs/new/spec/", new_run_views.new_run_from_spec, name="new-run-from-spec"),
    path("runs/<slug:run_id>/copy/", new_run_views.new_run, name="copy-run"),
    path("runs/<slug:run_id>/close/", run_views.close, name="close-run"),
    path("runs/<slug:run_id>/intervene/", run_views.intervene, name="intervene"),
    path("runs/<slug:run_id>/seats/", seat_views.run_seats, name="run-seats"),
    path("runs/<slug:run_id>/seats/replace/", seat_views.replace_token, name="replace-seat-token"),
    path("runs/<slug:run_id>/seats/revoke/", seat_views.revoke_token, name="revoke-seat-token"),
]
