import pytest

from boards.handle import BoardHandle
from boards.models import Project
from boards.writer import write
from runs.audit.models import AuditEvent
from runs.models import Run
from tests.support.api import Api
from tests.support.site import open_spec, tell


@pytest.fixture
def api(user):
    return Api(user)


def test_a_run_is_started_read_and_closed(api):
    created = api.post("/runs", open_spec("ann", "bob", vote={"gold": "Go"}))
    run = created.json()
    assert (created.status_code, run["status"], list(run["tokens"])) == (201, "running", ["ann", "bob"])
    Api(run["tokens"]["ann"]).post(f"/runs/{run['id']}/posts", {"kind": "result", "text": "VOTE: Go"})
    shown = api.get(f"/runs/{run['id']}").json()
    assert (shown["votes"], "tokens" in shown) == ({"ann": "go"}, False)
    for _ in range(2):
        closed = api.post(f"/runs/{run['id']}/close").json()
        assert (closed["end_reason"], closed["converged"], closed["correct"]) == ("owner", False, True)
    assert closed["head"] == api.get(f"/runs/{run['id']}/verify").json()["head"]


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        (open_spec(rounds=0), "rounds"),
        (open_spec(limits={"max_posts": None}), "limits.max_posts"),
        (open_spec(colour="red"), "colour"),
        (
            {"goal": "?", "members": [{"name": "a", "kind": "command", "command": "true"}]},
            "members[0].command",
        ),
        (
            {"goal": "?", "members": [{"name": "a", "kind": "python", "callable": "a:b"}]},
            "members[0].callable",
        ),
        ({"goal": "?", "members": [{"name": "a", "kind": "model", "model": "m"}]}, "members[0].model"),
        (open_spec("ann", mode="goal", until=["check true"]), "until"),
        (open_spec("ann", mode="goal", workspace="work"), "workspace"),
        ([], ""),
    ],
)
def test_a_bad_or_untrusted_spec_names_its_field_and_stores_nothing(api, spec, field):
    refused = api.post("/runs", spec)
    assert refused.status_code == 400
    assert field in [problem["field"] for problem in refused.json()["problems"]]
    assert not Run.objects.exists()


def test_the_list_is_paged_filtered_and_holds_only_what_the_caller_may_see(api, make_user):
    ids = [api.post("/runs", open_spec(name=f"Trial {n}")).json()["id"] for n in range(3)]
    api.post(f"/runs/{ids[0]}/close")
    other = Api(make_user("eve", project=Project.objects.create(slug="other", name="Other")))
    hidden = other.post("/runs?project=other", open_spec()).json()
    first = api.get("/runs?limit=2").json()
    rest = api.get(first["next"].partition("/api/v1")[2]).json()
    assert [run["id"] for run in first["results"] + rest["results"]] == ids[::-1]
    assert [run["id"] for run in api.get("/runs?status=closed&q=trial").json()["results"]] == ids[:1]
    assert api.get("/runs?status=lost").json()["problems"][0]["field"] == "status"
    assert api.get(f"/runs/{hidden['id']}").json() == api.get("/runs/nothing").json()
    assert api.post("/runs?project=other", open_spec()).status_code == 404


def test_a_seat_is_added_only_where_there_is_no_roster(api):
    run, fixed = (api.post("/runs", open_spec(*names)).json()["id"] for names in ([], ["ann"]))
    seated = api.post(f"/runs/{run}/members", {"name": "ann"})
    assert seated.status_code == 201
    assert Api(seated.json()["token"]).post(f"/runs/{run}/posts", tell("hi")).json()["post"]["from"] == "ann"
    assert AuditEvent.objects.filter(action="token_created", run=run).count() == 1
    for where, name, code in (
        (run, "ANN", "duplicate"),
        (run, "runner", "invalid"),
        (fixed, "bob", "invalid"),
    ):
        assert api.post(f"/runs/{where}/members", {"name": name}).json()["code"] == code
    assert api.get(f"/runs/{run}").json()["members"] == ["ann"]


@pytest.mark.parametrize(
    ("until", "texts", "reason"),
    [
        ("agreed", ["VOTE: a", "VOTE: b", "VOTE: b"], "agreed"),
        ("said DONE", ["not DONE", "DONE"], "done"),
        ("count 2", ["one", "two"], "count"),
    ],
)
def test_an_open_run_closes_at_the_post_that_meets_its_condition(api, until, texts, reason):
    run = api.post("/runs", open_spec("ann", "bob", until=[until])).json()
    for number, text in enumerate([*texts, "late"]):
        member = Api(run["tokens"][("ann", "bob")[number % 2]])
        outcome = member.post(f"/runs/{run['id']}/posts", {"kind": "result", "text": text}).json()
        assert outcome.get("code") == ("closed" if text == "late" else None)
    assert api.get(f"/runs/{run['id']}").json()["end_reason"] == reason
    assert api.get(f"/runs/{run['id']}/verify").json()["ok"]


def test_entries_are_paged_in_order_and_withholding_applies(api):
    run = api.post("/runs", open_spec("ann")).json()["id"]
    leaked = BoardHandle(run).post("ann", tell("sk-leaked"))
    with write(run) as board:
        board.append("withheld", {"seqs": [leaked.post.seq]})
    entries, page = [], {"cursor": 0, "more": True}
    while page["more"]:
        page = api.get(f"/runs/{run}/entries?limit=2&cursor={page['cursor']}").json()
        entries += page["entries"]
    assert [entry["type"] for entry in entries] == ["opened", "spec", "started", "post", "withheld"]
    assert entries[3]["texts"] == {"text": "[withheld]"}
    assert api.get(f"/runs/{run}/verify?head={leaked.head.hash}").json()["after_saved_head"] == 1
    assert not api.get(f"/runs/{run}/verify?head={'0' * 64}").json()["ok"]


def test_a_decimal_answer_keeps_its_spelling(user):
    spec = '{"mode": "open", "goal": "Which?", "vote": {"options": [3.10, 3.9], "gold": 3.10}}'
    run = Run.objects.get(pk=Api(user).post("/runs", spec).json()["id"])
    assert run.spec_data["vote"] == {
        "options": ["3.10", "3.9"],
        "gold": "3.10",
        "type": "text",
        "read": "last-line",
    }
