"""The OpenAPI document, and Schemathesis against every operation in it."""

import os

import pytest
import schemathesis
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.validation import validate_schema
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from boards.tokens import issue_user_token
from tests.support.site import ROOM, bearer, tell

EXAMPLES = int(os.environ.get("SWARMBOARD_FUZZ_EXAMPLES", "8"))


def test_the_schema_is_valid_and_leaves_nothing_unexplained(db, capsys):
    GENERATOR_STATS.reset()
    validate_schema(SchemaGenerator().get_schema(public=True))
    assert capsys.readouterr().err == ""


@pytest.mark.timeout(60 * EXAMPLES)
def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(site):
    schema = schemathesis.openapi.from_dict(site.http.get("/schema").json())
    failures = {}
    for operation in (result.ok() for result in schema.get_all_operations()):
        try:
            fuzz(site, operation)
        except (AssertionError, BaseExceptionGroup) as failure:
            failures[operation.label] = str(getattr(failure, "exceptions", [failure])[0])[:600]
    assert failures == {}


def fuzz(site, operation):
    """Mostly on a run that exists, or nearly every request would end at a 404."""
    # An earlier operation may have revoked the site's token.
    site.http.headers.update(bearer(issue_user_token(site.user)))
    run = site.start("ann", "bob", limits=ROOM, vote={"gold": "Go"})
    site.post(run, "bob", [tell("hello"), {"kind": "result", "text": "VOTE: Go"}])
    real = {"run_id": run["id"], "post_id": "p1", "slug": "default", "project": "default"}
    for_members = operation.path.endswith(("/posts", "/seat", "/take", "/release"))
    tokens = [run["tokens"]["ann"]] * for_members + [issue_user_token(site.user)]
    cases = st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode])

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])
    @given(cases, st.sampled_from(tokens), st.sampled_from([True, True, True, False]))
    def attempt(case, token, on_real_objects):
        if on_real_objects:
            case.path_parameters = {
                name: real.get(name, value) for name, value in case.path_parameters.items()
            }
        if isinstance(case.query, dict) and "wait" in case.query:
            case.query["wait"] = 0
        response = case.call(base_url=site.server.url, headers=bearer(token), timeout=90)
        case.validate_response(response, checks=[not_a_server_error, response_schema_conformance])

    attempt()
