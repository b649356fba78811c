from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.kit.api.base import ApiView, NewestFirst, NoFields
from runs.models import Run
from runs.review import comments, labels, mast
from runs.review.labels_csv import labels_csv
from runs.review.models import Comment, Labelling, LabelSet
from runs.review.population import FILTERS
from runs.review.serializers import (
    CommentChangeSerializer,
    CommentSerializer,
    LabellingSerializer,
    LabelSetSerializer,
    NewCommentSerializer,
    NewLabellingSerializer,
)

_POST = OpenApiParameter("post", description="Only those on this post.")
_GONE = {204: None}


class OldestFirst(NewestFirst):
    ordering = "id"


class NotesView(ApiView):
    pagination_class = OldestFirst

    def listed(self, run: Run, notes: QuerySet[Comment] | QuerySet[Labelling]) -> Response:
        if post := self.request.query_params.get("post"):
            notes = notes.filter(post=comments.place_in(run, post))
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(notes), many=True).data)


class Comments(NotesView):
    serializer_class = CommentSerializer

    @extend_schema(
        summary="List a run's comments", parameters=[_POST], responses=CommentSerializer(many=True)
    )
    def get(self, request: Request, run_id: str) -> Response:
        run = self.run()
        return self.listed(run, comments.comments_in(run))

    @extend_schema(summary="Comment", request=NewCommentSerializer, responses={201: CommentSerializer})
    def post(self, request: Request, run_id: str) -> Response:
        run = self.run(Role.REVIEWER)
        comment = comments.add_comment(run, **self.valid(NewCommentSerializer), by=self.user)
        return Response(CommentSerializer(comment).data, 201)


class OneComment(ApiView):
    @extend_schema(summary="Edit or resolve", request=CommentChangeSerializer, responses=CommentSerializer)
    def patch(self, request: Request, run_id: str, comment_id: int) -> Response:
        comment = comments.comment_in(self.run(Role.REVIEWER), comment_id)
        change = self.valid(CommentChangeSerializer)
        with transaction.atomic():
            if "text" in change:
                comments.edit_comment(comment, change["text"], by=self.user)
            if "resolved" in change:
                comments.resolve_thread(comment, change["resolved"])
        return Response(CommentSerializer(comment).data)

    @extend_schema(summary="Delete a comment", responses=_GONE)
    def delete(self, request: Request, run_id: str, comment_id: int) -> Response:
        comments.delete_comment(comments.comment_in(self.run(Role.REVIEWER), comment_id), by=self.user)
        return Response(status=204)


class Labellings(NotesView):
    serializer_class = LabellingSerializer

    @extend_schema(
        summary="List a run's labels", parameters=[_POST], responses=LabellingSerializer(many=True)
    )
    def get(self, request: Request, run_id: str) -> Response:
        run = self.run()
        return self.listed(run, labels.labellings_in(run, self.user))

    @extend_schema(
        summary="Put a label on", request=NewLabellingSerializer, responses={201: LabellingSerializer}
    )
    def post(self, request: Request, run_id: str) -> Response:
        run, wanted = self.run(Role.REVIEWER), self.valid(NewLabellingSerializer)
        stored = labels.put_label(run, wanted.pop("label"), by=self.user, **wanted)
        labelling = labels.labellings_in(run, self.user).get(pk=stored.pk)
        return Response(LabellingSerializer(labelling).data, 201)


class OneLabelling(ApiView):
    @extend_schema(summary="Take a label off", responses=_GONE)
    def delete(self, request: Request, run_id: str, labelling_id: int) -> Response:
        labelling = get_object_or_404(
            labels.labellings_in(self.run(Role.REVIEWER), self.user), pk=labelling_id
        )
        labels.take_label_off(labelling, by=self.user)
        return Response(status=204)


class LabelsFile(ApiView):
    @extend_schema(
        summary="Every label of a project, or of the runs that match filters, as CSV",
        parameters=[OpenApiParameter(name) for name in FILTERS],
        responses={(200, "text/csv"): OpenApiTypes.STR},
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        return labels_csv(self.project(slug), request.query_params.dict())


class LabelSets(ApiView):
    pagination_class = None

    @extend_schema(summary="List a project's label sets", responses=LabelSetSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return Response(LabelSetSerializer(labels.sets_of(self.project(slug)), many=True).data)

    @extend_schema(
        summary="Make a label set, or add to one",
        request=LabelSetSerializer,
        responses={201: LabelSetSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        project, wanted = self.project(slug, Role.REVIEWER), self.valid(LabelSetSerializer)
        new = [labels.NewLabel(**label) for label in wanted["labels"]]
        return _made(labels.add_labels(project, wanted["name"], new, wanted.get("source", "")))


class MastSet(ApiView):
    @extend_schema(summary="Add the MAST failure modes", request=None, responses={201: LabelSetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return _made(mast.add_mast(self.project(slug, Role.REVIEWER), **self.valid(NoFields)))


class OneLabelSet(ApiView):
    @extend_schema(summary="Delete an unused label set", responses=_GONE)
    def delete(self, request: Request, slug: str, set_id: int) -> Response:
        labels.delete_unused(get_object_or_404(labels.sets_of(self.project(slug, Role.REVIEWER)), pk=set_id))
        return Response(status=204)


class OneLabel(ApiView):
    @extend_schema(summary="Delete an unused label", responses=_GONE)
    def delete(self, request: Request, slug: str, label_id: int) -> Response:
        labels.delete_unused(
            get_object_or_404(labels.labels_of(self.project(slug, Role.REVIEWER)), pk=label_id)
        )
        return Response(status=204)


def _made(label_set: LabelSet) -> Response:
    return Response(LabelSetSerializer(labels.sets_of(label_set.project).get(pk=label_set.pk)).data, 201)
