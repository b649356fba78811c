"""The votes of withheld posts in a rescored run.

An extractor reads each vote from the post's text. Withholding the text must not change the vote, so it is
read from what is stored, and hidden only if showing it would give the text away.
"""

from django.db.models import Q

from boards import entry_types
from boards.chain import Record
from boards.details import is_commonplace
from boards.masking import Withheld
from boards.reading import unmasked_records, withheld_in
from runs.models import Origin, Run
from runs.record.answer_key import AnswerKey, answer_key
from runs.record.frozen_spec import SPEC_SEQ
from runs.record.scoring import KeptVotes, found_in, normalised_gold


def kept_votes(run: Run, extractor: str) -> KeptVotes:
    """The votes under this extractor that cannot be read from what readers get."""
    withheld = withheld_in(run.id)
    if not withheld:
        return {}
    posts = list(unmasked_records(run.id, Q(type=entry_types.POST)))
    # An imported export lacks the withheld texts, and has brought their votes instead.
    brought = Origin.objects.filter(pk=run.id).values_list("withheld_votes", flat=True).first() or {}
    kept = {int(number): vote for number, vote in brought.get(extractor, {}).items()}
    stored_spec = next(unmasked_records(run.id, Q(seq=SPEC_SEQ))).data["spec"]
    key = answer_key(stored_spec)
    read = {post.seq: _vote_in(post, extractor, key) for post in posts if not post.withheld}

    gold, shown_gold = normalised_gold(stored_spec, extractor), normalised_gold(run.spec_data, extractor)
    shown_as = {vote: vote for seq, vote in read.items() if seq not in withheld.seqs}
    shown_as |= {gold: shown_gold, None: None}
    for post in posts:
        if post.seq not in read:
            continue
        number, vote = post.data["number"], read[post.seq]
        if vote not in shown_as:
            shown_as[vote] = vote if _gives_nothing_away(post, vote, withheld) else f"withheld in p{number}"
        if post.seq in withheld.seqs or shown_as[vote] != vote:
            kept[number] = shown_as[vote]
    return kept


def _vote_in(post: Record, extractor: str, key: AnswerKey) -> str | None:
    found = found_in(post, extractor, key)
    return found.vote or None if found else None


def _gives_nothing_away(post: Record, vote: str | None, withheld: Withheld) -> bool:
    return is_commonplace(vote or "") and "/vote" not in withheld.details.get(post.seq, {})
