import pytest

from boards.models import Project
from boards.tokens import issue_member_token
from runs.audit.models import AuditEvent
from runs.review.comments import add_comment
from runs.review.labels import put_label
from runs.review.mast import add_mast
from runs.review.models import MAX_COMMENT_CHARS, Comment, Label, Labelling
from runs.sharing.links import create_share_link
from tests.pages.boards import chatter, debate, numbers, open_run
from tests.support.api import Api

pytestmark = pytest.mark.django_db
LABEL = "Step repetition"


@pytest.fixture
def run(project):
    add_mast(project)
    run = open_run()
    chatter(run, range(1, 4))
    run.board.refresh_from_db()
    return run


def test_a_thread_by_api(run, user, make_user):
    ada, bo, path = Api(user), Api(make_user("bo", "reviewer")), f"/runs/{run.id}/comments"
    first = ada.post(path, {"text": "Why?", "post": "p2"}).json()
    reply = bo.post(path, {"text": "Because.", "reply_to": first["id"]}).json()
    again = ada.post(path, {"text": "I see.", "reply_to": reply["id"]}).json()
    ada.post(path, {"text": "About the run."})
    assert (again["thread"], again["post"]) == (first["id"], "p2")
    assert [c["author"] for c in bo.get(f"{path}?post=p2").json()["results"]] == ["ada", "bo", "ada"]
    assert len(bo.get(path).json()["results"]) == 4

    assert bo.patch(f"{path}/{first['id']}", {"resolved": True}).json()["resolved"]
    assert bo.patch(f"{path}/{reply['id']}", {"resolved": True}).status_code == 400
    assert bo.patch(f"{path}/{reply['id']}", {"text": "Well."}).json()["edited_at"]
    assert ada.patch(f"{path}/{reply['id']}", {"text": "Not mine"}).status_code == 403
    assert bo.delete(f"{path}/{first['id']}").status_code == 403


def test_deleting_keeps_the_replies_of_others(run, user, make_user):
    bo = make_user("bo", "reviewer")
    first = add_comment(run, "First", by=bo)
    reply = add_comment(run, "Second", by=user, reply_to=first.pk)
    Api(user).delete(f"/runs/{run.id}/comments/{first.pk}")
    assert [comment.text for comment in Comment.objects.all()] == ["", "Second"]
    assert AuditEvent.objects.get(action="comment_deleted").details["author"] == "bo"
    assert Api(bo).patch(f"/runs/{run.id}/comments/{first.pk}", {"text": "Back"}).status_code == 404
    Api(user).delete(f"/runs/{run.id}/comments/{reply.pk}")
    assert not Comment.objects.exists()


@pytest.mark.parametrize(
    ("route", "body", "field"),
    [
        ("comments", {"text": " "}, "text"),
        ("comments", {"text": "x" * (MAX_COMMENT_CHARS + 1)}, "text"),
        ("comments", {"text": "Hi", "post": "p4"}, "post"),
        ("comments", {"text": "Hi", "reply_to": 10**30}, "reply_to"),
        ("labels", {"label": "Nope"}, "label"),
        ("labels", {"label": LABEL, "post": "4"}, "post"),
    ],
)
def test_bad_input_names_its_field(run, user, route, body, field):
    assert Api(user).post(f"/runs/{run.id}/{route}", body).json()["problems"][0]["field"] == field


def test_nothing_reaches_across_runs_or_projects(run, user, make_user):
    other = Project.objects.create(slug="other", name="Other")
    eve, theirs = Api(make_user("eve", project=other)), open_run(project=other)
    comment, labelling = add_comment(run, "Ours", by=user), put_label(run, LABEL, by=user)
    assert eve.post(f"/runs/{theirs.id}/comments", {"text": "x", "reply_to": comment.pk}).status_code == 400
    assert eve.post(f"/runs/{theirs.id}/labels", {"label": LABEL}).status_code == 400
    for path in (
        f"/runs/{theirs.id}/comments/{comment.pk}",
        f"/runs/{theirs.id}/labels/{labelling.pk}",
        f"/projects/other/labels/{Label.objects.first().pk}",
        f"/projects/other/label-sets/{labelling.label.label_set_id}",
    ):
        assert eve.delete(path).status_code == 404


def test_review_is_apart_from_the_board_and_its_members(run, user):
    head = run.board.head
    add_comment(run, "A private remark", by=user, post="p1")
    put_label(run, LABEL, by=user, post="p1")
    run.board.refresh_from_db()
    assert (run.board.head, run.board.touches) == (head, 2)
    member = Api(issue_member_token(run.id, "ann"))
    for route in ("comments", "labels"):
        assert member.get(f"/runs/{run.id}/{route}").status_code == 403
    for route in ("posts", "seat"):
        response = member.get(f"/runs/{run.id}/{route}")
        assert response.status_code == 200
        assert "private" not in response.text


