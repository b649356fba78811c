from django.urls import include, path

from runs.review.views import label_sets, notes, queues
from runs.review.views.tab import ReviewTab

_in_a_run = [
    path("review/", ReviewTab.as_view(), name="run-review"),
    path("comments/", notes.add_comment, name="add-comment"),
    path("comments/<int:comment_id>/reply/", notes.add_comment, name="reply-to-comment"),
    path("comments/<int:comment_id>/edit/", notes.edit_comment, name="edit-comment"),
    path("comments/<int:comment_id>/resolve/", notes.resolve_thread, name="resolve-thread"),
    path("comments/<int:comment_id>/delete/", notes.delete_comment, name="delete-comment"),
    path("labels/", notes.put_label, name="put-label"),
    path("labels/<int:labelling_id>/delete/", notes.take_label_off, name="take-label-off"),
]
_in_a_project = [
    path("labels/", label_sets.label_sets, name="label-sets"),
    path("labels/mast/", label_sets.add_mast, name="add-mast"),
    path("labels/<int:label_id>/delete/", label_sets.delete_label, name="delete-label"),
    path("label-sets/<int:set_id>/delete/", label_sets.delete_set, name="delete-label-set"),
    path("labels.csv", label_sets.labels_file, name="labels-csv"),
    path("queues/new/", queues.new_queue, name="new-queue"),
]
_in_a_queue = [
    path("", queues.queue_page, name="queue"),
    path("finish/", queues.finish, name="finish-queue"),
    path("close/", queues.close, name="close-queue"),
    path("items/<int:position>/", queues.item_page, name="queue-item"),
    path("items/<int:position>/settle/", queues.settle, name="settle-item"),
]
urlpatterns = [
    path("queues/", queues.queue_list, name="queues"),
    path("queues/<int:queue_id>/", include(_in_a_queue)),
    path("runs/<slug:run_id>/", include(_in_a_run)),
    path("projects/<slug:slug>/", include(_in_a_project)),
]
