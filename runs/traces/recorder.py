"""Turns one conversation's spans, taken in order, into posts and evidence. Live spans and files share it."""

from collections import defaultdict
from typing import Any, Protocol

from boards import entry_types
from boards.chain import Record
from boards.spans import from_spans, to_spans
from boards.text import storable
from runs.traces import entry_types as types
from runs.traces.costs import with_cost
from runs.traces.grouping import Arrival
from runs.traces.prompts import prompt_text
from runs.traces.reading import frameworks
from runs.traces.reading.messages import ToolUse
from runs.traces.reading.spans import NS_PER_MS, Sender, as_text
from runs.traces.reading.steps import Role, Step, handoff_target
from runs.traces.speakers import member_name
from runs.traces.spoken import Posts
from runs.traces.texts import SHORTEST_KEPT, Texts
from runs.traces.tool_calls import Asked, ToolCalls, as_in_a_tool
from runs.traces.trees import Node

MOST_LONG_ATTRIBUTES = 200


class Sink(Protocol):
    """Where the entries go. `at` is in milliseconds since the conversation began."""

    id: str

    @property
    def seq(self) -> int:
        """That of the newest entry."""

    def post(self, author: str, text: str, at: int) -> None: ...

    def append(self, type: str, data: dict[str, Any], texts: dict[str, str], at: int) -> None: ...


