"""A data folder and its database, reached only through the command and HTTP."""

import json
import re
from contextlib import ExitStack

import httpx

from tests.support.processes import Background, Server, swarmboard, swarmboard_json


class Installation(ExitStack):
    def __init__(self, folder, database_url="", token=None):
        super().__init__()
        self.folder, self.token = folder, token
        self.env = {"SWARMBOARD_DATA": str(folder), "DATABASE_URL": database_url, "REDIS_URL": ""}

    def configure(self, model_server, names):
        """Runs record a model's name and not its address, so each test can bring its own server."""
        tables = [f'[models.{name}]\nmodel = "{name}"\nbase_url = "{model_server.url}"\n' for name in names]
        tables.append("[checks.fixed]\ncommand = \"grep -q 'It is fixed'\"\n")
        tables.append('[checks.grader]\ncommand = \'test "$SWARMBOARD_ANSWER" = "$SWARMBOARD_GOLD"\'\n')
        tables.append("[commands.echo]\ncommand = \"echo 'VOTE: Rust'\"\n")
        self.folder.mkdir(exist_ok=True)
        (self.folder / "swarmboard.toml").write_text("\n".join(tables))

    def command(self, *arguments):
        return swarmboard(*arguments, env=self.env)

    def json(self, *arguments):
        return swarmboard_json(*arguments, env=self.env)

    def verdicts(self):
        return {line["id"]: line for line in json.loads(self.command("verify", "--json").stdout)["runs"]}

    def serve(self):
        self.server = self.enter_context(Server("--no-worker", env=self.env))
        self.http = self.enter_context(self.visitor())

    def start_worker(self):
        return self.enter_context(Background("worker", env=self.env))

    def visitor(self):
        return httpx.Client(base_url=self.server.url, timeout=90, follow_redirects=True)

    def sign_in(self, visitor, name, password):
        form = visitor.get("/")
        csrf = re.search(r'name="csrfmiddlewaretoken" value="([^"]+)"', form.text)[1]
        fields = {"username": name, "password": password, "csrfmiddlewaretoken": csrf}
        assert visitor.post(form.url, data=fields).raise_for_status().url.path == "/"

    def request(self, method, path, token=None, headers=(), **options):
        headers = {"Authorization": f"Bearer {token or self.token}", **dict(headers)}
        return self.http.request(method, f"/api/v1{path}", headers=headers, **options)

    def api(self, method, path, **options):
        reply = self.request(method, path, **options)
        assert reply.is_success, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def get(self, path, **options):
        return self.api("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.api("POST", path, json=body, **options)

    def posts(self, run_id):
        return self.get(f"/runs/{run_id}/posts")["posts"]
