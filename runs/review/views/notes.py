"""What the forms for comments and labels post to. Each leads back to the page that it came from."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from boards.models import Role
from boards.posts import post_number
from runs.access import run_for, signed_in
from runs.kit.notes import WHOLE_RUN
from runs.models import Run
from runs.review import comments, labels
from runs.review.models import page_of


def reviewing(action: Callable[..., str]) -> Callable[..., HttpResponse]:
    """`action` gets the run, and returns where to go next."""

    @require_POST
    @wraps(action)
    def view(request: HttpRequest, run_id: str, **ids: int) -> HttpResponse:
        run = run_for(request.user, run_id, Role.REVIEWER)
        try:
            return redirect(action(request, run, **ids))
        except ValidationError as error:
            # The draft is shown again, so that nothing typed is lost.
            draft = request.POST.get("text", request.POST.get("note", "")).strip()
            messages.error(request, " ".join([*error.messages, *(["You wrote:", draft] if draft else [])]))
            return redirect(page_of(run.id, post_number(request.POST.get("post", "")) or WHOLE_RUN))

    return view


@reviewing
def add_comment(request: HttpRequest, run: Run, comment_id: int | None = None) -> str:
    text, post = request.POST.get("text", ""), request.POST.get("post")
    added = comments.add_comment(run, text, by=signed_in(request), post=post, reply_to=comment_id)
    return added.get_absolute_url()


@reviewing
def edit_comment(request: HttpRequest, run: Run, comment_id: int) -> str:
    comment = comments.comment_in(run, comment_id)
    comments.edit_comment(comment, request.POST.get("text", ""), by=signed_in(request))
    return comment.get_absolute_url()


@reviewing
def resolve_thread(request: HttpRequest, run: Run, comment_id: int) -> str:
    comment = comments.comment_in(run, comment_id)
    comments.resolve_thread(comment, "reopen" not in request.POST)
    return f"{comment.page}#discussion"


@reviewing
def delete_comment(request: HttpRequest, run: Run, comment_id: int) -> str:
    comment = comments.comment_in(run, comment_id)
    comments.delete_comment(comment, by=signed_in(request))
    return f"{comment.page}#discussion"


@reviewing
def put_label(request: HttpRequest, run: Run) -> str:
    name, post = request.POST.get("label", ""), request.POST.get("post")
    value, note = request.POST.get("value") != "no", request.POST.get("note") or None
    return labels.put_label(run, name, by=signed_in(request), post=post, value=value, note=note).page


@reviewing
def take_label_off(request: HttpRequest, run: Run, labelling_id: int) -> str:
    labelling = get_object_or_404(labels.labellings_in(run, request.user), pk=labelling_id)
    labels.take_label_off(labelling, by=signed_in(request))
    return labelling.page
