import pytest


@pytest.fixture(autouse=True)
def _workspaces(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMBOARD_WORKSPACES", str(tmp_path / "workspaces"))
