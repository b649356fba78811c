import pytest
from django.contrib import admin
from playwright.sync_api import expect

from runs.review import queues
from runs.review.labels import NewLabel, add_labels, put_label
from runs.review.models import Labelling
from tests.support.api import Api
from tests.support.review import closed_run, finished_scan, new_queue, work_through

pytestmark = pytest.mark.django_db


@pytest.fixture
def runs(project):
    add_labels(project, "Ours", [NewLabel("Rude"), NewLabel("Odd")])
    return [closed_run(f"Remark {number}.", name=f"Arm-{number}") for number in range(4)]


@pytest.fixture
def bo(make_user):
    return make_user("bo", "reviewer")


def places(queue):
    return list(queue.items.order_by("position").values_list("run", "post"))


def test_the_sample_follows_its_seed_and_filters(runs, user):
    drawn = {seed: places(new_queue(user, sample=3, seed=seed)) for seed in range(6)}
    assert places(new_queue(user, sample=3, seed=2)) == drawn[2]
    assert len({tuple(each) for each in drawn.values()}) > 1
    assert places(new_queue(user, scope="post", filters={"q": "Arm-1"})) == [(runs[1].id, 1)]


def test_a_queue_by_api_from_start_to_settlement(runs, user, bo):
    ada, other = Api(user), Api(bo)
    wanted = {"labels": ["rude"], "reviewers": ["ada", "bo"], "sample": 4}
    assert ada.post("/projects/default/queues", {**wanted, "reviewers": ["nobody"]}).status_code == 400
    path = f"/queues/{ada.post('/projects/default/queues', wanted).json()['id']}"
    assert ada.put(f"{path}/items/2", {"values": {"Rude": True}}).status_code == 400
    assert ada.put(f"{path}/items/1", {"values": {}}).status_code == 400
    for api, answers in ((ada, "yynn"), (other, "ynnn")):
        for position, answer in enumerate(answers, 1):
            item = api.get(f"{path}/items/{position}")
            assert item.json()["values"] == {}
            assert not any(run.id in item.text or run.name in item.text for run in runs)
            api.put(f"{path}/items/{position}", {"values": {"Rude": answer == "y"}, "note": answer})
        assert api.get(path).json()["results"] is None
        results = api.post(f"{path}/finish").json()["results"]
    assert ada.put(f"{path}/items/1", {"values": {"Rude": False}}).status_code == 400
    assert results["agreement"][0]["value"] == pytest.approx(0.5)
    (disputed,) = results["disagreements"]
    assert disputed["answers"] == {"ada": {"value": True, "note": "y"}, "bo": {"value": False, "note": "n"}}
    assert len(ada.get("/runs?label=Rude").json()["results"]) == 2

    settled = other.post(f"{path}/items/2/settle", {"label": "Rude", "value": False}).json()["results"]
    assert settled["disagreements"][0]["settled"] == {"value": False, "by": "bo"}
    assert settled["agreement"] == results["agreement"]
    assert len(ada.get("/runs?label=Rude").json()["results"]) == 1


def test_closing_early_needs_ones_own_part_done_and_keeps_what_was_answered(runs, user, bo):
    queue = new_queue(user, bo)
    queues.answer(queue, 1, {"Rude": True}, by=bo)
    assert Api(user).post(f"/queues/{queue.pk}/close").status_code == 400
    work_through(queue, user, lambda item: True)
    results = Api(user).post(f"/queues/{queue.pk}/close").json()["results"]
    assert (results["agreement"][0]["of"], results["agreement"][0]["value"]) == (1, None)
    assert Labelling.objects.count() == 5
    assert Api(bo).put(f"/queues/{queue.pk}/items/2", {"values": {"Rude": True}}).status_code == 400


def test_an_earlier_queue_is_sealed_from_those_who_label_again(runs, user, bo):
    first = new_queue(user)
    work_through(first, user, lambda item: True, note="Earlier")
    new_queue(bo)
    assert Api(bo).get(f"/queues/{first.pk}").json()["results"] is None
    assert "Earlier" not in Api(bo).get("/projects/default/labels.csv").text
    assert Api(user).get(f"/runs/{runs[0].id}/labels").json()["results"][0]["note"] == "Earlier"


