from typing import Any

from django.core.exceptions import SuspiciousOperation
from drf_spectacular.utils import extend_schema
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from boards.models import Role
from runs.importers import serializers, uploads
from runs.importers.forms import whole
from runs.importers.models import Upload
from runs.importers.rescoring import NotRescorable, rescore
from runs.kit.api.base import ApiView
from runs.kit.api.errors import ApiError
from runs.record import extraction
from runs.record.origins import extractor_of
from runs.record.results import vote_history
from runs.system.address import public_url


class Imports(ApiView):
    parser_classes = [MultiPartParser]
    max_body_bytes = uploads.MAX_BODY_BYTES

    @extend_schema(
        summary="Import files",
        request=serializers.NewImport,
        responses={201: serializers.Import, 202: serializers.Import},
    )
    def post(self, request: Request) -> Response:
        """Send a folder as a ZIP archive. A 202 means that it is still going on: get it by its id."""
        try:
            given = self.valid(serializers.NewImport)
        except SuspiciousOperation:
            raise ApiError(
                413, "too_large", "Send at most 100 files, or pack them into one ZIP archive."
            ) from None
        project = self.project(given["project"], Role.RUNNER)
        try:
            upload = uploads.receive(
                list(map(whole, given["file"])), project, self.user, given.get("format", "")
            )
        except uploads.BadUpload as error:
            raise ApiError(400, "invalid", str(error)) from None
        uploads.wait_for(upload, given["wait"])
        return Response(_upload_json(upload), 202 if upload.result is None else 201)


class OneImport(ApiView):
    @extend_schema(summary="Follow an import", parameters=[serializers.Wait], responses=serializers.Import)
    def get(self, request: Request, import_id: str) -> Response:
        upload = uploads.upload_for(self.user, import_id)
        uploads.wait_for(upload, self.valid(serializers.Wait, request.query_params)["wait"])
        return Response(_upload_json(upload))


class Extraction(ApiView):
    @extend_schema(
        summary="See how an imported run's votes were read",
        parameters=[serializers.TurnsWanted],
        responses=serializers.Extraction,
    )
    def get(self, request: Request, run_id: str) -> Response:
        run, wanted = self.run(), self.valid(serializers.TurnsWanted, request.query_params)
        if not run.declared.extracts_votes:
            raise ApiError(409, "not_extracted", "This run's votes were cast on a board, not extracted.")
        later = [ballot for ballot in vote_history(run) if ballot.number > wanted["cursor"]]
        page = later[: wanted["limit"]]
        turns = [
            each.ballot.as_json() | {"matched": each.matched or None}
            for each in extraction.readings(run, page)
        ]
        return Response(
            {
                "extractor": extractor_of(run),
                "extractors": list(map(_trial_json, extraction.trials(run))),
                "turns": turns,
                "cursor": page[-1].number if page else wanted["cursor"],
                "waiting": len(later) - len(page),
            }
        )


class Rescore(ApiView):
    @extend_schema(
        summary="Score an imported run with another extractor",
        request=serializers.Rescoring,
        responses=serializers.Rescored,
    )
    def post(self, request: Request, run_id: str) -> Response:
        run, given = self.run(Role.RUNNER), self.valid(serializers.Rescoring)
        try:
            runs = rescore(run, by=self.user, **given)
        except NotRescorable as error:
            raise ApiError(409, "not_extracted", str(error)) from None
        return Response({"extractor": given["extractor"], "runs": [each.id for each in runs]})


def _upload_json(upload: Upload) -> dict[str, Any]:
    shown = {"id": upload.id, "url": public_url() + upload.get_absolute_url()}
    if upload.result is not None:
        return {**shown, "status": "finished", **upload.result}
    return {**shown, "status": "running" if upload.progress else "queued", "progress": upload.progress}


def _trial_json(trial: extraction.Trial) -> dict[str, Any]:
    found = {"parsed": trial.parsed, "turns": trial.turns, "answer": trial.answer}
    return {"name": trial.extractor.name, "rule": trial.extractor.rule, **found}
