import re
import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.journey.installing import Installed
from tests.support.processes import ROOT, eventually
from tests.support.requiring import require

pytestmark = pytest.mark.timeout(900)

RUNS = ("The bat and the ball", "Replay of Three quoters meet", "Release notes", "SmolLM2-360M: cat or dog?")


def link_of(demo):
    return eventually(lambda: re.search(r"http://\S+", demo.output))[0]


def test_from_a_git_url_the_demo_has_its_templates_and_styles(tmp_path):
    require((ROOT / ".git").exists(), "This is not a git checkout")
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "origin"], check=True)
    installed = Installed(f"git+{(tmp_path / 'origin').as_uri()}", tmp_path / "home")
    with installed.serve("demo") as demo, httpx.Client(base_url=demo.url) as client:
        styles = re.findall(r'rel="stylesheet" href="(.*?)"', client.get(link_of(demo)).text)
        assert len(styles) > 1
        assert {client.get(path).headers["content-type"].partition(";")[0] for path in styles} == {"text/css"}


def test_from_the_wheel_every_kind_of_page_in_the_demo_passes_axe(installed, visitors):
    with installed.serve("demo") as demo:
        page = visitors.new(link_of(demo))
        expect(page.locator("#p2")).to_be_visible()
        paths = [page.url, "/", "/search/?q=ball", "/admin/", "/admin/runs/run/"]
        page.goto("/")
        for name in RUNS:
            paths.append(
                page.get_by_role("link", name=re.compile(f"^{re.escape(name)}")).get_attribute("href")
            )
        visitors.check_linked_pages(page, *paths)
        assert "INFO" not in demo.output
    assert not visitors.faults, "\n".join(visitors.faults)
    assert {"run-graph", "run-evidence-entry", "experiment-audit", "withhold-post"} <= visitors.checked
