import pytest

from tests.support.slow_line import slow_down


@pytest.fixture
def slow_page(page):
    """A signed-in tab with 200 ms of latency, whose scripts must raise nothing."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: dialog.accept())
    yield slow_down(page, 200)
    assert errors == []
