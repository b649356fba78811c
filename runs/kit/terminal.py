"""Prints runs. Agents' text is never markup, and cannot send the terminal a control sequence."""

import re
import textwrap
import zlib

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from boards import entry_types
from boards.chain import Record, posted
from boards.posts import Posted, is_member, post_id
from runs.models import Run
from runs.record.results import outcome_sentence, trouble_words, vote_history
from runs.spec.money import dollars
from runs.system.address import public_url

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def stderr_console() -> Console:
    """For a command's progress, which must stay out of the result on its standard output."""
    return Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    return Text(harmless(text), style)


def one_line(text: str, style: str = "") -> Text:
    return plain(" ".join(text.split()), style)


def print_heading(console: Console, run: Run) -> None:
    facts = [run.mode, run.id, *["simulated"] * run.simulated, *["imported"] * run.imported]
    console.print(one_line(run.name, "bold") + plain(f"  {' · '.join(facts)}", "dim"))
    if run.goal and run.goal != run.name:
        console.print(plain(run.goal))
    console.print(plain(public_url() + run.get_absolute_url(), "dim"), soft_wrap=True, end="\n\n")


def print_post(console: Console, post: Posted) -> None:
    colour = _COLOURS[zlib.crc32(post.author.encode()) % len(_COLOURS)] if is_member(post.author) else ""
    facts = [
        post.kind,
        post.round and f"round {post.round}",
        post.to and f"mail to {post.to}",
        post.re_number and f"re {post_id(post.re_number)}",
        post.kind == "result" and is_member(post.author) and post.vote is None and "unparsed",
        post.cut_off and "cut off",
        post.conflicting and "conflicting votes",
        post.reused and "reused",
        post.rewritten_by and f"rewritten by {post.rewritten_by}",
    ]
    details = " · ".join(fact for fact in facts if isinstance(fact, str))
    author, details = (harmless(" ".join(text.split())) for text in (post.author, details))
    # Indented, so that no text can pass for another post's heading.
    if console.is_terminal:
        heading = Text.assemble((f"{post.id} ", "dim"), (author, f"bold {colour}"), "  ", (details, "dim"))
        console.print(heading, Padding(plain(post.text), (0, 0, 1, 4), expand=False))
    else:
        # A file has no width to wrap to, and laying a post out takes longer than storing it.
        body = textwrap.indent(harmless(post.text), " " * 4)
        print(f"{post.id} {author}  {details}\n{body}\n", file=console.file, flush=True)


def print_record(console: Console, record: Record) -> None:
    """Follows a live run: its posts, and whatever went wrong between them."""
    if record.type == entry_types.POST:
        print_post(console, posted(record))
    elif record.type == entry_types.REFUSAL and record.data["code"] == "duplicate":
        console.print(one_line(f"{record.member} holds its position.", "dim"), end="\n\n")
    elif record.data.get("setup"):
        return  # It ends the run, and the outcome gives it once for all the members that it stopped.
    elif record.type == entry_types.REFUSAL or (
        record.type == entry_types.TURN and record.data.get("failed")
    ):
        console.print(one_line(f"{record.member}: {record.texts['error']}", "yellow"), end="\n\n")
    elif record.type == entry_types.MEMBER_DROPPED:
        console.print(one_line(f"{record.member} was dropped: {record.data['reason']}.", "red"), end="\n\n")


def print_outcome(console: Console, run: Run) -> None:
    console.print(one_line(outcome_sentence(run, vote_history(run)), "bold"))
    if trouble := trouble_words(run):
        console.print(plain(trouble, "red"), soft_wrap=True)
    cost = f" · {dollars(run.cost)}" if run.cost else ""
    facts = f"{run.board.post_count} posts · {run.tokens:,} tokens{cost} · head {run.board.head_hash}"
    console.print(plain(facts, "dim"), soft_wrap=True)
