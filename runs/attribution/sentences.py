"""Says what an inquiry into one run found."""

from boards.posts import post_id
from boards.text import in_a_list
from runs.attribution.effects import samples_to_settle
from runs.attribution.inquiry import Finding, Inquiry


def headline(inquiry: Inquiry, answer: str) -> str:
    """Returns the finding of an inquiry whose members' samples are all in."""
    if inquiry.decisive_posts:
        found = inquiry.decisive_posts[0]
        author = next(each.author for each in inquiry.suspects if each.number == found.condition.post)
        return _without(f"{author}'s {post_id(found.condition.post or 0)}", found, answer, "with it")
    if inquiry.decisive_members:
        found = inquiry.decisive_members[0]
        return _without(f"{found.condition.mute[0]}'s posts", found, answer, "with them")
    if pair := inquiry.backing_pair:
        first, second = pair.condition.mute
        return (
            f"{first} and {second} back each other up. The group answers {answer} in "
            f"{inquiry.tally_without(first)} reruns without {first}, and in {inquiry.tally_without(second)} "
            f"without {second}, but in {pair.effect.changed} without both."
        )
    if inquiry.everybody and inquiry.everybody.decisive:
        talk = _without("any posts", inquiry.everybody, answer, "with them")
        return f"Talk mattered, but no one member or pair was shown to decide it. {talk}"
    if needed := samples_needed(inquiry):
        return f"Inconclusive: no effect stands out from chance. About {needed} samples would settle it."
    return f"Nobody decided it. The group answers {answer} about as often whoever is muted, or if all are."


def notes(inquiry: Inquiry, answer: str) -> list[str]:
    """Returns what a reader needs beside the headline."""
    said = [f"With nothing changed, the answer {answer} comes out in {inquiry.baseline} reruns."]
    others = [found.condition.mute[0] for found in inquiry.decisive_members]
    if len(others) > 1:
        said.append(f"More than one member is decisive: {in_a_list(others)}.")
    if inquiry.posts:
        said.append("Each post is compared with further reruns, made for that stage, so their counts differ.")
    if inquiry.posts and not inquiry.decisive_posts:
        said.append("No single post was shown to decide it: the member's other posts may make up for each.")
    if inquiry.narrows_to_posts and not inquiry.decisive_members:
        said.append("No post was tried, as posts are tried only for a member that is decisive.")
    return said


def samples_needed(inquiry: Inquiry) -> int | None:
    """Returns how many samples would settle the largest open effect, or None if the question is settled."""
    if inquiry.decisive_members or inquiry.backing_pair:
        return None
    tried = [*inquiry.members, *filter(None, [inquiry.everybody])]
    still_open = [each.effect for each in tried if not (each.decisive or each.effect.is_known_to_be_small)]
    if not still_open:
        return None
    return samples_to_settle(max(still_open, key=lambda effect: abs(effect.value)), inquiry.tests)


def _without(what: str, found: Finding, answer: str, otherwise: str) -> str:
    effect = found.effect
    return (
        f"Without {what}, the group answers {answer} in {effect.changed} reruns, "
        f"against {effect.baseline} {otherwise}."
    )