class Recorder:
    sink: Sink

    def __init__(self, began_ms: int) -> None:
        self.began_ms = began_ms
        self.posts = Posts()
        self.texts = Texts(self.posts)
        self._tool_calls = ToolCalls()
        self._lead_up: dict[str, list[int]] = defaultdict(list)
        """For each member, the entries of what it has done since its last post."""
        self._handed_on: dict[str, list[int]] = defaultdict(list)
        self._settings_given: set[str] = set()
        self._resource: dict[str, Any] | None = None
        self._at = 0

    def has_post(self, text: str) -> bool:
        return text in self.posts.by_text

    def record(self, arrival: Arrival) -> None:
        step, node = arrival.step, arrival.node
        self._at = max(0, step.span.end // NS_PER_MS - self.began_ms)
        node.recorded, node.board = True, self.sink.id
        agent = arrival.tree.agent_of(node) or ""
        if step.role is Role.OTHER:
            self._add_span(types.OTHER_SPAN, step, agent and member_name(agent), {}, {})
            return
        member = member_name(agent or step.span.sender.service)
        if step.tool:
            self._record_tool(arrival, step.tool, member)
        else:
            self._record_call(arrival, member)

    def catch_up(self, record: Record) -> None:
        """Takes in an entry that this recorder did not write, as after a restart."""
        data, member = record.data, record.member
        if record.type == entry_types.POST:
            self.posts.add(member, record.texts["text"], record.at)
            self._take_lead_up(member)
        elif record.type == entry_types.DELIVERY:
            self.posts.read[member].update(from_spans(data["posts"]))
        elif record.type == types.CONTENT_OFF:
            self._settings_given.add(data["setting"])
        elif record.type in types.CALLS:
            asked = Asked(record.seq, member, data["tool"], data.get("call_id", ""), data.get("to", ""))
            asked.has_span, asked.has_result = "span" in record.texts, "result" in record.texts
            self._note_call(asked, data.get("post", 0))
        elif record.type == types.TOOL_OUTPUT:
            if call := self._tool_calls.at(record.seq - data["call_back"]):
                call.has_span |= "span" in record.texts
                call.has_result |= "result" in record.texts
        elif record.type == types.MODEL_CALL and "post" not in data:
            self._lead_up[member].append(record.seq)

    def _record_call(self, arrival: Arrival, member: str) -> None:
        """A model's call, or an agent's whole turn. Either may hold the message, and both often do."""
        step, node, tree = arrival.step, arrival.node, arrival.tree
        is_model = step.role is Role.MODEL
        twins = [each for each in (tree.same_call(node) if is_model else tree.below(node)) if each.recorded]
        prompt = prompt_text(step.prompt)
        if is_model:
            self._add_results_from_prompt(step, member)

        data: dict[str, Any] = {}
        texts = {"prompt": prompt}
        is_repeat = self._is_repeat(arrival, twins, member)
        if step.speaks and not is_repeat and not frameworks.only_chooses_speakers(member):
            self._add_posts(step, node, member, prompt)
            seq = self.sink.seq + 1
            data["post"] = node.post
            if lead_up := self._take_lead_up(member):
                data["lead_up"] = [seq - earlier for earlier in lead_up]
        else:
            texts["reply"] = "\n\n".join(said.text for said in step.reply if said.text)
            if is_repeat and is_model and (post := self._post_of_turn(arrival)):
                data["post"] = post
        texts["reasoning"] = "\n\n".join(said.reasoning for said in step.reply if said.reasoning)

        turns = () if not is_model else (each for each in tree.above(node) if each.role == Role.AGENT)
        if step.usage and not any(each.counted for each in (*twins, *turns)):
            node.counted = True
            data["usage"] = with_cost(step)
        if step.model and (is_model or node.counted):
            data["model"] = step.model
        is_own_call = is_model and (node.counted or not twins)
        is_call = is_own_call or node.counted or "post" in data
        self._add_span(types.MODEL_CALL if is_call else types.OTHER_SPAN, step, member, data, texts)
        if is_call and "post" not in data:
            self._lead_up[member].append(self.sink.seq)
        if is_model:
            self._add_requests(step, node, twins, member, data.get("post", 0))
        if is_own_call and step.lacks_content and not arrival.tree.same_call(node):
            self._note_missing_content(step)

    def _is_repeat(self, arrival: Arrival, twins: list[Node], member: str) -> bool:
        """Whether another span has already given this reply, or is the better source for it."""
        step, tree = arrival.step, arrival.tree
        if not step.speaks:
            return False
        given = [each for each in twins if each.post]
        if step.role is Role.MODEL:
            outer = {each.id for each in tree.above(arrival.node)} if given else set()
            is_given = any(each.id not in outer or self._gave(each, step) for each in given)
            return is_given or bool(self._post_of_turn(arrival))
        return any(
            member_name(tree.agent_of(each) or "") == member or self._gave(each, step) for each in given
        )

    def _post_of_turn(self, arrival: Arrival) -> int:
        """The post that an agent's span above this call has made of the same reply, if that came first."""
        turns = (each for each in arrival.tree.above(arrival.node) if each.role == Role.AGENT and each.post)
        return next((turn.post for turn in turns if self._gave(turn, arrival.step)), 0)

    def _gave(self, node: Node, step: Step) -> bool:
        if node.board != self.sink.id:
            return False
        return self.posts.all[node.post - 1].text in (said.text.strip() for said in step.reply)

    def _add_posts(self, step: Step, node: Node, member: str, prompt: str) -> None:
        began = step.span.start // NS_PER_MS - self.began_ms
        if read := self.posts.newly_read(member, prompt, max(0, began)) if prompt else None:
            handed = {"member": member, "after": 0, "cursor": read[-1], "posts": to_spans(read)}
            self.sink.append(entry_types.DELIVERY, {**handed, "inferred": True}, {}, self._at)
        for said in step.reply:
            if text := storable(said.text).strip():
                text = self.texts.hidden.removed_from(text, is_post=True)
                self.sink.post(member, text, self._at)
                node.post = self.posts.add(member, text, self._at)

    def _add_requests(self, step: Step, node: Node, twins: list[Node], member: str, post: int) -> None:
        if not any(twin.call for twin in twins):
            for said in step.reply:
                for call in said.calls:
                    node.call = self._add_tool_call(call, member, post, None).seq

    def _note_missing_content(self, step: Step) -> None:
        """Says once which setting would have sent the messages."""
        setting = frameworks.content_setting(step.span)
        if setting not in self._settings_given:
            self._settings_given.add(setting)
            self.sink.append(types.CONTENT_OFF, {"setting": setting}, {}, self._at)

    def _record_tool(self, arrival: Arrival, tool: ToolUse, member: str) -> None:
        step, node, tree = arrival.step, arrival.node, arrival.tree
        # A framework and its instrumentation may each make a span for the tool, one inside the other.
        inner = (self._tool_calls.at(each.call) for each in tree.children(node) if each.board == node.board)
        asked = next((each for each in inner if each and each.has_span and each.name == tool.name), None)
        asked = asked or self._tool_calls.run_by(tool, member)
        if asked is None:
            asked = self._add_tool_call(tool, member, 0, step)
        else:
            data = {"call_back": self.sink.seq + 1 - asked.seq}
            texts = {"arguments": tool.arguments, "result": tool.result or ""}
            self._add_span(types.TOOL_OUTPUT, step, asked.member, data, texts)
        node.call, asked.has_span = asked.seq, True
        asked.has_result |= bool(tool.result)

    def _add_tool_call(self, call: ToolUse, member: str, post: int, step: Step | None) -> Asked:
        """`step` is the tool's own span, for a call that no model was seen to ask for."""
        target = handoff_target(call)
        asked = Asked(self.sink.seq + 1, member, call.name, call.id, target and member_name(target))
        optional = {"call_id": call.id, "to": asked.hands_to, "post": post}
        data = {"tool": call.name, **{name: value for name, value in optional.items() if value}}
        type = types.HANDOFF if target else types.TOOL_CALL
        texts = {"arguments": call.arguments, "result": call.result or ""}
        if step:
            self._add_span(type, step, member, data, texts)
        else:
            self._add(type, member, data, texts)
        self._note_call(asked, post)
        return asked

    def _note_call(self, asked: Asked, post: int) -> None:
        self._tool_calls.add(asked)
        if post:
            return
        self._lead_up[asked.member].append(asked.seq)
        if asked.hands_to:
            # An agent that only passes the work on has no post to show this under. Its successor has.
            lead_up = self._take_lead_up(asked.member)
            self._handed_on[as_in_a_tool(asked.hands_to)] += lead_up

    def _take_lead_up(self, member: str) -> list[int]:
        handed_on = self._handed_on.pop(as_in_a_tool(member), []) if self._handed_on else []
        return handed_on + self._lead_up.pop(member, [])

    def _add_results_from_prompt(self, step: Step, member: str) -> None:
        results = {result.id: result.result for said in step.prompt for result in said.results}
        awaited = self._tool_calls.awaiting_results(member) if results else {}
        for call_id, asked in awaited.items():
            if result := results.get(call_id):
                asked.has_result = True
                data = {"call_back": self.sink.seq + 1 - asked.seq, "inferred": True}
                self._add(types.TOOL_OUTPUT, member, data, {"result": result})

    def _add_span(
        self, type: str, step: Step, member: str, data: dict[str, Any], texts: dict[str, str]
    ) -> None:
        """Records all of a span. Each long attribute is a text of its own, so that it can be copied from."""
        span, attributes = step.span, step.rest
        lineages: dict[str, tuple[str, str, str]] = {}
        if span.events:
            attributes = {**attributes, "(events)": span.events}
        for key, value in attributes.items():
            is_long = isinstance(value, str | list | dict) and len(as_text(value)) >= SHORTEST_KEPT
            if is_long and len(lineages) < MOST_LONG_ATTRIBUTES:
                name = f"attribute {len(lineages) + 1}"
                texts[name], lineages[name] = as_text(value), (key, member, span.name)
        if lineages:
            attributes = attributes | {lineage[0]: f"⟦{name}⟧" for name, lineage in lineages.items()}
        described = {"name": span.name, "trace": span.trace, "id": span.id, "parent": span.parent}
        facts = {"start": span.start, "end": span.end, **self._sender_facts(span.sender)}
        links = {"links": span.links} if span.links else {}
        texts["span"] = as_text({**described, **facts, **links, "attributes": attributes})
        if span.error is not None:
            data["failed"], texts["error"] = True, span.error
        data["ms"] = (span.end - span.start) // NS_PER_MS
        self._add(type, member, data, texts, lineages)

    def _sender_facts(self, sender: Sender) -> dict[str, Any]:
        """A resource is given only where it differs from that of the span before."""
        if sender.resource == self._resource:
            return {"scope": sender.scope}
        self._resource = sender.resource
        return {"scope": sender.scope, "resource": sender.resource}

    def _add(
        self,
        type: str,
        member: str,
        data: dict[str, Any],
        texts: dict[str, str],
        lineages: dict[str, tuple[str, str, str]] | None = None,
    ) -> None:
        seq, stored, pieces = self.sink.seq + 1, {}, {}
        for name, text in texts.items():
            if text:
                lineage = lineages.get(name) if lineages else None
                stored[name], own_pieces = self.texts.to_store(seq, name, text, lineage or (name, member))
                if own_pieces:
                    pieces[name] = own_pieces
        if member:
            data["member"] = member
        if pieces:
            data["pieces"] = pieces
        self.sink.append(type, data, stored, self._at)
