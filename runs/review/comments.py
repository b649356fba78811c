"""Writes comments. The caller has checked that the person is a reviewer in the run's project."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils import timezone

from boards.models import Role
from boards.posts import post_number
from boards.text import quoted, storable
from boards.wakeups import touch
from runs.access import may
from runs.audit.trail import add_to_trail
from runs.kit.notes import WHOLE_RUN
from runs.models import Run
from runs.review.models import MAX_COMMENT_CHARS, Comment


def place_in(run: Run, post_id: str | None) -> int:
    """What a note's `post` holds for this post id, or for the run as a whole."""
    if not post_id:
        return WHOLE_RUN
    number = post_number(post_id)
    if number is None or number > run.board.post_count:
        raise ValidationError({"post": f"This run has no post {quoted(post_id)}."})
    return number


def comments_in(run: Run) -> QuerySet[Comment]:
    return Comment.objects.filter(run=run).select_related("author")


def comment_in(run: Run, comment_id: int) -> Comment:
    return get_object_or_404(comments_in(run), pk=comment_id)


@transaction.atomic
def add_comment(
    run: Run, text: str, *, by: User, post: str | None = None, reply_to: int | None = None
) -> Comment:
    """A reply joins the end of its thread, whichever comment it answers."""
    # First, as it locks the board's row: nobody can then delete the thread under this reply.
    touch(run.id)
    if reply_to is None:
        return Comment.objects.create(run=run, post=place_in(run, post), author=by, text=_checked(text))
    answered = comments_in(run).filter(pk=reply_to).first()
    if answered is None:
        raise ValidationError({"reply_to": "This run has no such comment. It may have been deleted."})
    thread = answered.thread_id or answered.pk
    return Comment.objects.create(
        run=run, post=answered.post, thread_id=thread, author=by, text=_checked(text)
    )


@transaction.atomic
def edit_comment(comment: Comment, text: str, *, by: User) -> None:
    if comment.author != by:
        raise PermissionDenied("Only its author can edit a comment.")
    touch(comment.run_id)
    comment.text, comment.edited_at = _checked(text), timezone.now()
    still_there = Comment.objects.filter(pk=comment.pk).exclude(text="")
    if not still_there.update(text=comment.text, edited_at=comment.edited_at):
        raise Http404("This comment was deleted.")


@transaction.atomic
def resolve_thread(comment: Comment, resolved: bool) -> None:
    if comment.thread_id:
        raise ValidationError({"resolved": "Resolve a thread by its first comment."})
    touch(comment.run_id)
    comment.resolved = resolved
    Comment.objects.filter(pk=comment.pk).update(resolved=resolved)


@transaction.atomic
def delete_comment(comment: Comment, *, by: User) -> None:
    """A comment that has replies leaves a gap at the head of its thread."""
    run = comment.run
    if comment.author != by:
        if not may(by, run.project, Role.ADMIN):
            raise PermissionDenied("Only its author or a project admin can delete a comment.")
        add_to_trail("comment_deleted", by, run=run, author=comment.author.username, post=comment.post_id)
    touch(run.id)
    Comment.objects.filter(pk=comment.pk).update(text="")
    for id in filter(None, (comment.pk, comment.thread_id)):
        Comment.objects.filter(pk=id, text="", replies=None).delete()


def _checked(text: str) -> str:
    text = storable(text).replace("\r\n", "\n").strip()
    if not text:
        raise ValidationError({"text": "Write something first."})
    if len(text) > MAX_COMMENT_CHARS:
        limit = f"A comment holds {MAX_COMMENT_CHARS:,} characters at most, and this has {len(text):,}."
        raise ValidationError({"text": limit})
    return text
