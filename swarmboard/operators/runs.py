from django.contrib import admin, messages
from django.db.models import QuerySet, Sum
from django.http import HttpRequest

from boards.triggers import missing_triggers
from runs.models import Run
from runs.record.verification import verify_run
from swarmboard.operators.base import ReadOnlyAdmin, link, list_link

# Verifying holds one of the server's few request threads.
MOST_RUNS_VERIFIED = 1000
MOST_ENTRIES_VERIFIED = 200_000
MOST_FAILURES_SHOWN = 20


@admin.register(Run)
class RunAdmin(ReadOnlyAdmin):
    actions = ("verify",)
    ordering = ("-created_at",)
    list_per_page = 50
    list_display = ("name", "project", "mode", "status", "end_reason", "posts", "created_by", "created_at")
    list_filter = ("project", "status", "end_reason", "imported")
    list_select_related = ("board", "project", "created_by")
    search_fields = ("name", "board__id__exact", "board__head_hash__exact", "created_by__username__exact")
    search_hint = "Part of a name, or in full: a run's id, its head hash, or who started it."
    fieldsets = (
        (None, {"fields": ("page", "project", "mode", "created_by", "created_at", "trusted", "imported")}),
        (
            "Outcome",
            {"fields": ("status", "end_reason", "converged", "correct", "verified", "rounds", "tokens")},
        ),
        ("Record", {"fields": ("posts", "entries", "head", "trail")}),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).defer("spec_data", "goal", "members")

    @admin.action(description="Verify the selected runs", permissions=["view"])
    def verify(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        entries = runs.aggregate(total=Sum("board__head_seq", default=0))["total"]
        if entries > MOST_ENTRIES_VERIFIED or runs.count() > MOST_RUNS_VERIFIED:
            most = f"{MOST_RUNS_VERIFIED:,} runs and {MOST_ENTRIES_VERIFIED:,} entries"
            return messages.error(
                request, f"The admin verifies up to {most}. For more, run `swarmboard verify`."
            )
        verdicts = [(run, verify_run(run)) for run in runs]
        failed = [(run, verdict) for run, verdict in verdicts if not verdict.ok]
        for run, verdict in verdicts if len(verdicts) == 1 else failed[:MOST_FAILURES_SHOWN]:
            level = messages.SUCCESS if verdict.ok else messages.ERROR
            messages.add_message(request, level, f"{run.name} ({run.id}): {verdict.sentence()}")
        if len(verdicts) > 1:
            level = messages.WARNING if failed else messages.SUCCESS
            messages.add_message(
                request, level, f"{len(verdicts) - len(failed)} of {len(verdicts)} runs verified."
            )
        if missing := missing_triggers():
            names = ", ".join(missing)
            messages.error(
                request, f"The database lacks the append-only triggers {names}. Run `swarmboard migrate`."
            )
        return None

    @admin.display(description="Run")
    def page(self, run: Run) -> str:
        return link(run.get_absolute_url(), f"Open {run.id}")

    @admin.display(ordering="board__post_count")
    def posts(self, run: Run) -> str:
        return list_link("boards_post", f"{run.board.post_count:,}", board=run.id)

    def entries(self, run: Run) -> str:
        return list_link("boards_entry", f"{run.board.head_seq:,}", board=run.id)

    def head(self, run: Run) -> str:
        return run.board.head_hash

    @admin.display(description="Audit trail")
    def trail(self, run: Run) -> str:
        return list_link("audit_auditevent", "What people did to this run", run=run.id)
