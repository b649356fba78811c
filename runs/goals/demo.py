"""The demo's goal run: scripted members claim too early, and a real verifier sends them back to work."""

from boards.models import Project
from runs.engine.driving import drive
from runs.engine.lifecycle import create_run
from runs.engine.workspace import remove_workspace
from runs.spec.run import parse_spec

_CHECK = """posts=$(cat); status=0
for heading in Added Fixed Upgrading; do
  case "$posts" in
    *"**$heading**"*) echo "ok       $heading" ;;
    *) echo "MISSING  $heading"; status=1 ;;
  esac
done
exit $status"""

_REPLIES = {
    "editor": [
        "@writer, please list what is new in 2.0. I will collect the fixes.",
        "RE: p2\n**Fixed**\n\n- Exports no longer lose their last row.\n- Dates keep their time zone.\n\n"
        "@tester, does that match what you saw?",
        "DONE",
        "We left out the upgrade steps. @tester, you ran the migration: can you write them?",
        "DONE",
    ],
    "writer": [
        "RE: p1\n**Added**\n\n- Saved searches.\n- A dark theme.\n\nOver to you, @editor.",
        "DONE",
        "",
        "DONE",
    ],
    "tester": [
        "RE: p3\nIt does. I reproduced both on 1.9, and neither on 2.0. That is all from me, @editor.",
        "DONE",
        "",
        "**Upgrading**\n\n1. Back up the database.\n2. Run `app migrate`.\n\n@editor, please read it over.",
        "DONE",
    ],
}


def add_to_demo(project: Project) -> None:
    spec = {
        "name": "Release notes, with a repair round (scripted)",
        "mode": "goal",
        "goal": "Write the release notes for version 2.0, under the headings Added, Fixed and Upgrading.",
        "initiation_policy": "random-single",
        "policy_seed": 7,
        "termination_policy": "all-agents",
        "routing": "mentions-only",
        "until": [f"check {_CHECK}", "after 5m"],
        "members": [{"name": name, "kind": "script", "replies": lines} for name, lines in _REPLIES.items()],
    }
    run = create_run(parse_spec(spec), project, trusted=True)
    drive(run)
    remove_workspace(run.id)