def test_a_share_link_shows_no_review(run, user, client):
    for post in ("p1", None):
        add_comment(run, "A private remark", by=user, post=post)
        put_label(run, LABEL, by=user, post=post)
    client.get(run.get_absolute_url(), {"share": create_share_link(run, by=user)[1]})
    for path in ("", "posts/p1/", "threads/"):
        response = client.get(run.get_absolute_url() + path)
        assert response.status_code == 200
        assert not any(word in response.text for word in ("private", LABEL, "1 comment"))
    assert numbers(client.get(run.get_absolute_url(), {"label": LABEL})) == []
    assert client.get(f"{run.get_absolute_url()}review/").status_code == 302


def test_each_person_has_their_own_use_of_a_label(run, user, make_user):
    bo, path = Api(make_user("bo", "reviewer")), f"/runs/{run.id}/labels"
    adas = put_label(run, LABEL, by=user, post="p1")
    first, second = (bo.post(path, {"label": LABEL.upper(), "post": "p1"}).json() for _ in range(2))
    assert first == second
    assert [each["author"] for each in bo.get(path).json()["results"]] == ["ada", "bo"]
    assert bo.delete(f"{path}/{adas.pk}").status_code == 403
    assert bo.delete(f"{path}/{first['id']}").status_code == 204
    assert list(Labelling.objects.all()) == [adas]


def test_filter_by_label(run, user, signed_in):
    whole, _unlabelled = debate(), debate()
    put_label(run, LABEL, by=user, post="p2")
    put_label(run, "Task derailment", by=user, post="p3")
    put_label(whole, LABEL, by=user)
    api, chosen = Api(user), {"label": LABEL}
    assert {each["id"] for each in api.get("/runs", chosen).json()["results"]} == {run.id, whole.id}
    assert {each for each, _ in signed_in.get("/", chosen).context["runs"]} == {run, whole}
    assert numbers(signed_in.get(run.get_absolute_url(), chosen)) == [2]
    assert [hit["post"]["id"] for hit in api.get("/search", chosen).json()["results"]] == ["p2"]
    assert api.get("/search", {**chosen, "q": "zebra"}).json()["results"] == []
    assert numbers(signed_in.get(f"{run.get_absolute_url()}review/")) == [2, 3]


def test_label_sets_by_api(run, user):
    api, path = Api(user), "/projects/default/label-sets"
    ready = api.post(f"{path}/mast").json()
    assert len(ready["labels"]) == Label.objects.count() == 14
    assert "Cemri" in ready["source"]
    ours = api.post(path, {"name": "Ours", "labels": [{"name": "Sycophancy"}]}).json()
    clash = api.post(path, {"name": "More", "labels": [{"name": "New"}, {"name": "sycophancy"}]})
    assert "already in the set 'Ours'" in clash.json()["error"]
    assert [each["name"] for each in api.get(path).json()] == ["MAST", "Ours"]

    put_label(run, "Sycophancy", by=user)
    assert "in use" in api.delete(f"{path}/{ours['id']}").json()["error"]
    assert api.delete(f"/projects/default/labels/{ready['labels'][0]['id']}").status_code == 204
    assert api.delete(f"{path}/{ready['id']}").status_code == 204
    assert [label.name for label in Label.objects.all()] == ["Sycophancy"]


def test_labels_as_people_type_them(project, signed_in):
    typed = " Gave in:  without a reason \r\n\r\nGAVE IN\r\nLoop\tfrom a spreadsheet\r\n1:1 chat"
    signed_in.post("/projects/default/labels/", {"name": "Ours", "labels": typed})
    assert list(Label.objects.values_list("name", "description")) == [
        ("Gave in", "without a reason"),
        ("Loop", "from a spreadsheet"),
        ("1:1 chat", ""),
    ]
    refused = signed_in.post("/projects/default/labels/", {"name": "Ours", "labels": "Fine\n" + "x" * 61})
    assert "longer than 60" in refused.text
    assert "Fine" in refused.text
    assert Label.objects.count() == 3


def test_a_viewer_reads_and_cannot_write(run, user, make_user, client):
    add_comment(run, "**Look** <script>", by=user, post="p1")
    client.force_login(make_user("vi", "viewer"))
    html = client.get(f"{run.get_absolute_url()}posts/p1/").text
    assert "<strong>Look</strong> &lt;script&gt;" in html
    assert "<textarea" not in html
    assert client.post(f"{run.get_absolute_url()}comments/", {"text": "Hi"}).status_code == 403


def test_a_reply_to_a_deleted_thread_is_not_lost(run, signed_in):
    form = {"text": "My long reply", "post": "p1"}
    response = signed_in.post(f"{run.get_absolute_url()}comments/999/reply/", form, follow=True)
    assert "It may have been deleted. You wrote: My long reply" in response.text
