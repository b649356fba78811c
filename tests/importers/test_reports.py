"""Imported debates in a report."""

from runs.experiments.models import Experiment
from runs.experiments.reports import report
from tests.importers import samples

HEADER = "run,round,speaker,text,gold\n"


def report_on(bring, tmp_path, *rows):
    (path := tmp_path / "debates.csv").write_text(HEADER + "\n".join(rows))
    return report(Experiment.objects.get(pk=bring(path)["experiments"][0]))


def test_round_0_is_the_blind_round(bring, tmp_path):
    rows = (f"{run},{round},ann,ANSWER: {round},1" for run in "ab" for round in (0, 1))
    debate = report_on(bring, tmp_path, *rows)["debate"]
    assert (debate["first_round_correct"], debate["gained"]) == (0, 2)


def test_a_debate_with_no_readable_vote_stays_in_the_denominator(bring, tmp_path):
    found = report_on(bring, tmp_path, "a,1,ann,ANSWER: 1,1", "b,1,ann,No idea,1")
    accuracy = found["arms"][0]["measures"]["correct"]
    assert (accuracy["count"], accuracy["of"]) == (1, 2)


def test_rows_of_units_and_totals_are_no_debates(bring, tmp_path):
    rows = ("(id),,,,", "a,1,ann,ANSWER: 1,1", "b,,,,", ",1,ann,ANSWER: 2,1", "Total,2,,,")
    found = report_on(bring, tmp_path, *rows)
    assert (found["tasks"], found["debate"]["last_round_correct"]) == (2, 1)


def test_runs_whose_names_differ_only_in_case_are_pointed_out(bring, tmp_path):
    (path := tmp_path / "debates.csv").write_text(HEADER + "sum,1,ann,Hi,\nSum,1,bob,Hello,")
    assert "'sum' and 'Sum'" in bring(path)["files"][0]["notes"][0]


def test_a_logs_own_scores_stand_and_an_unscored_sample_is_not_wrong(bring, tmp_path):
    scores = [{"match": {"value": value}} for value in ("C", "I", 0.5)]
    log = samples.INSPECT_HEADER | {
        "samples": [samples.inspect_sample(number, scores=own) for number, own in enumerate(scores)]
    }
    brought = bring(samples.saved(tmp_path, "log.json", log))
    (arm,) = report(Experiment.objects.get(pk=brought["experiments"][0]))["arms"]
    accuracy, score = arm["measures"]["correct"], arm["measures"]["score"]
    assert (accuracy["count"], accuracy["of"], score["value"], score["of"]) == (1, 2, 0.5, 3)
    assert not arm["debate"]["blind"]
