"""Skips a test whose program is missing, except in CI."""

import os

import pytest


def require(found, reason):
    """Skips where a program is missing. In CI, which installs them all, that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("SWARMBOARD_SKIP_NOTHING") else pytest.skip)(reason)
    return found
