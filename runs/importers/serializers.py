from typing import Any

from rest_framework import serializers as s

from runs.importers.names import LABELS
from runs.importers.rescoring import CHOICES

LONGEST_WAIT = 30


class _Shape(s.Serializer[Any]):
    pass


def _ids(**options: Any) -> s.ListField:
    return s.ListField(child=s.CharField(), **options)


class Wait(_Shape):
    wait = s.IntegerField(
        min_value=0, max_value=LONGEST_WAIT, default=0, help_text="Seconds to wait for the end."
    )


class NewImport(_Shape):
    file = s.ListField(child=s.FileField(allow_empty_file=True), min_length=1)
    project = s.SlugField(default="default")
    format = s.ChoiceField(list(LABELS), required=False, help_text="By default, detected for each file.")
    wait = s.IntegerField(
        min_value=0, max_value=LONGEST_WAIT, default=LONGEST_WAIT, help_text="Seconds to wait for the end."
    )


class Skipped(_Shape):
    path = s.CharField()
    reason = s.CharField()


class ImportedFile(_Shape):
    path = s.CharField()
    format = s.ChoiceField(list(LABELS))
    new = s.BooleanField(help_text="False if the project already had it.")
    added = s.IntegerField(required=False, help_text="How many of its runs are new to the project.")
    experiment = s.CharField(allow_null=True)
    runs = _ids()
    posts = s.IntegerField()
    notes = s.ListField(child=s.CharField())


class Import(_Shape):
    id = s.CharField()
    url = s.CharField()
    status = s.CharField(help_text="`queued`, `running` or `finished`.")
    progress = s.DictField(required=False, help_text="Until it has finished.")
    experiments = _ids(required=False)
    runs = _ids(required=False)
    skipped = Skipped(many=True, required=False)
    files = ImportedFile(many=True, required=False)


class TurnsWanted(_Shape):
    cursor = s.IntegerField(min_value=0, max_value=2**31, default=0)
    limit = s.IntegerField(min_value=0, max_value=10_000, default=1000)


class ExtractedTurn(_Shape):
    member = s.CharField()
    post = s.CharField()
    round = s.IntegerField(allow_null=True)
    vote = s.CharField(allow_null=True, help_text="Null if it is unparsed.")
    matched = s.CharField(allow_null=True, help_text="The words that the vote was read from.")


class ExtractorTrial(_Shape):
    name = s.CharField()
    rule = s.CharField()
    parsed = s.IntegerField(help_text="In the run's first 500 posts.")
    turns = s.IntegerField()
    answer = s.CharField(allow_null=True)


class Extraction(_Shape):
    extractor = s.CharField(allow_null=True)
    extractors = ExtractorTrial(many=True)
    turns = ExtractedTurn(many=True)
    cursor = s.IntegerField()
    waiting = s.IntegerField()


class Rescoring(_Shape):
    extractor = s.ChoiceField(CHOICES, help_text="`original` puts back the votes of the import.")
    whole_file = s.BooleanField(default=True, help_text="Also the runs that were imported with it.")


class Rescored(_Shape):
    extractor = s.CharField()
    runs = _ids()
