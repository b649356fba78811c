import signal
import tracemalloc

import pytest

from runs.spec.errors import SpecError
from runs.spec.toml_text import parse_toml
from runs.system.signals import stop_on_signals

LONG = ".".join(["a"] * 20_000)


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG} = 1",
        f"[{LONG}]",
        f"x = {{{LONG} = 1}}",
        " . ".join(['"a"', "'b'"] * 10_000) + " = 1",
        f'goal = """a"""""\n{LONG} = 1',
        f"goal = 'a\\'\n{LONG} = 1",
        f'# "\n{LONG} = 1',
    ],
    ids=range(7),
)
def test_a_long_dotted_key_is_refused_in_little_memory(text):
    tracemalloc.start()
    try:
        with pytest.raises(SpecError, match="dotted parts on line"):
            parse_toml(text)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_very_many_short_keys_are_refused():
    with pytest.raises(SpecError, match="more than 250,000 tables"):
        parse_toml("\n".join(f"k{number}.a.b.c.d.e.f.g.h.i.j = 1" for number in range(26_000)))


@pytest.mark.parametrize("quotes", ['"', "'", '"""', "'''"])
def test_dots_in_text_and_comments_are_not_keys(quotes):
    assert parse_toml(f"goal = {quotes}{LONG}{quotes} # {LONG}") == {"goal": LONG}


def test_a_run_needs_no_sighup(monkeypatch):
    monkeypatch.delattr(signal, "SIGHUP")
    with stop_on_signals(hangup=True) as stop:
        signal.raise_signal(signal.SIGTERM)
    assert stop.is_set()
