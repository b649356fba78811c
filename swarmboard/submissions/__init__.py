"""What happens to every form that a browser sends: it is acted on once, and survives a lapsed session."""
