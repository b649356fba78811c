"""An operator tries a model's connection from the browser."""

import pytest

from tests.support.model_server import Fails, ModelServer
from tests.support.processes import free_port


@pytest.fixture
def tried(client, operator, operator_file):
    def try_it(url, more=""):
        operator_file.write_text(f'[models.small]\nmodel = "tiny"\nbase_url = "{url}"\n{more}')
        client.force_login(operator)
        return client.post("/models/", {"model": "small"})

    return try_it


def test_a_model_that_works_shows_its_reply(tried):
    with ModelServer(lambda call: "<b>ready") as models:
        assert "it replied “&lt;b&gt;ready”" in tried(models.url).text
    assert [call.model for call in models.calls] == ["tiny"]


@pytest.mark.parametrize("status", [401, 429, 503])
def test_a_refusal_is_shown_and_not_waited_out(tried, status):
    with ModelServer(lambda call: Fails(status, "Not today.")) as models:
        problem = tried(models.url).context["trial"].problem
    assert str(status) in problem


def test_no_server_and_no_key_are_named(tried):
    url = f"http://127.0.0.1:{free_port()}/v1"
    assert "It does not work" in tried(url).text
    assert "NO_SUCH_KEY" in tried(url, 'api_key_env = "NO_SUCH_KEY"').context["trial"].problem
