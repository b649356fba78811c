from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views import View
from django.views.decorators.http import require_GET, require_POST

from boards.models import Role
from runs.access import project_for, run_for, signed_in
from runs.importers import uploads
from runs.importers.forms import RescoreForm, UploadForm
from runs.importers.rescoring import NotRescorable, done_in_words, imported_with, rescore
from runs.kit.tab import RunTab
from runs.models import Run
from runs.record import extraction
from runs.record.origins import extractor_of, origin_of
from runs.record.scoring import first_extractor

FILES_A_PAGE = 100
TURNS_A_PAGE = 100


class ReceiveUpload(View):
    max_body_bytes = uploads.MAX_BODY_BYTES

    def post(self, request: HttpRequest) -> HttpResponse:
        form = UploadForm(request.POST, request.FILES)
        if not form.is_valid():
            return self.refused(" ".join(str(error) for errors in form.errors.values() for error in errors))
        given = form.cleaned_data
        project = project_for(request.user, given["project"], Role.RUNNER)
        try:
            return redirect(uploads.receive(given["files"], project, signed_in(request), given["format"]))
        except uploads.BadUpload as error:
            return self.refused(str(error))

    def refused(self, reason: str) -> HttpResponse:
        return render(self.request, "importers/refused.html", {"reason": reason}, status=400)


@require_GET
def upload_page(request: HttpRequest, upload_id: str) -> HttpResponse:
    upload = uploads.upload_for(request.user, upload_id)
    context: dict[str, Any] = {"upload": upload}
    if result := upload.result:
        files = result["files"]
        context |= {
            "page_obj": Paginator(files, FILES_A_PAGE).get_page(request.GET.get("page")),
            "new_runs": sum(file.get("added", len(file["runs"]) * file["new"]) for file in files),
            "known_files": sum(not file["new"] for file in files),
        }
    return render(request, "importers/upload.html", context)


class SourceTab(RunTab):
    tab = "source"
    template_name = "importers/source.html"

    def get_tab_context(self) -> dict[str, Any]:
        origin = origin_of(self.run)
        if origin is None:
            raise Http404("This run was not imported.")
        return {
            "file": origin.file,
            **(self.extraction(self.run) if self.run.declared.extracts_votes else {}),
        }

    def extraction(self, run: Run) -> dict[str, Any]:
        unparsed = [ballot for ballot in self.history if ballot.vote is None]
        only_unparsed = self.request.GET.get("only") == "unparsed"
        listed = Paginator(unparsed if only_unparsed else self.history, TURNS_A_PAGE)
        page = listed.get_page(self.request.GET.get("page"))
        return {
            "extractor": extractor_of(run),
            "first_extractor": first_extractor(run.spec_data),
            "trials": extraction.trials(run),
            "tried_on": extraction.TRIED_ON if run.board.post_count > extraction.TRIED_ON else None,
            "together": imported_with(run).count(),
            "turns": len(self.history),
            "unparsed": len(unparsed),
            "only_unparsed": only_unparsed,
            "page_obj": page,
            "readings": extraction.readings(run, list(page)),
        }


@require_POST
def rescore_run(request: HttpRequest, run_id: str) -> HttpResponse:
    run, form = run_for(request.user, run_id, Role.RUNNER), RescoreForm(request.POST)
    try:
        if not form.is_valid():
            raise NotRescorable("Choose one of the extractors.")
        count = len(rescore(run, by=signed_in(request), **form.cleaned_data))
    except NotRescorable as error:
        messages.error(request, str(error))
    else:
        messages.success(request, done_in_words(count, form.cleaned_data["extractor"]) + ".")
    return redirect("run-source" if run.imported else "run", run.id)


def source_tab(run: Run) -> dict[str, str]:
    return {"source": "source/"} if run.imported else {}
