"""Runs the commands and the proxy configuration of compose.yaml directly, with no container engine."""

import json
import re
import shutil
import ssl
from string import Template

import httpx
import pytest
import yaml
from websockets.sync.client import connect

from tests.support.processes import ROOT, Background, eventually, free_port
from tests.support.requiring import require
from tests.support.services import listening

COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text())
ON_LOOPBACK_ONLY = """{
  admin off
  default_bind 127.0.0.1
  skip_install_trust
  auto_https disable_redirects
}
"""


def start_stack(hosted, folder):
    port = free_port()
    url = hosted.env["SWARMBOARD_URL"] = f"https://localhost:{port}"
    caddyfile = Template(COMPOSE["configs"]["caddyfile"]["content"]).substitute(SWARMBOARD_URL=url)
    # Before anything has set the database up, as the services all start at once.
    for _ in range(COMPOSE["services"]["worker"]["deploy"]["replicas"]):
        hosted.enter_context(Background(*COMPOSE["services"]["worker"]["command"], env=hosted.env))
    for name in ("web-1", "web-2"):
        subcommand, *arguments = COMPOSE["services"][name]["command"]
        web = hosted.serve(
            *[word.replace("0.0.0.0", "127.0.0.1") for word in arguments], subcommand=subcommand
        )
        caddyfile = caddyfile.replace(f"{name}:8000", f"127.0.0.1:{web.port}")
    (folder / "Caddyfile").write_text(ON_LOOPBACK_ONLY + caddyfile)
    homes = {"XDG_DATA_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    hosted.enter_context(Background("run", command=["caddy"], cwd=folder, env=homes))
    eventually(lambda: listening(port) and list(folder.glob("caddy/certificates/local/localhost/*.json")))
    return url, ssl.create_default_context(cafile=folder / "caddy/pki/authorities/local/root.crt")


def test_the_stack_serves_a_live_run_through_tls(hosted, tmp_path):
    require(shutil.which("caddy"), "Caddy is not installed")
    url, trust = start_stack(hosted, tmp_path)
    link = hosted.command("login", "ada").stdout.strip()
    with httpx.Client(base_url=url, verify=trust, headers={"Origin": url}, timeout=60) as browser:
        csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(link).text)[1]
        signed_in = browser.post(link, data={"csrfmiddlewaretoken": csrf})
        assert all("Secure" in cookie for cookie in signed_in.headers.get_list("set-cookie"))
        archive = browser.get("/")
        assert (archive.status_code, archive.headers["strict-transport-security"]) == (
            200,
            "max-age=31536000",
        )
        assert browser.get("/static/css/base.css").status_code == 200

        hosted.webs[0].kill()
        members = [{"name": "ann", "kind": "script", "replies": ["VOTE: Go"]}]
        bearer = {"Authorization": f"Bearer {hosted.token}"}
        run = browser.post("/api/v1/runs", json={"goal": "Pick.", "members": members}, headers=bearer).json()
        assert run["url"] == f"{url}/runs/{run['id']}/"
        cookie = {"Cookie": f"sessionid={browser.cookies['sessionid']}"}
    address = f"{url.replace('https', 'wss')}/ws/runs/{run['id']}"
    with connect(address, ssl=trust, origin=url, additional_headers=cookie, proxy=None) as socket:
        assert eventually(lambda: json.loads(socket.recv(60))["posts"])[0]["text"] == "VOTE: Go"

    plain = httpx.get(f"{hosted.webs[1].url}/", headers={"X-Forwarded-Proto": "http"})
    assert (plain.status_code, plain.headers["location"][:8]) == (301, "https://")
    assert httpx.get(f"{hosted.webs[1].url}/healthz", headers={"Host": "other.example"}).status_code == 400


def test_the_deployment_check_is_clean(hosted):
    hosted.env["SWARMBOARD_URL"] = "https://boards.example.org"
    checked = hosted.command("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SWARMBOARD_URL", "boards.example.org"),
        ("SWARMBOARD_URL", "https://example.org/boards"),
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/boards"),
        ("DATABASE_URL", "postgresql://me:hunter2#/@127.0.0.1/boards"),
        ("REDIS_URL", "127.0.0.1:6379"),
        ("SWARMBOARD_LOG_LEVEL", "loud"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not_shown(local, variable, value):
    local.env[variable] = value
    refused = local.command("list")
    assert (refused.returncode, refused.stderr.split()[0]) == (2, variable)
    assert "hunter2" not in refused.stderr
