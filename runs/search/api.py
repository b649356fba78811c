from dataclasses import asdict
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from runs.kit.api.base import ApiView
from runs.search.finding import Hit, Results
from runs.search.forms import SearchForm
from runs.system.address import public_url

_PARAMETERS = [
    OpenApiParameter(
        name,
        int if isinstance(field, forms.IntegerField) else str,
        description=str(field.help_text),
        enum=[value for value, _ in getattr(field, "choices", ()) if value] or None,
    )
    for name, field in SearchForm.base_fields.items()
]


class ExcerptPieceSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()
    match = serializers.BooleanField()


class SearchHitSerializer(serializers.Serializer[Any]):
    run = serializers.CharField()
    run_name = serializers.CharField()
    url = serializers.URLField()
    post = serializers.DictField()
    excerpt = ExcerptPieceSerializer(many=True)


class SearchResultsSerializer(serializers.Serializer[Any]):
    results = SearchHitSerializer(many=True)
    next = serializers.URLField(allow_null=True)


class SearchView(ApiView):
    @extend_schema(summary="Search the posts", parameters=_PARAMETERS, responses=SearchResultsSerializer)
    def get(self, request: Request) -> Response:
        """Newest first. Follow `next` until it is null: a page may be short and still have one."""
        form = SearchForm(request.query_params)
        if not form.is_valid():
            raise ValidationError(form.errors.as_data())
        found = form.results(self.user) or Results([], None)
        later = found.before and replace_query_param(request.build_absolute_uri(), "before", found.before)
        site = public_url()
        return Response({"results": [_hit_json(hit, site) for hit in found.hits], "next": later})


def _hit_json(hit: Hit, site: str) -> dict[str, Any]:
    return {
        "run": hit.run.id,
        "run_name": hit.run.name,
        "url": site + hit.path,
        "post": hit.post.as_json(),
        "excerpt": [*map(asdict, hit.pieces)],
    }
