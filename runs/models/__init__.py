"""The rows that every layer may read. Share links and origins keep the app labels that own their tables."""

from runs.models.leased import Leased
from runs.models.origin import Origin
from runs.models.run import END_REASONS, Run, Status
from runs.models.server_share import ServerShare
from runs.models.share_links import SharedRun, ShareLink

__all__ = ["END_REASONS", "Leased", "Origin", "Run", "ServerShare", "ShareLink", "SharedRun", "Status"]
