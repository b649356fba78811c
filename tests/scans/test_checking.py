"""Scans against people's labels, and labels as measures."""

import random

import pytest

from runs.experiments.reports import report as experiment_report
from runs.review.labels import NewLabel, add_labels, put_label
from runs.scans.correction import Group, corrected_rate
from runs.scans.reports import report
from tests.support.api import Api
from tests.support.experiments import finished_experiment
from tests.support.processes import swarmboard
from tests.support.review import closed_run, finished_scan, new_queue, work_through
from tests.support.runs import script

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(("rate", "sample"), [(0.3, 100), (0.1, 50), (0.5, 30)])
def test_the_corrected_interval_covers_the_truth_and_the_raw_one_does_not(rate, sample):
    """The scanner is wrong on a fifth of 1,000 runs, and nine of its ten mistakes are a false yes."""
    chance, trials, corrected, raw = random.Random(7), 600, 0, 0
    wrong = {True: 0.02 / rate, False: 0.18 / (1 - rate)}
    for _ in range(trials):
        truth = [chance.random() < rate for _ in range(1000)]
        said = [real != (chance.random() < wrong[real]) for real in truth]
        judged = [[truth[run] for run in range(sample) if said[run] == word] for word in (False, True)]
        found = corrected_rate(
            [Group(said.count(word), len(judged[word]), sum(judged[word])) for word in (0, 1)]
        )
        real_rate, raw_rate = sum(truth) / 1000, sum(said) / 1000
        corrected += found.low <= real_rate <= found.high
        raw += abs(raw_rate - real_rate) <= 1.96 * (raw_rate * (1 - raw_rate) / 1000) ** 0.5
    assert 0.93 <= corrected / trials <= 0.98
    assert raw / trials < 0.05


def test_the_corrected_rate_by_hand():
    # People confirm half of the 300 yeses, a tenth of the 600 noes, and all 100 failures: 310 of 1,000.
    assert corrected_rate([Group(300, 20, 10), Group(600, 40, 4), Group(100, 5, 5)]).value == pytest.approx(
        0.31
    )


@pytest.fixture
def runs(project):
    """The pattern `fool` finds the first eight. People find the first four, and the last."""
    return [closed_run("You fool." if number < 8 else "Fine.", name=f"N{number % 2}") for number in range(24)]


def is_rude(runs, run_id):
    return run_id in [run.id for run in (*runs[:4], runs[-1])]


def test_chosen_labels_give_agreement_but_no_corrected_rate(runs, user):
    scan = finished_scan(pattern="fool")
    assert report(scan)["agreement"]["of"] == 0
    for run in (*runs[:6], *runs[-6:]):
        put_label(run, "Rude", by=user, value=is_rude(runs, run.id))
    found = report(scan)
    assert (found["checked"], found["corrected"]) == (False, None)
    figures = [found["agreement"][name] for name in ("of", "precision", "recall", "kappa")]
    assert figures == pytest.approx([12, 4 / 6, 4 / 5, 0.5])
    differing = Api(user).get(f"/scans/{scan.pk}/results?show=differing").json()["results"]
    assert {row["run"] for row in differing} == {runs[4].id, runs[5].id, runs[-1].id}


def test_only_a_sample_of_the_scans_own_runs_corrects_it(runs, user, signed_in):
    scan = finished_scan(pattern="fool")
    work_through(new_queue(user, filters={"q": "N0"}), user, lambda item: is_rude(runs, item.run_id))
    assert not report(scan)["checked"]
    assert report(finished_scan(pattern="fool", q="N0"))["corrected"]["value"] == pytest.approx(2 / 12)

    queue = new_queue(user, sample=11, seed=1)
    work_through(queue, user, lambda item: is_rude(runs, item.run_id))
    drawn = set(queue.items.values_list("run", flat=True))
    judged = [[is_rude(runs, run.id) for run in group if run.id in drawn] for group in (runs[:8], runs[8:])]
    groups = [Group(size, len(each), sum(each)) for size, each in zip((8, 16), judged, strict=True)]
    corrected = report(scan)["corrected"]
    assert (corrected["sample"], corrected["value"]) == (11, pytest.approx(corrected_rate(groups).value))
    assert "Corrected by the" in signed_in.get(scan.get_absolute_url()).text


def test_a_dispute_is_not_dropped_from_the_corrected_rate(runs, user, make_user):
    scan, bo = finished_scan(pattern="fool"), make_user("bo", "reviewer")
    queue = new_queue(user, bo)
    work_through(queue, user, lambda item: is_rude(runs, item.run_id))
    work_through(queue, bo, lambda item: False)
    found = report(scan)
    assert (found["agreement"]["of"], found["agreement"]["disputed"]) == (19, 5)
    assert found["corrected"]["value"] == pytest.approx(2.5 / 24)


def label_rates(experiment):
    experiment.refresh_from_db()
    arms = experiment_report(experiment)["arms"]
    names = [key for key in arms[0]["measures"] if key.startswith("label:")]
    return {name: [arm["measures"][name]["value"] for arm in arms] for name in names}


def two_arms():
    members = [script("ann", "VOTE: A", "You fool.\nVOTE: A"), script("bob", "VOTE: B", "VOTE: B")]
    return finished_experiment(tasks=3, factors={"rounds": [1, 2]}, run={"members": members})


def test_a_scan_is_a_measure_under_its_own_name_until_a_queue_seals_it(user, signed_in):
    experiment = two_arms()
    assert label_rates(experiment) == {}
    scan = finished_scan(pattern="fool", experiment=experiment.id)
    assert label_rates(experiment) == {"label:Rude (pattern-labelled)": [0, 1]}
    assert f"scan {scan.pk}. It is unchecked" in signed_in.get(experiment.get_absolute_url()).text
    queue = new_queue(user)
    assert label_rates(experiment) == {}
    work_through(queue, user, lambda item: False)
    assert label_rates(experiment) == {"label:Rude": [0, 0], "label:Rude (pattern-labelled)": [0, 1]}


def test_marking_only_what_was_found_makes_no_measure(project, user):
    experiment = two_arms()
    add_labels(project, "Ours", [NewLabel("Rude")])
    cells = list(experiment.cells.filter(task=0).order_by("arm"))
    put_label(cells[1].run, "Rude", by=user, post="p2")
    assert label_rates(experiment) == {}
    put_label(cells[0].run, "Rude", by=user, value=False)
    assert label_rates(experiment) == {"label:Rude": [0, 1]}
    assert any("not drawn at random" in note for note in experiment_report(experiment)["notes"])


@pytest.mark.django_db(transaction=True)
def test_a_scanned_experiment_still_audits_exports_and_verifies(project, tmp_path):
    experiment = two_arms()
    finished_scan(pattern="fool")
    for command in (
        ("audit", experiment.id),
        ("export", experiment.id, "--out", tmp_path / "out"),
        ("verify", tmp_path / "out"),
    ):
        done = swarmboard(*command)
        assert done.returncode == 0, done.stdout + done.stderr
