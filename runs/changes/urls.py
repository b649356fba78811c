from django.urls import path

from runs.changes.views import ChangesTab

urlpatterns = [path("runs/<slug:run_id>/changes/", ChangesTab.as_view(), name="run-changes")]
