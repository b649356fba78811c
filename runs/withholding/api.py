from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.kit.api.base import ApiView
from runs.search.api import ExcerptPieceSerializer
from runs.withholding.action import MAX_REASON_CHARS, withhold
from runs.withholding.occurrences import MAX_LISTED, elsewhere
from runs.withholding.search_terms import MAX_WORDS_CHARS
from runs.withholding.subject import subject_in


class PlaceSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(max_length=32)
    seq = serializers.IntegerField(min_value=1)


class WordsSerializer(serializers.Serializer[Any]):
    words = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=MAX_WORDS_CHARS,
        help_text="What to look for, one phrase a line. By default: the text, its keys and its sentences.",
    )


class WithholdSerializer(WordsSerializer):
    reason = serializers.CharField(max_length=MAX_REASON_CHARS)
    also = serializers.ListField(child=PlaceSerializer(), default=list, max_length=MAX_LISTED)


class OccurrenceSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(source="run.id")
    seq = serializers.IntegerField(allow_null=True)
    what = serializers.CharField()
    author = serializers.CharField()
    excerpt = ExcerptPieceSerializer(source="pieces", many=True)
    sure = serializers.BooleanField(help_text="It holds a key, the whole text or the given words.")
    obstacle = serializers.CharField(help_text="Why you cannot withhold it. Empty if you can.")


class ElsewhereSerializer(serializers.Serializer[Any]):
    elsewhere = OccurrenceSerializer(source="listed", many=True)
    more = serializers.BooleanField()


class WithheldSerializer(ElsewhereSerializer):
    withheld = PlaceSerializer(many=True)


class Occurrences(ApiView):
    @extend_schema(summary="Find a text's copies", request=WordsSerializer, responses=ElsewhereSerializer)
    def post(self, request: Request, run_id: str, **place: Any) -> Response:
        """Changes nothing. It is a POST so that the words stay out of URLs and logs."""
        subject = subject_in(self.run(Role.ADMIN), **place)
        return Response(
            ElsewhereSerializer(elsewhere(subject, self.user, **self.valid(WordsSerializer))).data
        )


class Withhold(ApiView):
    @extend_schema(summary="Withhold a text", request=WithholdSerializer, responses=WithheldSerializer)
    def post(self, request: Request, run_id: str, **place: Any) -> Response:
        """For good, with the reply that it came from. The answer lists the copies that remain."""
        subject = subject_in(self.run(Role.ADMIN), **place)
        wanted = self.valid(WithholdSerializer)
        also = [(each["run"], each["seq"]) for each in wanted["also"]]
        done = withhold(subject, wanted["reason"], by=self.user, also=also, words=wanted["words"])
        withheld = [{"run": run, "seq": seq} for run, seqs in done.items() for seq in seqs]
        remaining = ElsewhereSerializer(elsewhere(subject, self.user, wanted["words"])).data
        return Response({"withheld": withheld, **remaining})
