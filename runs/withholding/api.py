from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.experiments.access import experiment_for
from runs.kit.api.base import ApiView
from runs.search.api import ExcerptPieceSerializer
from runs.withholding.action import MAX_REASON_CHARS, Place, withhold
from runs.withholding.designs import DesignSubject
from runs.withholding.occurrences import MAX_LISTED, elsewhere
from runs.withholding.search_terms import MAX_WORDS_CHARS
from runs.withholding.subject import Subject, subject_in


class PlaceSerializer(serializers.Serializer[Any]):
    """An entry of a run, or else the design of an experiment."""

    run = serializers.CharField(max_length=32, required=False, allow_null=True)
    seq = serializers.IntegerField(min_value=1, required=False, allow_null=True)
    experiment = serializers.CharField(max_length=32, required=False, allow_null=True)

    def validate(self, place: dict[str, Any]) -> dict[str, Any]:
        if not (place.get("experiment") or (place.get("run") and place.get("seq"))):
            raise serializers.ValidationError("Give a run and a seq, or an experiment.")
        return place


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

    def get_fields(self) -> dict[str, Any]:
        # A serializer has an attribute of that name itself.
        help_text = "The parts to withhold, by their paths. By default: the entry's free texts."
        paths = serializers.ListField(child=serializers.CharField(), default=None, help_text=help_text)
        return {**super().get_fields(), "fields": paths}


class OccurrenceSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(source="run.id", allow_null=True)
    experiment = serializers.CharField(source="experiment.id", allow_null=True)
    seq = serializers.IntegerField(allow_null=True)
    what = serializers.CharField()
    author = serializers.CharField()
    excerpt = ExcerptPieceSerializer(source="pieces", many=True)
    sure = serializers.BooleanField(help_text="It holds a key, the whole text or the given words.")
    obstacle = serializers.CharField(help_text="Why you cannot withhold it. Empty if you can.")
    paths = serializers.ListField(source="fields", child=serializers.CharField())


class ElsewhereSerializer(serializers.Serializer[Any]):
    elsewhere = OccurrenceSerializer(source="listed", many=True)
    more = serializers.BooleanField()
    not_searched = serializers.ListField(child=serializers.CharField())


class WithheldSerializer(ElsewhereSerializer):
    withheld = PlaceSerializer(many=True)


class _OfSubject(ApiView):
    def subject(self, run_id: str = "", experiment_id: str = "", **place: Any) -> Subject | DesignSubject:
        if experiment_id:
            return DesignSubject(experiment_for(self.user, experiment_id, Role.ADMIN))
        return subject_in(self.run(Role.ADMIN), **place)


class Occurrences(_OfSubject):
    @extend_schema(summary="Find a text's copies", request=WordsSerializer, responses=ElsewhereSerializer)
    def post(self, request: Request, **place: Any) -> Response:
        """Changes nothing. It is a POST so that the words stay out of URLs and logs."""
        found = elsewhere(self.subject(**place), self.user, **self.valid(WordsSerializer))
        return Response(ElsewhereSerializer(found).data)


class Withhold(_OfSubject):
    @extend_schema(summary="Withhold a text", request=WithholdSerializer, responses=WithheldSerializer)
    def post(self, request: Request, **place: Any) -> Response:
        """For good, with the copies that Swarmboard made of it. The answer lists the copies that remain."""
        subject, wanted = self.subject(**place), self.valid(WithholdSerializer)
        also = [Place(**each) for each in wanted.pop("also")]
        done = withhold(subject, **wanted, by=self.user, also=also)
        withheld = [{"run": run, "seq": seq} for run, seqs in done.entries.items() for seq in seqs]
        designs = [{"experiment": experiment} for experiment in done.designs]
        remaining = elsewhere(self.subject(**place), self.user, wanted["words"], before=False)
        return Response({"withheld": withheld + designs, **ElsewhereSerializer(remaining).data})
