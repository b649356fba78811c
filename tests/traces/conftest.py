import pytest

from tests.support.spans import Exporter


@pytest.fixture
def exporter(project, user):
    return Exporter(project, user)
