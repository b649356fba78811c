from django.urls import path

from runs.scans import api

urlpatterns = [
    path("scans", api.Scans.as_view()),
    path("scans/<slug:scan_id>", api.OneScan.as_view()),
    path("scans/<slug:scan_id>/results", api.Results.as_view()),
    path("scans/<slug:scan_id>/results.csv", api.ResultsFile.as_view()),
    path("scans/<slug:scan_id>/stop", api.Stop.as_view()),
    path("scans/<slug:scan_id>/resume", api.Resume.as_view()),
]
