class TypedFloat(float):
    """A number in a spec that remembers how it was written, so that a gold answer of 3.10 is not 3.1."""

    def __init__(self, typed: str) -> None:
        self.typed = typed
