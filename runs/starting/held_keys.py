"""Who holds which key, read from the record."""

from dataclasses import dataclass

from django.db.models import Q

from boards import entry_types
from boards.posts import WITHHELD, post_id
from boards.reading import posts_of, records, withheld_seqs
from runs.models import Run


@dataclass(frozen=True, slots=True)
class Key:
    key: str
    holder: str | None = None
    post: str | None = None
    """The post that last took or released it."""
    forced: bool = False
    """It was released because its holder was dropped."""


def keys_of(run: Run) -> list[Key]:
    """The run's listed keys, and any other that was ever taken. Those held come first."""
    grants = list(records(run.id, Q(type=entry_types.KEY)))
    keys = {name: Key(name) for name in run.spec_data.get("keys") or ()}
    if not grants:
        return list(keys.values())
    # A grant's post comes straight after it, and its text is the key.
    numbers = dict(posts_of(run.id).filter(kind__in=("claim", "release")).values_list("seq", "number"))
    withheld = withheld_seqs(run.id)
    hidden = {grant.data["key"] for grant in grants if {grant.seq, grant.seq + 1} & withheld}
    for grant in grants:
        name, number = grant.data["key"], numbers.get(grant.seq + 1)
        keys[name] = Key(
            WITHHELD if name in hidden else name,
            grant.member if grant.data["action"] == "take" else None,
            post_id(number) if number else None,
            grant.data.get("forced", False),
        )
    return sorted(keys.values(), key=lambda key: key.holder is None)
