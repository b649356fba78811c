"""The small program that stands between Swarmboard and each command, to confine it and to clean up after it.

It starts for every turn, so it imports only quick parts of the standard library, and nothing else of ours.
"""
