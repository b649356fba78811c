"""The pages of labelling queues."""

from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from boards.models import Role
from runs.access import may, project_for, projects_for, signed_in
from runs.kit.colours import member_colour
from runs.review import queue_results, queues
from runs.review.forms import QueueForm
from runs.review.models import MAX_NOTE_CHARS, Queue

PER_PAGE = 50
_VALUES = {"yes": True, "no": False}


@require_safe
def queue_list(request: HttpRequest) -> HttpResponse:
    listed = queues.queues_for(request.user).defer("frame").order_by("-id")
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "page_obj": page,
        "queues": [(queue, queues.reviewers_of(queue)) for queue in page],
        "projects": projects_for(request.user, Role.REVIEWER),
    }
    return render(request, "review/queues.html", context)


def new_queue(request: HttpRequest, slug: str) -> HttpResponse:
    project, user = project_for(request.user, slug, Role.REVIEWER), signed_in(request)
    initial = {**request.GET.dict(), "labels": request.GET.getlist("labels"), "reviewers": [user.username]}
    form = QueueForm(request.POST or None, initial=initial, project=project, user=user)
    if form.is_valid():
        try:
            return redirect(queues.create_queue(project, **form.arguments()))
        except ValidationError as error:
            form.add_error(None, error.messages)
    return render(request, "review/new_queue.html", {"project": project, "form": form})


@require_safe
def queue_page(request: HttpRequest, queue_id: int) -> HttpResponse:
    queue = queues.queue_for(request.user, queue_id)
    reviewers, hidden = list(queues.reviewers_of(queue)), queue_results.why_hidden(queue, request.user)
    context = {
        "queue": queue,
        "reviewers": reviewers,
        "me": next((each for each in reviewers if each.user == request.user), None),
        "may_review": may(request.user, queue.project, Role.REVIEWER),
        "may_close": queues.may_close(queue, request.user),
        "hidden": hidden,
    }
    if not hidden:
        results = queue_results.results_of(queue)
        disagreements = [
            {**each, "sides": [each["answers"].get(reviewer.user.username) for reviewer in reviewers]}
            for each in results["disagreements"]
        ]
        context |= {
            "results": results,
            "page_obj": Paginator(disagreements, PER_PAGE).get_page(request.GET.get("page")),
            "unsettled": sum(not each["settled"] for each in disagreements),
        }
    return render(request, "review/queue.html", context)


@never_cache
def item_page(request: HttpRequest, queue_id: int, position: int) -> HttpResponse:
    """Shows the goal and the posts, and nothing that names the run, its arm or its outcome."""
    queue = queues.queue_for(request.user, queue_id, Role.REVIEWER)
    reviewer, asked = queues.reviewer_in(queue, request.user), list(queue.labels.all())
    try:
        item = queues.item_for(reviewer, position)
    except ValidationError as error:
        messages.error(request, error.message)
        return redirect(queue)
    values, note = queues.own_answers(reviewer, item)
    problem = ""
    if request.method == "POST":
        chosen = {label.name: request.POST.get(f"label-{label.pk}") for label in asked}
        values = {name: _VALUES[word] for name, word in chosen.items() if word in _VALUES}
        note = request.POST.get("note", "")
        try:
            queues.answer(queue, position, values, note, by=signed_in(request))
            return (
                redirect("queue-item", queue.pk, position + 1) if position < queue.size else redirect(queue)
            )
        except ValidationError as error:
            problem = error.messages[0]
    context = {
        "queue": queue,
        "position": position,
        "goal": item.run.goal,
        "judged": item.post,
        "posts": [
            (post, member_colour(post.author, item.run.members)) for post in queues.posts_of_item(item)
        ],
        "asked": [(label, values.get(label.name)) for label in asked],
        "note": note,
        "max_note_chars": MAX_NOTE_CHARS,
        "problem": problem,
        "is_over": bool(queue.closed_at or reviewer.finished_at),
    }
    return render(request, "review/item.html", context)


def acting(action: Callable[..., str | None]) -> Callable[..., HttpResponse]:
    """`action` gets the queue, and may return what to add to the address of its page."""

    @require_POST
    @wraps(action)
    def view(request: HttpRequest, queue_id: int, **more: int) -> HttpResponse:
        queue = queues.queue_for(request.user, queue_id, Role.REVIEWER)
        try:
            return redirect(queue.get_absolute_url() + (action(request, queue, **more) or ""))
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
            return redirect(queue)

    return view


@acting
def finish(request: HttpRequest, queue: Queue) -> None:
    queues.finish(queue, by=signed_in(request))


@acting
def close(request: HttpRequest, queue: Queue) -> None:
    queues.close(queue, by=signed_in(request))


@acting
def settle(request: HttpRequest, queue: Queue, position: int) -> str:
    if (value := _VALUES.get(request.POST.get("value", ""))) is None:
        raise ValidationError("Choose yes or no.")
    queue_results.settle(queue, position, request.POST.get("label", ""), value, by=signed_in(request))
    page = request.POST.get("page", "")
    return f"?page={page if page.isdecimal() else 1}#item-{position}"
