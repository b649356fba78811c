from django.urls import path

from runs.scans import views

urlpatterns = [
    path("scans/", views.scan_list, name="scans"),
    path("projects/<slug:slug>/scans/new/", views.new_scan, name="new-scan"),
    path("scans/<slug:scan_id>/", views.scan_page, name="scan"),
    path("scans/<slug:scan_id>/results.csv", views.results_file, name="scan-csv"),
    path("scans/<slug:scan_id>/stop/", views.stop, name="stop-scan"),
    path("scans/<slug:scan_id>/resume/", views.resume, name="resume-scan"),
]
