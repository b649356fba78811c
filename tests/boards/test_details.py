"""Format 2 commits to an entry's free strings by digest, and gives them back unchanged."""

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.chain import GENESIS, BrokenChain, Sealed, checked, seal
from boards.details import details_in
from boards.masking import Withheld
from boards.posts import Head

MARK = "§"
WORDS = st.text("ab/0 \n", max_size=4).map(lambda text: MARK + text)
KEYS = st.sampled_from(["goal", "vote", "task", "arguments", "name"]) | WORDS
VALUES = st.recursive(
    WORDS | st.none() | st.integers(0, 9) | st.just(""),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=12,
)


def chain_of(*entries):
    chain, head = [], GENESIS
    for type, data in [("opened", {}), *entries]:
        chain.append(seal(head, type, 0, data, {}))
        head = Head(head.seq + 1, chain[-1].hash)
    return chain


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES)
def test_any_free_string_comes_back_and_can_be_left_out(value):
    data = {"member": "ann", "anything": value}
    details = [
        [2, path, "[withheld]" if isinstance(each, str) else {}] for path, each in details_in(data).items()
    ]
    opened, entry, withholding = chain_of(("new", data), ("withheld", {"seqs": [], "details": details}))
    assert MARK not in entry.body
    assert entry.open().data == data

    withheld = Withheld.by([withholding.open()])
    exported = withheld.strip(2, entry)
    assert MARK not in str(exported) + str(withheld.mask(entry.open()))
    assert withheld.mask(list(checked([opened, exported, withholding]))[1]) == withheld.mask(entry.open())
    assert Withheld.from_text(withheld.as_text()) == withheld


@pytest.mark.parametrize(
    ("withholding", "problem"),
    [
        ({"seqs": [2]}, "Entry 2 lacks a text"),
        ({"seqs": [], "details": [[2, "/other", "[withheld]"]]}, "Entry 2 lacks a text"),
        ({"seqs": [], "details": [[2, "/vote", "rust"]]}, "Entry 3 is not a readable withholding"),
    ],
)
def test_a_vote_cannot_be_dropped_or_swapped_under_cover_of_a_withholding(withholding, problem):
    opened, post, last = chain_of(("post", {"vote": "go", "other": "words"}), ("withheld", withholding))
    without_vote = Sealed(post.body, post.hash, {"/other": post.texts["/other"]})
    with pytest.raises(BrokenChain, match=problem):
        list(checked([opened, without_vote, last]))


def test_a_changed_detail_is_found():
    opened, post = chain_of(("post", {"vote": "go"}))
    assert orjson.loads(post.body)["data"] == {"vote": None}
    post.texts["/vote"]["text"] = "rust"
    with pytest.raises(BrokenChain, match=r"changed text \(/vote\)"):
        list(checked([opened, post]))
