from django.urls import path

from runs.traces import receiver, views

urlpatterns = [
    path("v1/traces", receiver.receive_traces, name="receive-traces"),
    path("projects/<slug:slug>/watch/", views.watch, name="watch-program"),
    path("projects/<slug:slug>/watch/<int:token_id>/revoke/", views.revoke, name="revoke-ingest-token"),
]
