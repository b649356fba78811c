import re

import pytest
from django.db import connection
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.models import Post, Project
from boards.posts import Posted
from boards.reading import all_posts
from boards.tokens import issue_member_token
from boards.writer import write
from runs.search import finding, index
from runs.search.excerpts import excerpt
from runs.search.finding import Filters, search
from runs.search.query import parse
from runs.search.scope import Scope
from runs.search.sqlite_index import BATCH
from tests.pages.boards import chatter, debate, open_run, say
from tests.support.api import Api

pytestmark = pytest.mark.django_db

TEXTS = [
    "Rust has memory safety.",
    "Safety of memory is in Go, too",
    "C++ compiles slowly",
    "C# and C are not the same",
    "See shop/prices.py or https://example.org/a_b?x=1",
    "Ärger im CAFÉ, Привет",
    "我们使用Rust编写工具",
    "🦀crab AND (NOT) NEAR",
    "It costs 3.10, don\u2019t use A*",
    "safety " * 300 + "at last",
]
CASES = {
    "rust": [1, 7],
    "MEMORY safety": [1, 2],
    '"memory safety"': [1],
    "“safety of memory”": [2],
    "memory -rust": [2],
    'memory -"in go"': [1],
    "compil*": [3],
    "compil": [],
    "C++": [3],
    "c#": [4],
    "c": [3, 4],
    "prices.py": [5],
    "example.org": [5],
    "a_b": [5],
    "ärger café": [6],
    "ПРИВЕТ": [6],
    "编写": [7],
    "写编": [],
    "使用rust": [7],
    "crab": [8],
    "🦀": [8],
    "AND (NOT": [4, 8],
    "3.10": [9],
    "3.1": [],
    "don't": [9],
    "A*": [9],
    "rust - memory?": [1],
    '"safety at last"': [10],
    "text:rust": [],
    "%": [],
}


def numbers(user, query, **filters):
    return sorted(hit.post.number for hit in search(user, parse(query), Filters(**filters), limit=999).hits)


def fill_a_batch():
    """Has the trigger index every earlier post."""
    chatter(open_run(), range(BATCH))


@pytest.fixture(params=["just stored", "indexed"])
def texts(request):
    run = open_run()
    say(run, *(("ann", text) for text in TEXTS))
    if request.param == "indexed":
        fill_a_batch()
    return run


def test_what_each_query_finds(user, texts):
    assert {query: numbers(user, query) for query in CASES} == CASES


def test_the_index_is_what_finds_older_posts(user):
    say(open_run(), ("ann", "A needle"))
    fill_a_batch()
    fill_a_batch()
    parts = index.candidates(Post.objects.all(), parse("needle"), Scope(), 2**62)
    texts = [post.text for part in parts for post in part]
    assert "A needle" in texts
    assert len(texts) <= (BATCH if connection.vendor == "sqlite" else 1)


def test_matches_come_newest_first_from_all_over_the_index(user):
    run, numbered = open_run(), (1, 4000, 4200, 9000)
    say(run, *(("ann", f"{'Needle' if n in numbered else 'Hay'} {n}") for n in range(1, 9001)))
    assert tuple(hit.post.number for hit in search(user, parse("needle"), Filters()).hits) == numbered[::-1]


def test_any_text_is_a_query_and_finds_the_post_that_holds_it(user, signed_in):
    run = open_run()
    signs = st.sampled_from([*"\"'*-+^:(){}\\%_&|!<> \t\0é中ßİ", "OR ", "NEAR(", "ab", "1e5"])
    pasted = []

    @settings(max_examples=80)
    @given(st.lists(signs | st.characters(codec="utf-8"), max_size=12).map("".join))
    def check(text):
        assert signed_in.get("/search/", {"q": text}).context["form"].is_valid()
        pasted.append(text)

    check()
    say(run, *(("ann", f"{text} n{number}") for number, text in enumerate(pasted)))
    fill_a_batch()
    for post in all_posts(run.id):
        for query in (post.text, *post.text.split()):
            terms = parse(query)
            if terms and all(term.admits(post.text) for term in terms):
                assert post.number in numbers(user, query, run=run.id), query


def test_a_long_paste_is_shortened_and_still_found(signed_in):
    text = " ".join(f"word{number}" for number in range(200))
    say(open_run(), ("ann", text))
    response = signed_in.get("/search/", {"q": text})
    assert len(response.context["results"].hits) == 1
    assert "only its first" in response.text


