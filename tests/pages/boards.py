import re

from boards.writer import write
from tests.support.runs import external, finished_run, new_run, script


def open_run(*names, **fields):
    limits = {"max_posts": 20_000, "max_posts_per_member": 20_000, "max_post_chars": 50_000}
    members = map(external, names or ("ann", "bob"))
    members = fields.pop("members", members)
    return new_run(*members, **{"mode": "open", "limits": limits, **fields})


def say(run, *posts):
    """Each post is `(author, text)`, or `(author, text, other fields)`."""
    with write(run.id) as board:
        for author, text, *more in posts:
            outcome = board.post(author, {"kind": "tell", "text": text, **dict(*more)})
            assert outcome.ok, outcome
    return outcome.post


def chatter(run, numbers):
    say(run, *((("ann", "bob")[number % 2], f"Remark {number}") for number in numbers))


def debate(**fields):
    return finished_run(
        script("ann", "VOTE: Rust\nIt starts **fast**.", "VOTE: Rust\nIt starts **fast**."),
        script("bob", "VOTE: Go\nIt builds fast.", "RE: p1\nVOTE: Rust\nYou convinced me."),
        **{"vote": {"options": ["Rust", "Go"], "gold": "Rust"}, **fields},
    )


def numbers(response):
    return [int(number) for number in re.findall(r'<article class="post[^>]* id="p(\d+)"', response.text)]
