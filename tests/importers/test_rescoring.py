import re

import pytest

from runs.experiments.audit import audit
from runs.experiments.models import Experiment
from runs.experiments.reports import report
from runs.kit.markdown import render_markdown
from runs.kit.vote_marks import marked
from runs.record.extractors import EXTRACTORS
from runs.record.verification import verify_run
from tests.support.api import Api
from tests.support.runs import finished_run, script


def marks(html):
    return re.findall(r"<mark[^>]*>(.*?)</mark>", html)


def right_at_last():
    return report(Experiment.objects.get())["debate"]["last_round_correct"]


def test_rescoring_changes_votes_and_figures_but_not_the_record(debates, user):
    api, run = Api(user), debates[0]
    before = api.get(f"/runs/{run.id}").json()
    assert (before["votes"], right_at_last()) == ({"agent-1": "12", "agent-2": "12"}, 2)

    reply = api.post(f"/runs/{run.id}/rescore", {"extractor": "boxed@1"}).json()
    after = api.get(f"/runs/{run.id}").json()
    assert reply["runs"] == [each.id for each in debates]
    assert (after["answer"], after["correct"], after["converged"], right_at_last()) == (None, False, False, 1)
    assert (after["head"], after["import"]["extractor"]) == (before["head"], "boxed@1")
    assert verify_run(run).ok
    assert audit(Experiment.objects.get()).ok

    api.post(f"/runs/{run.id}/rescore", {"extractor": "any@1", "whole_file": False})
    assert (api.get(f"/runs/{run.id}").json(), right_at_last()) == (before, 2)
    assert api.get(f"/runs/{debates[1].id}").json()["import"]["extractor"] == "boxed@1"


def test_the_api_gives_each_turn_with_its_matched_words(debates, user):
    path = f"/runs/{debates[1].id}/extraction"
    reply = Api(user).get(path, {"limit": 3}).json()
    assert [(turn["vote"], turn["matched"]) for turn in reply["turns"]] == [
        ("4", r"\boxed{4}"),
        (None, None),
        ("4", r"\boxed{4.0}"),
    ]
    assert {each["name"]: each["parsed"] for each in reply["extractors"]}["letter@1"] == 0
    assert [turn["post"] for turn in Api(user).get(path, {"cursor": reply["cursor"]}).json()["turns"]] == [
        "p4"
    ]


def test_votes_that_were_cast_cannot_be_rescored(user):
    run = finished_run(script("ann", "VOTE: Go"))
    assert (
        Api(user).post(f"/runs/{run.id}/rescore", {"extractor": "vote@1"}).json()["code"] == "not_extracted"
    )
    assert Api(user).post(f"/runs/{run.id}/rescore", {"extractor": "guess"}).status_code == 400


def test_the_pages_mark_the_match_list_the_unparsed_and_rescore(debates, signed_in):
    url = debates[1].get_absolute_url()
    assert marks(signed_in.get(url).text) == [r"\boxed{4}", r"\boxed{4.0}", r"\boxed{4}"]
    unparsed = signed_in.get(f"{url}source/?only=unparsed").text
    assert "&lt;think&gt;maybe" in unparsed
    assert marks(unparsed) == []
    page = signed_in.post(f"{url}rescore/", {"extractor": "letter@1"}, follow=True).text
    assert "Scored 1 run with letter@1" in page
    assert "4 of 4 unparsed" in page
    assert marks(signed_in.get(url).text) == []
    assert "Solve it." in signed_in.get(f"{url}posts/p1/").text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**ANSWER:** B", ["ANSWER:", "B"]),
        ("ANSWER: <b> & `c`", ["ANSWER: &lt;b&gt; &amp;", "c"]),
        ("# Final answer: 3\n", ["Final answer: 3"]),
        ("1. So\n2. ANSWER: -3", ["ANSWER: -3"]),
    ],
)
def test_a_mark_follows_the_words_through_markdown(text, expected):
    html = render_markdown(text)
    result = marked(html, text, EXTRACTORS["answer@1"].find(text))
    assert marks(result) == expected
    assert re.sub(r"</?mark[^>]*>", "", result) == html


def test_of_equal_words_the_ones_that_counted_are_marked():
    text = r"First \boxed{4}, last \boxed{4}. <think>or \boxed{4}</think>"
    result = marked(render_markdown(text), text, EXTRACTORS["boxed@1"].find(text))
    assert re.search(r", last <mark[^>]*>\\boxed\{4\}</mark>\. &lt;think", result)
