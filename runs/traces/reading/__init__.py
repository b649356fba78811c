"""From bytes to spans, and from each span to what it says. Nothing here needs Django."""
