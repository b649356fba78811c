"""What each feature adds to the parts that features share. `runs.system.hooks` loads these."""

HOOKS = {
    # (run) -> the class of `TurnSource` that its driver is given, or None.
    "turn_source": ["runs.replay.recorded_turns.source_of"],
    # (the keys of the supplies that a worker has) -> further `Supply`s for its scheduler.
    "queued_supplies": ["runs.experiments.queued.queued_experiments", "runs.scans.supply.queued_scans"],
    # (experiment) -> its `CellSupply`, if it makes or measures its runs in a way of its own, or None.
    "experiment_supply": ["runs.attribution.sampling.supply_of"],
    # (a design as JSON) -> its class, if that is a `SpecialDesign`, or None.
    "design_class": ["runs.attribution.design.design_in"],
    # (run) -> further fields of the run's JSON.
    "run_json": ["runs.replay.report.replay_json"],
    # (run) -> further tabs of the run's page, as names and paths. Share links get none of them.
    "run_tabs": [
        "runs.replay.pages.comparison.comparison_tab",
        "runs.attribution.marks.why_tab",
        "runs.changes.views.changes_tab",
        "runs.evidence.views.evidence_tab",
        "runs.review.views.tab.review_tab",
        "runs.importers.views.source_tab",
    ],
    # (run, which posts) -> what people have said of them, by post number.
    "post_notes": ["runs.review.notes.notes_in", "runs.attribution.marks.decisive_posts"],
    # (run, posts) -> the calls that are folded beneath each, by post number.
    "post_folds": ["runs.traces.folds.folds_beneath"],
    # (run, its locked board) -> nothing. Called in the transaction that makes imported entries visible.
    "entries_imported": ["runs.withholding.returning.withhold_returning_texts"],
    # (label's name) -> the ids of the runs that carry it, as a queryset.
    "runs_labelled": ["runs.review.notes.runs_labelled", "runs.scans.as_labels.runs_labelled"],
    # (a queryset of run ids) -> (run id, label's name, yes or no), each of which a report makes a measure.
    "measured_labels": ["runs.review.measures.measured_labels", "runs.scans.as_labels.measured_labels"],
    # (the same queryset) -> sentences that say how far those measures can be trusted.
    "measure_notes": ["runs.review.measures.measure_notes", "runs.scans.as_labels.measure_notes"],
    # (run ids) -> nothing. Called in the transaction that changes what their labels are, or who may see them.
    "labels_changed": ["runs.experiments.reports.mark_stale"],
    # (a queryset of runs) -> further rows of a project's file of labels.
    "label_rows": ["runs.scans.as_labels.label_rows"],
}
