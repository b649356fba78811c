"""Frameworks that are too heavy for CI. Run `pytest tests/traces/heavy_frameworks.py`; uv installs each."""

import os
import sys

import pytest

from runs.traces.tokens import exporter_settings
from tests.traces.running import observed, run_program

AUTOGEN = ("autogen-agentchat==0.7.5", "autogen-ext[openai]==0.7.5")
CASES = {
    "AutoGen's own spans": ("autogen_team.py", *AUTOGEN, "openinference-instrumentation-openai"),
    "AutoGen with OpenInference": (
        "autogen_team.py",
        *AUTOGEN,
        "openinference-instrumentation-autogen-agentchat",
    ),
    "OpenAI Agents SDK": (
        "openai_agents_team.py",
        "openai-agents",
        "openinference-instrumentation-openai-agents",
    ),
    "LangGraph with OpenLLMetry": (
        *("langgraph_team.py", "langgraph", "langchain", "langchain-openai"),
        "opentelemetry-instrumentation-langchain",
    ),
}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_framework_gives_its_own_result(server, exporter, case):
    program, *packages = *case, "opentelemetry-distro", "opentelemetry-exporter-otlp-proto-http"
    uv = [
        os.environ.get("UV", "uv"),
        "run",
        "--quiet",
        "--isolated",
        "--no-project",
        "--python",
        sys.executable,
    ]
    launcher = [*uv, *(f"--with={package}" for package in packages), "opentelemetry-instrument", "python"]
    variables = exporter_settings(exporter.token) | {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url}
    said, tokens = run_program(program, variables, launcher)
    assert observed() == (said, tokens)
    assert len(said) >= 3