def test_the_end_of_a_huge_post_is_found(user):
    with write(open_run().id) as board:
        board.declare(Posted(1, "ann", "tell", " ".join(f"w{n}" for n in range(200_000)) + " finale"))
    fill_a_batch()
    assert numbers(user, "finale") == [1]
    assert numbers(user, "overture") == []


def test_people_find_only_their_projects_posts(user, make_user, texts):
    other = Project.objects.create(slug="other", name="Other")
    eve = make_user("eve", project=other)
    assert numbers(eve, "rust") == numbers(eve, "rust", run=texts.id) == []
    assert numbers(eve, "rust", project="default") == numbers(make_user("nobody", None), "rust") == []
    assert numbers(user, "rust") == [1, 7]
    assert Api(issue_member_token(texts.id, "ann")).get("/search?q=rust").status_code == 403


def test_withheld_text_is_not_found(user, texts):
    with write(texts.id) as board:
        board.append("withheld", {"seqs": [all_posts(texts.id)[0].seq]})
    assert numbers(user, "rust") == [7]
    assert numbers(user, "withheld") == []
    assert 1 not in numbers(user, "-zebra", run=texts.id)


@pytest.mark.parametrize("indexed", [False, True])
def test_filters(user, indexed):
    agreed, live = debate(), open_run()
    say(live, ("bob", "Is it fast?", {"kind": "ask", "to": "ann"}))
    if indexed:
        fill_a_batch()
    assert numbers(user, "fast") == [1, 1, 2]
    assert numbers(user, "fast", run=agreed.id) == numbers(user, "fast", outcome="correct") == [1, 2]
    assert numbers(user, "fast", member="bob") == [1, 2]
    assert numbers(user, "fast", kind="ask") == [1]
    assert numbers(user, "", member="bob", run=agreed.id) == [2, 3]


@pytest.mark.parametrize("examined", [20_000, 7])
def test_paging_hands_over_each_match_once(user, monkeypatch, examined):
    monkeypatch.setattr(finding, "MAX_EXAMINED", examined)
    say(open_run(), *(("ann", f"Remark {n} {'odd' * (n % 2)}") for n in range(1, 401)))
    api, path, found = Api(user), "/search?q=remark+-odd&limit=30", []
    while path:
        page = api.get(path).json()
        found += [hit["post"]["id"] for hit in page["results"]]
        path = page["next"] and page["next"].partition("/api/v1")[2]
    assert found == [f"p{n}" for n in range(400, 0, -2)]


def test_matches_are_marked_escaped_and_linked(signed_in, user):
    run = open_run()
    say(run, ("ann", "<script>Rust</script> is rusty"))
    html = signed_in.get("/search/?q=rust").text
    assert "&lt;script&gt;<mark>Rust</mark>&lt;/script&gt; is rusty" in html
    assert f'href="/runs/{run.id}/posts/p1/?q=' in html
    [hit] = Api(user).get("/search?q=rust").json()["results"]
    assert [piece["text"] for piece in hit["excerpt"] if piece["match"]] == ["Rust"]
    assert hit["url"].endswith(f"/runs/{run.id}/posts/p1/")


def test_an_excerpt_is_the_text_around_the_first_match():
    pieces = excerpt("filler " * 100 + "memory safety" + " filler" * 100, parse('"memory safety" safety'))
    assert [piece.text for piece in pieces if piece.match] == ["memory safety"]
    assert pieces[0].text == pieces[-1].text[-1] == "…"
    assert pieces[1].text.startswith("filler")


@pytest.mark.parametrize("query", ["kind=nope", "before=x", "limit=0", f"before={'9' * 30}"])
def test_a_bad_filter_is_named(user, signed_in, query):
    name = query.partition("=")[0]
    assert Api(user).get(f"/search?q=a&{query}").json()["problems"][0]["field"] == name
    assert f"<code>{name}</code>" in signed_in.get(f"/search/?q=a&{query}").text


def test_a_pasted_flag_is_explained_and_found_in_one_click(signed_in):
    say(open_run(), ("ann", "Then run ls -la here."))
    link = re.search(r'href="(.*?)">Look for the text as typed', signed_in.get("/search/?q=run+ls+-la").text)[
        1
    ]
    assert "<mark>run ls -la</mark>" in signed_in.get(f"/search/{link}").text
