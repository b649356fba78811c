"""The Python API. Each function has a module here, and a line in `swarmboard/__init__.py`."""
