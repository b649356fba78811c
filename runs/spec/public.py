"""The part of a spec that a share link shows. Fields are listed, so a new one is hidden until it is added."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from runs.spec.run import RunSpec

_RUN_FIELDS = (
    *("name", "mode", "goal", "rounds", "limits", "peers", "keys", "max_keys_per_member"),
    *("initiation_policy", "termination_policy", "policy_seed", "harness_mode", "routing"),
    *("protocol", "topology", "order", "window", "anonymous", "decide", "edition"),
)
_MEMBER_FIELDS = ("name", "kind", "model", "reads", "votes", "speaks", "muted")


def public_spec(spec: dict[str, Any]) -> dict[str, Any]:
    shown = _only(spec, _RUN_FIELDS)
    shown["members"] = [_only(member, _MEMBER_FIELDS) for member in spec.get("members", ())]
    if spec.get("vote") is not None:
        shown["vote"] = _only(spec["vote"], ("options", "type", "read", "compared_as", "choices"))
    if spec.get("source") is not None:
        shown["source"] = _only(spec["source"], ("format", "extractor", "marks_results"))
    if spec.get("until") is not None:
        # A verifier's command line often holds the expected answer.
        shown["until"] = [
            "check (hidden)" if line.strip().lower().startswith("check") else line for line in spec["until"]
        ]
    return shown


def unchecked_spec(shown: dict[str, Any]) -> "RunSpec":
    """What `public_spec` kept, as a spec to read. Its members lack their settings, so it cannot be run."""
    from runs.spec.members import SPEC_OF_KIND
    from runs.spec.run import Limits, RunSpec, VoteSpec

    tables: dict[str, Any] = {
        "members": [SPEC_OF_KIND[member["kind"]].model_construct(**member) for member in shown["members"]],
        "limits": Limits(**shown.get("limits", {})),
        "vote": VoteSpec(**shown["vote"]) if "vote" in shown else None,
    }
    return RunSpec.model_construct(**shown | tables)


def _only(table: dict[str, Any], names: Collection[str]) -> dict[str, Any]:
    return {name: table[name] for name in names if name in table}
