"""`make bench`: measures Swarmboard and its peers in one run, one after another, and prints the table."""

import json
import os
import subprocess
import sys
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.harness import Figures, default_environment
from benchmarks.table import table

# A peer runs in an environment of its own, with these packages.
PEERS = {
    **dict.fromkeys(
        ("peers.mlflow_traces", "peers.mlflow_otlp"), ("mlflow==3.19.0", "opentelemetry-proto", "psutil")
    ),
    # This Phoenix does not start on a later OpenTelemetry SDK.
    "peers.phoenix_otlp": ("arize-phoenix==20.26.1", "opentelemetry-sdk<1.46", "psutil"),
    "peers.autogen_team": ("autogen-agentchat==0.7.5",),
    **dict.fromkeys(("peers.inspect_debate", "peers.inspect_cpu"), ("inspect-ai==0.3.299", "openai")),
}
PARTS = (
    *("peers.mlflow_traces", "start", "interfaces", "viewers", "peers.autogen_team", "swarm"),
    *("peers.mlflow_otlp", "peers.phoenix_otlp", "traces"),
    *("hosted", "big_run", "replay", "experiment", "importing", "archive"),
    *("peers.inspect_debate", "peers.inspect_cpu", "debate", "small_servers", "many_calls"),
    *("scans", "attribution"),
)


def run_part(name: str) -> Figures:
    python = [sys.executable]
    if name in PEERS:
        uv = [
            os.environ.get("UV", "uv"),
            "run",
            "--quiet",
            "--isolated",
            "--no-project",
            "--compile-bytecode",
        ]
        python = [
            *uv,
            "--python",
            sys.executable,
            *(f"--with={package}" for package in PEERS[name]),
            "python",
        ]
    print(f"Measuring {name}…", file=sys.stderr)
    line, root = [*python, "-m", f"benchmarks.{name}"], Path(__file__).parents[1]
    figures: Figures = json.loads(subprocess.check_output(line, cwd=root, env=default_environment()))
    return figures


def main() -> None:
    parser = ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART", help=f"default: {' '.join(PARTS)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save every figure here")
    options = parser.parse_args()
    figures: Figures = {}
    for name in options.parts or PARTS:
        figures |= run_part(name)
        if options.json:
            options.json.write_text(json.dumps(figures, indent=1))
    print(table(figures))


if __name__ == "__main__":
    main()
