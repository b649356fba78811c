from django.urls import path

from runs.attribution.pages import WhyTab, attribute_experiment

urlpatterns = [
    path("runs/<slug:run_id>/why/", WhyTab.as_view(), name="run-why"),
    path("experiments/<slug:experiment_id>/attribute/", attribute_experiment, name="experiment-attribute"),
]
