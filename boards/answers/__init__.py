"""The parts of the one reader of answers. Other packages use it through `boards.votes`."""