def everything_about(runs, queue, scan):
    """Every page and API route that could show a label, or something that follows from one."""
    listed = ["/runs", "/runs?label=Rude", "/search?q=Remark&label=Rude", "/projects/default/label-sets"]
    listed += ["/projects/default/labels.csv", "/runs?label=Rude (pattern-labelled)"]
    listed += [f"/runs/{run.id}{tail}" for run in runs for tail in ("", "/labels")]
    pages = ["/?label=Rude", "/search/?q=Remark&label=Rude", "/projects/default/labels/"]
    pages += ["/projects/default/labels.csv", f"/scans/{scan.pk}/", f"/queues/{queue.pk}/items/1/"]
    pages += [f"/runs/{run.id}/{tab}" for run in runs for tab in ("", "review/", "posts/p1/", "?label=Rude")]
    return [*listed, f"/scans/{scan.pk}", f"/scans/{scan.pk}/results"], pages


@pytest.mark.django_db(transaction=True)
def test_two_reviewers_in_a_browser_cannot_get_each_others_labels(
    page, browser, server, client, runs, user, bo
):
    scan = finished_scan(pattern="Remark")
    page.set_default_timeout(60_000)
    page.goto(f"/scans/{scan.pk}/")
    page.get_by_role("link", name="Check with a queue").click()
    page.get_by_label("bo", exact=True).check()
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_role("link", name="Start labelling").click()
    queue = queues.queues_for(user).get()

    bos_client = type(client)()
    bos_client.force_login(bo)
    context = browser.new_context(base_url=server.url)
    context.add_cookies([{"name": "sessionid", "value": bos_client.session.session_key, "url": server.url}])
    bos_page, watching, frames = context.new_page(), context.new_page(), []
    watching.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(str(frame)))
    )
    watching.goto(runs[0].get_absolute_url())
    routes, pages = everything_about(runs, queue, scan)

    def seen_by_bo():
        by_api = [Api(bo).get(route).text for route in routes]
        return by_api, [bos_page.request.get(path).text() for path in pages]

    def label_by_keyboard(tab, keys, note):
        for position, key in enumerate(keys, 1):
            expect(tab.locator("h1")).to_have_text(f"Item {position} of 4", timeout=60_000)
            tab.wait_for_selector("fieldset.current")
            assert "Arm-" not in tab.content()
            tab.keyboard.press(key)
            tab.keyboard.press("t")
            tab.keyboard.type(note)
            tab.keyboard.press("Escape")
            tab.keyboard.press("Enter")
        tab.get_by_role("button", name="Make my answers final").click()

    before, _ = seen_by_bo()
    label_by_keyboard(page, "yynn", "Ada-thinks")
    expect(page.locator("main")).to_contain_text("The answers are sealed", timeout=60_000)
    put_label(runs[0], "Rude", by=user, post="p1", note="Ada-thinks")
    by_api, shown = seen_by_bo()
    assert by_api == before
    assert Api(bo).get(f"/queues/{queue.pk}").json()["results"] is None
    for text in (*shown, watching.content(), *frames, bos_page.request.get(f"/queues/{queue.pk}/").text()):
        for trace in ("Ada-thinks", "badge label", "by ada", "Matches", " checked", "says yes"):
            assert trace not in text

    bos_page.goto(f"/queues/{queue.pk}/items/1/")
    label_by_keyboard(bos_page, "ynnn", "Bo-thinks")
    expect(bos_page.locator("main")).to_contain_text("kappa 0.50", timeout=60_000)
    expect(bos_page.locator("#item-2")).to_contain_text("Ada-thinks")
    bos_page.locator("#item-2").get_by_role("button", name="No").click()
    expect(bos_page.locator("#item-2")).to_contain_text("No, by bo", timeout=60_000)
    assert "Ada-thinks" in "".join(seen_by_bo()[1])


def test_the_admin_site_has_no_table_of_labels_or_results():
    assert not [model for model in admin.site._registry if model._meta.app_label in ("review", "scans")]
