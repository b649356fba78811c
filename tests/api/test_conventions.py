import pytest

from boards.tokens import issue_member_token
from runs.kit.api.json_input import MAX_DEPTH, MAX_VALUES, JsonError, read_json
from tests.support.api import Api
from tests.support.runs import external, new_run


def test_the_schema_is_for_people(user, client):
    run = new_run(external("ann"), mode="open")
    assert Api(user).get("/schema").json()["openapi"] == "3.1.0"
    assert Api(issue_member_token(run.id, "ann")).get("/schema").json()["code"] == "forbidden"
    refused = client.get("/api/v1/schema")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert refused.json()["code"] == "unauthenticated"
    client.force_login(user)
    assert client.get("/api/v1/schema").status_code == 200


def test_an_unknown_route_or_method_answers_in_json(user):
    assert Api(user).post("/nothing").json()["code"] == "not_found"
    assert Api(user).delete("/schema").json()["code"] == "method_not_allowed"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"[" * (MAX_DEPTH + 1) + b"]" * (MAX_DEPTH + 1), "nested"),
        (b"[" + b"0," * MAX_VALUES + b"0]", "values"),
        (b'"' + b'\\"' * 500_000, "not JSON"),
        (b"[NaN]", "NaN"),
        (b'"\xff"', "UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_costly_or_broken_json_is_refused(body, cause):
    with pytest.raises(JsonError, match=cause):
        read_json(body)


def test_brackets_and_commas_in_strings_count_for_nothing():
    text = '[{,\\"' * MAX_VALUES
    assert read_json(f'\ufeff["{text}"]'.encode()) == [text.replace("\\", "")]
