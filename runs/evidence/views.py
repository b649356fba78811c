"""The Evidence tab: the chain's entries, one entry in full, and what lay behind one post."""

import json
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from boards import entry_types
from boards.posts import is_member
from boards.reading import posts_numbered, records, withheld_in
from boards.spans import from_spans, to_spans
from runs.access import run_for
from runs.evidence.calls import RecordedCall, call_of_entry, call_of_post
from runs.evidence.entries import SECTIONS, counts_by_type, entry_or_404, page_of_entries
from runs.evidence.seen import seen_before
from runs.evidence.wording import line_for, post_ranges
from runs.kit.tab import RunTab, post_or_404
from runs.models import Run
from runs.modes.goal.audit import policy_violations
from runs.record.verification import verify_run
from runs.spec.until import LARGEST_COUNT

MESSAGES_A_PAGE = 20
POSTS_A_PAGE = 50
MESSAGE_CHARS = 20_000
_MOST_VIOLATIONS = 5


class EntriesForm(forms.Form):
    section = forms.ChoiceField(required=False, choices=[(name, name) for name in SECTIONS])
    member = forms.CharField(required=False, strip=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_COUNT)
    before = forms.IntegerField(required=False, min_value=0, max_value=LARGEST_COUNT)


class EvidenceTab(RunTab):
    tab = "evidence"
    template_name = "evidence/entries.html"

    def get_tab_context(self) -> dict[str, Any]:
        form = EntriesForm(self.request.GET)
        form.is_valid()
        chosen = form.cleaned_data
        page = page_of_entries(self.run.id, **chosen)
        counts = counts_by_type(self.run.id, chosen.get("member", ""))
        sections = {name: sum(counts[type] for type in types) for name, types in SECTIONS.items()}
        # A check is two entries, its start and its verdict.
        sections["checks"] -= counts["check"]
        return {
            "form": form,
            "section": chosen.get("section", ""),
            "sections": {name: n for name, n in sections.items() if n or name == chosen.get("section")},
            "total": counts.total(),
            "page": page,
            "lines": [line_for(record) for record in page.records],
            "withheld": len(withheld_in(self.run.id).entries),
        }

    def post(self, request: HttpRequest, run_id: str) -> HttpResponse:
        """The verify action. It redirects, as a live page is fetched again whenever the run moves on."""
        verdict = verify_run(self.run, request.POST.get("head", "").strip() or None)
        messages.add_message(request, messages.SUCCESS if verdict.ok else messages.ERROR, verdict.sentence())
        if verdict.ok and self.run.declared.has_policies:
            self.report_on_policy(policy_violations(records(self.run.id)))
        return redirect(request.get_full_path())

    def report_on_policy(self, violations: list[str]) -> None:
        if not violations:
            messages.success(self.request, "Nobody started, and nothing closed, before the policy allowed.")
        for violation in violations[:_MOST_VIOLATIONS]:
            messages.error(self.request, f"The policy was not obeyed. {violation}")


class CallTab(RunTab):
    tab = "evidence"

    def call_context(self, call: RecordedCall | None) -> dict[str, Any]:
        if call is None:
            return {}
        # The latest messages first: the earlier ones were in the member's earlier prompts too.
        latest = Paginator(call.messages[::-1], MESSAGES_A_PAGE).get_page(self.request.GET.get("messages"))
        return {
            "call": call,
            "prompt": latest,
            "message_chars": MESSAGE_CHARS,
            "withheld": bool(withheld_in(self.run.id)),
            "handed": post_ranges(to_spans(call.handed)),
            "ending": call.finished and line_for(call.finished),
            "effects": [line_for(record) for record in call.effects],
        }


class EntryPage(CallTab):
    template_name = "evidence/entry.html"

    def get_tab_context(self) -> dict[str, Any]:
        record = entry_or_404(self.run.id, self.kwargs["seq"])
        handed = from_spans(record.data["posts"]) if record.type == entry_types.DELIVERY else []
        page = Paginator(handed, POSTS_A_PAGE).get_page(self.request.GET.get("page"))
        return {
            "line": line_for(record),
            "data": json.dumps(record.data, indent=2, ensure_ascii=False),
            "page_obj": page,
            "cards": self.cards(posts_numbered(self.run.id, list(page))),
            **self.call_context(call_of_entry(self.run, record)),
        }


class PostEvidence(CallTab):
    template_name = "evidence/post.html"

    def get_tab_context(self) -> dict[str, Any]:
        run, post = self.run, post_or_404(self.run.id, self.kwargs["post_id"])
        seen = seen_before(run.id, post)
        page = Paginator(seen.read[::-1], POSTS_A_PAGE).get_page(self.request.GET.get("page"))
        new = set(seen.new)
        return {
            "post": post,
            "subject": self.cards([post])[0],
            "by_member": is_member(post.author),
            "seen": seen,
            "unread": post_ranges(to_spans(seen.unread)),
            "cited_unread": post_ranges(to_spans(sorted(set(post.parents) & set(seen.unread)))),
            "page_obj": page,
            "read": [
                (card, card.post.number in new, card.post.number in post.parents)
                for card in self.cards(posts_numbered(run.id, sorted(page))[::-1])
            ],
            **self.call_context(call_of_post(run, post)),
        }


def prompt_text(request: HttpRequest, run_id: str, seq: int) -> HttpResponse:
    run = run_for(request.user, run_id)
    call = call_of_entry(run, entry_or_404(run.id, seq))
    if call is None or not call.messages:
        raise Http404("This entry has no prompt.")
    return HttpResponse(call.prompt_text, content_type="text/plain; charset=utf-8")


def evidence_tab(run: Run) -> dict[str, str]:
    return {"evidence": "evidence/"}
