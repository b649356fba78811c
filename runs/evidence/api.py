from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from runs.evidence.calls import call_of_entry, call_of_post
from runs.evidence.entries import entry_or_404
from runs.evidence.seen import seen_before
from runs.kit.api import response_schemas
from runs.kit.api.base import ApiView
from runs.kit.tab import post_or_404


class Call(response_schemas.Shape):
    kind: str = Field(description="The member's kind, or for a verifier `judge` or `check`.")
    started: response_schemas.Entry
    finished: response_schemas.Entry | None = Field(description="The raw reply is in its `texts`.")
    handed: list[str] = Field(description="The posts that this call added to the prompt.")
    messages: list[dict[str, Any]] = Field(description="The whole prompt.")
    effects: list[response_schemas.Entry] = Field(description="What the board made of the reply.")


class EntryWithCall(response_schemas.Entry):
    call: Call | None


class BehindPost(response_schemas.Shape):
    post: response_schemas.Post
    read: list[str] = Field(description="What its author had been handed.")
    new: list[str] = Field(description="Those of `read` that came in the latest delivery.")
    unread: list[str] = Field(description="Earlier posts by others that its author had not been handed.")
    inferred: bool = Field(False, description="These three were worked out from a traced prompt.")
    call: Call | None


class OneEntry(ApiView):
    @extend_schema(summary="Read one entry", operation_id="runs_entry_retrieve", responses=EntryWithCall)
    def get(self, request: Request, run_id: str, seq: int) -> Response:
        """A turn or a check comes with its exact prompt and its raw reply."""
        run = self.run()
        record = entry_or_404(run.id, seq)
        call = call_of_entry(run, record)
        return Response({**asdict(record), "call": call and call.as_json()})


class PostEvidence(ApiView):
    @extend_schema(summary="What lay behind a post", responses=BehindPost)
    def get(self, request: Request, run_id: str, post_id: str) -> Response:
        """What its author had read, and the call that it came from."""
        run = self.run()
        post = post_or_404(run.id, post_id)
        seen, call = seen_before(run.id, post), call_of_post(run, post)
        return Response({"post": post.as_json(), **seen.as_json(), "call": call and call.as_json()})
