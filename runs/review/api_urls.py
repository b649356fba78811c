from django.urls import path

from runs.review import api, queue_api

urlpatterns = [
    path("runs/<slug:run_id>/comments", api.Comments.as_view()),
    path("runs/<slug:run_id>/comments/<int:comment_id>", api.OneComment.as_view()),
    path("runs/<slug:run_id>/labels", api.Labellings.as_view()),
    path("runs/<slug:run_id>/labels/<int:labelling_id>", api.OneLabelling.as_view()),
    path("projects/<slug:slug>/label-sets", api.LabelSets.as_view()),
    path("projects/<slug:slug>/label-sets/mast", api.MastSet.as_view()),
    path("projects/<slug:slug>/label-sets/<int:set_id>", api.OneLabelSet.as_view()),
    path("projects/<slug:slug>/labels/<int:label_id>", api.OneLabel.as_view()),
    path("projects/<slug:slug>/labels.csv", api.LabelsFile.as_view()),
    path("projects/<slug:slug>/queues", queue_api.Queues.as_view()),
    path("queues/<int:queue_id>", queue_api.OneQueue.as_view()),
    path("queues/<int:queue_id>/finish", queue_api.Finish.as_view()),
    path("queues/<int:queue_id>/close", queue_api.Close.as_view()),
    path("queues/<int:queue_id>/items/<int:position>", queue_api.QueueItem.as_view()),
    path("queues/<int:queue_id>/items/<int:position>/settle", queue_api.Settle.as_view()),
]
