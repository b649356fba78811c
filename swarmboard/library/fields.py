"""Lets a result's JSON be read as attributes."""

from typing import Any


class WithFields:
    noun: str
    json: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        fields = vars(self).get("json", {})
        if name not in fields:
            raise AttributeError(f"A {self.noun} has no {name!r}. It has: {', '.join(fields)}.")
        return fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.json]
