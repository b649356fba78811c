"""Its models are in `runs.models`. Django manages the tables only of apps that have this module."""
