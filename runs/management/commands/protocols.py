from typing import Any

from runs.kit.commands import SwarmboardCommand
from runs.spec.protocols import protocols


class Command(SwarmboardCommand):
    help = "List the published designs that a spec can name as its protocol."

    def needs_database(self, options: dict[str, Any]) -> bool:
        return False

    def handle(self, *args: Any, **options: Any) -> None:
        if self.json:
            self.print_json([protocol.as_json() for protocol in protocols().values()])
            return
        console = self.console()
        for protocol in protocols().values():
            console.print(f"{protocol.name}: {protocol.title}", style="bold")
            console.print(
                f"{protocol.summary}\nAfter {protocol.citation}.\nHow it differs: {protocol.departs}\n"
            )
        console.print('Name one in a spec, as in protocol = "debate@1". The spec\'s own fields go on top.')
