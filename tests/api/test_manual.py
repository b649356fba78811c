"""Runs the examples on the manual's pages about the interfaces."""

import json
import os
import shutil
import subprocess
import sys

from tests.support.manual import blocks
from tests.support.requiring import require


def output(command, **env):
    return subprocess.run(
        command, env={**os.environ, **env}, capture_output=True, text=True, check=True
    ).stdout


def test_a_run_is_started_with_curl_and_brought_to_agreement_over_a_socket(site):
    require(shutil.which("curl"), "curl is not installed")
    start = blocks("open-runs", "sh")[0]
    env = {"SWARMBOARD_URL": site.server.url}
    run = json.loads(output(["sh", "-c", start[start.index("curl") :]], TOKEN=site.token, **env))
    ann, bob = ({**env, "SWARMBOARD_RUN": run["id"], "SWARMBOARD_TOKEN": t} for t in run["tokens"].values())
    post, read = blocks("http-api", "sh")
    assert json.loads(output(["sh", "-c", post], **ann))["ok"]
    assert json.loads(output(["sh", "-c", read], **bob))["posts"][0]["from"] == "ann"
    assert "'closed': True" in output([sys.executable, "-c", blocks("websocket", "python")[0]], **bob)
