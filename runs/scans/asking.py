"""Puts a scan's question to its model."""

from collections.abc import Container

from boards.posts import post_number
from boards.text import quoted
from boards.usage import Usage
from runs.members.base import Message, Reply, TurnError
from runs.members.model import ModelMember
from runs.scans import prompts
from runs.scans.findings import Finding, Unreadable, failure, read_reply
from runs.scans.material import Material
from runs.scans.spec import FEWEST_PART_CHARS


class Asker:
    """One serves a whole scan, so that what one run shows of the model's context holds for the rest."""

    def __init__(self, model: ModelMember, system: str, part_chars: int) -> None:
        self.model, self.system, self.part_chars = model, system, part_chars

    async def read(self, material: Material, paid: Usage) -> Finding:
        """Adds each call to `paid` as it ends. Raises `TurnError` if the model gives no reply."""
        if material.result.post and material.posts[-1].withheld:
            return failure("The post is withheld.")
        while True:
            part_chars = self.part_chars
            try:
                return await self._read_in_parts(material, part_chars, paid)
            except Unreadable as error:
                return failure(str(error))
            except TurnError as error:
                length = len(material.goal) + sum(len(post.text) for post in material.posts)
                smaller = min(part_chars, length) // 2
                if error.cause != "overflow" or smaller < FEWEST_PART_CHARS:
                    raise
                self.part_chars = min(self.part_chars, smaller)

    async def _read_in_parts(self, material: Material, part_chars: int, paid: Usage) -> Finding:
        """Reads in order, carrying the finding forward.

        Parts cannot be judged apart: one may lack the check, or the change of mind, that the next one has.
        """
        parts = prompts.parts_of(material, part_chars)
        finding: Finding | None = None
        shown: set[int] = set()
        for index, part in enumerate(parts):
            shown.update(filter(None, (post_number(entry.get("id", "")) for entry in part)))
            record = prompts.user_message(material, parts, index, finding, part_chars)
            finding = await self._ask([Message("system", self.system), Message("user", record)], shown, paid)
        assert finding is not None
        return finding

    async def _ask(self, messages: list[Message], shown: Container[int], paid: Usage) -> Finding:
        reply = await self._call(messages, paid)
        try:
            return read_reply(reply.text, shown)
        except Unreadable as error:
            again = Message("user", prompts.ASK_AGAIN.format(problem=error))
        reply = await self._call([*messages, Message("assistant", reply.text or "…"), again], paid)
        try:
            return read_reply(reply.text, shown)
        except Unreadable as error:
            cut = " It was cut off, so raise max_tokens." if reply.finish_reason == "length" else ""
            raise Unreadable(
                f"The reply cannot be read, as {error}.{cut} It began: {quoted(reply.text)}"
            ) from None

    async def _call(self, messages: list[Message], paid: Usage) -> Reply:
        try:
            reply = await self.model.ask(messages)
        except TurnError as error:
            if error.paid:
                paid.add(error.paid.usage)
            raise
        paid.add(reply.usage)
        return reply
