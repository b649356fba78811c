from django.urls import path

from runs.withholding.views import WithholdPage

urlpatterns = [
    path("runs/<slug:run_id>/posts/<slug:post_id>/withhold/", WithholdPage.as_view(), name="withhold-post"),
    path("runs/<slug:run_id>/entries/<int:seq>/withhold/", WithholdPage.as_view(), name="withhold-entry"),
    path("experiments/<slug:experiment_id>/withhold/", WithholdPage.as_view(), name="withhold-design"),
]
