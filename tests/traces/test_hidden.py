import pytest

from boards.chain import Record
from runs.traces.hidden import Hidden


@pytest.mark.parametrize(
    ("said", "key"),
    [
        ("Use sk-test-0123456789abcdef here.", "sk-test-0123456789abcdef"),
        ("Use made1upKey/K7MDENG/bPxRfi+EXAMPLE here.", "made1upKey/K7MDENG/bPxRfi+EXAMPLE"),
        ("Fetch ?key=made1upKey%2FK7MDENG%2FbPxRfi now.", "made1upKey/K7MDENG/bPxRfi"),
    ],
)
def test_a_key_in_a_withheld_text_is_kept_out_of_later_spans(said, key):
    hidden = Hidden()
    hidden.add(Record(5, "post", 0, {}, {"text": said}), texts=True, details=())
    assert hidden.removed_from(f"I was given {key} earlier.") == "I was given [withheld] earlier."
