"""Who decided it? Measures each member's effect on the outcome by sampling replays."""
