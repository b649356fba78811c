import pytest

from tests.support.model_server import ModelServer


@pytest.fixture
def models():
    with ModelServer() as server:
        yield server


@pytest.fixture
def configure(settings, tmp_path):
    """Writes the operator's file, in a data folder of this test's own."""
    settings.DATA_DIR = tmp_path / "data"
    settings.DATA_DIR.mkdir()
    return (settings.DATA_DIR / "swarmboard.toml").write_text
