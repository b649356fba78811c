from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.kit.markdown import MAX_CHARS, MAX_MARKS, render_markdown

TAGS = {
    "p",
    "br",
    "strong",
    "em",
    "s",
    "code",
    "pre",
    "span",
    "ul",
    "ol",
    "li",
    "blockquote",
    "hr",
    "a",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}
PIECES = [
    *"*_`[]()<>!#|~\\&\"'\n -:",
    *["```", "\n\n", "|:-|\n", "1. ", "<script>", "<img src=x onerror=y>", "javascript:", "data:"],
    *["https://example.test/", "//example.test", "&#106;", "word"],
]


class Rendered(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(render_markdown(text))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_common_markdown_is_formatted():
    html = render_markdown("**VOTE: Go**\nbecause `x`\n\n- one\n- [two](https://example.test/a)")
    assert "<strong>VOTE: Go</strong><br>" in html
    assert "<code>x</code>" in html
    assert '<li><a href="https://example.test/a"' in html


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_yields_an_active_element(text):
    for tag, attributes in Rendered(text).elements:
        assert tag in TAGS
        assert set(attributes) <= {"class", "href", "title", "rel", "target", "start", "value"}
        assert attributes.get("href", "https://").startswith(("https://", "mailto:"))


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "[x](javascript:alert(1))",
        "[x](/logout/)",
        "[note]: https://example.test/hidden",
        "3*4*5 = (2+1)*4*(5)",
        "call __init__ on *args",
        r"\(x\) &amp; \[y\] #1",
        ">" * 40 + " deep",
        "|a|\n|-|\n|shown|spare|",
        '[a](https://example.test "aside")',
    ],
)
def test_text_that_markdown_would_swallow_is_shown_as_written(text):
    assert Rendered(text).text.strip() == text


@pytest.mark.parametrize(
    "text",
    ["[" * (MAX_MARKS + 1), "**a** " + "b" * MAX_CHARS, "|a" * 99 + "\n" + "|-" * 99 + "\na" * 99],
    ids=["dense", "long", "table"],
)
def test_text_past_a_bound_is_shown_whole_and_unparsed(text):
    rendered = Rendered(text)
    assert rendered.elements == [("p", {"class": "plain-text"})]
    assert rendered.text == text


@pytest.mark.parametrize(
    "text",
    [
        "src/**/*.py and tests/**/*.py",
        "**/*.py and **/*.js",
        "a[i]*b[j] + c*[1]",
        "SELECT a.*, b.*, count(*) FROM t",
        "^.*foo.*$",
        "*.py,*.js",
        "/* a */ and /* b */",
        "| Safe | Not tried |\n|-|-|\n| a | b | Not Safe |",
    ],
)
def test_stars_in_code_and_spare_cells_are_shown_as_written(text):
    assert Rendered(text).text.strip() == text


def test_emphasis_may_hold_or_end_in_punctuation():
    html = render_markdown('**Done.** (*really*) **"Go"** ***both*** **`x`**')
    assert (html.count("<strong>"), html.count("<em>"), "*" in html) == (4, 2, False)
