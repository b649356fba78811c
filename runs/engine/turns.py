"""One member's turn: hand it the new posts, call it, record the reply, and then act on it."""

from functools import cache, partial

from boards import entry_types
from boards.chain import Record
from boards.spans import to_spans
from boards.tokens import issue_member_token
from boards.visibility import Delivery
from boards.writer import Writer
from runs.engine import prompts
from runs.engine.acting import Acting
from runs.engine.jobs import Job, Jobs
from runs.engine.losses import loss_facts
from runs.engine.shared_calls import SharedCalls
from runs.engine.turn_source import TurnSource
from runs.engine.watched_workspace import WatchedMember, watched_workspace
from runs.engine.wording import Wording
from runs.engine.workspace import has_workspace, workspace_of
from runs.members.base import Member, Reply, Turn, TurnError
from runs.members.build import Unusable, build_member
from runs.models import Run
from runs.record.transcript import Call, Transcript, reply_facts, reply_texts
from runs.spec.arrangement import seating_of
from runs.spec.members import ModelSpec
from runs.spec.private_addresses import without_private_addresses
from runs.spec.run import RunSpec
from runs.system.address import public_url

FAILURES_TO_DROP = 3


class Turns:
    acting = Acting

    def __init__(self, run: Run, transcript: Transcript, jobs: Jobs, source: TurnSource) -> None:
        self.source = source
        self.run, self.spec, self.transcript, self.jobs = run, run.spec, transcript, jobs
        self.seats = {member.name: member for member in run.spec.members}
        self.watched = watched_workspace(run)
        self.shared_calls: SharedCalls | None = None
        """Set for a run that may take replies which others have paid for."""
        self.member = cache(self.build)
        self._environment = cache(self._issue_credentials)
        self._opening = cache(self.opening)
        self._wording: Wording | None = None
        # The spec works these out afresh each time that it is asked.
        self._roster = seating_of(run.spec).known_as(tuple(self.seats))
        self._vote_rule = run.spec.vote_rule
        # A turn follows a new round or a new post, so a driver that gives more would never stop.
        self._most_turns = run.spec.rounds + run.spec.caps.max_posts
        self._turn_seconds = run.spec.turn_seconds
        self._workspace = str(workspace_of(run.id, run.spec)) if has_workspace(run.spec) else run.spec.folder

    def build(self, name: str) -> Member:
        if problem := self.source.why_not_callable(self.seats[name]):
            return Unusable(problem)
        member = build_member(self.seats[name], self.spec, trusted=self.run.trusted)
        watched = self.seats[name].declared.runs_program and self.watched
        return WatchedMember(member, watched) if watched else member

    def begin(self, board: Writer, name: str, closing_words: str = "", *, attempt: int = 0) -> None:
        """Records the prompt, and queues the call. The goal goes with the first one that is answered."""
        conversation = self.transcript.conversations[name]
        if conversation.turns > self._most_turns:
            raise RuntimeError(f"It gave {name} more turns than the run's rounds and posts allow.")
        prompt, cursor = self._prompt(board, name, closing_words, attempt)
        started: entry_types.TurnStarted = {
            "member": name,
            "round": board.state.round,
            "turn": conversation.turns - (attempt > 0),
            "attempt": attempt,
            "cursor": cursor,
            "window": self.spec.window,
            "prompt": prompt,
        }
        self.queue(self.transcript.calls[entry_types.TURN_STARTED.write(board, started).seq])

    def _prompt(
        self, board: Writer, name: str, closing_words: str, attempt: int
    ) -> tuple[dict[str, object], int]:
        """Hands over the new posts. Returns what the call adds to the prompt, and the cursor."""
        conversation = self.transcript.conversations[name]
        seat, round, wording = self.seats[name], board.state.round, self.wording(board)
        around = None if attempt else wording.own_request(seat, round, is_first=not conversation.calls)
        if around:
            prompt: dict[str, object] = {"around": around}
        else:
            opening = "" if conversation.calls else self._opening()
            prompt = {
                "before": "\n\n".join(filter(None, [opening, *conversation.notices])),
                "after": closing_words,
            }
        # A template with no place for posts is handed none, so that the record of what it read stays true.
        takes_posts = not around or len(around) > 1
        delivery = (
            self.hand_over(board, name, attempt) if takes_posts else Delivery([], conversation.cursor, 0)
        )
        if delivery.numbers:
            prompt |= {"posts": to_spans(delivery.numbers), **wording.own_layout(seat, round)}
        prompt = {part: value for part, value in prompt.items() if value}
        if (system := wording.system(seat, round)) != (conversation.system or ""):
            prompt["system"] = system
        return prompt, delivery.cursor

    def wording(self, board: Writer) -> Wording:
        if self._wording is None:
            self._wording = Wording(self.spec, board.state.seating, board.state.rules.caps.max_post_chars)
        return self._wording

    def hand_over(self, board: Writer, name: str, attempt: int) -> Delivery:
        """Within a turn, a member gets further posts only by asking for them."""
        conversation = self.transcript.conversations[name]
        limit = None if attempt == 0 or conversation.asked_to_read else 0
        return board.deliver(name, conversation.cursor, limit)

    def opening(self) -> str:
        return prompts.brief(self.seated_spec())

    def seated_spec(self) -> RunSpec:
        """Returns the spec with the members as they are now. In a fork they change with the round."""
        return self.spec.model_copy(update={"members": list(self.seats.values())})

    def resume(self, board: Writer) -> None:
        """Makes again the calls that an earlier driver began and did not live to record."""
        for name, conversation in self.transcript.conversations.items():
            if conversation.pending and name not in self.jobs:
                self.queue(conversation.pending)

    def queue(self, call: Call) -> None:
        if not self.source.needs_call(call):
            return
        name = call.started.member
        earlier = self.transcript.conversations[name].calls_of_turn(call.started.data["turn"])
        seconds_left = self._turn_seconds - sum(each.ms for each in earlier) / 1000
        self.jobs.add(name, partial(self.ask, self.turn_of(call)), seconds_left)

    async def ask(self, turn: Turn) -> Reply:
        reply = self.member(turn.member).reply
        return await (self.shared_calls.ask(turn, reply) if self.shared_calls else reply(turn))

    def turn_of(self, call: Call) -> Turn:
        name, data = call.started.member, call.started.data
        conversation, kind = self.transcript.conversations[name], self.seats[name].declared
        return Turn(
            member=name,
            goal=self.spec.goal,
            roster=self._roster,
            vote=self._vote_rule,
            number=data["turn"],
            round=data.get("round"),
            attempt=data["attempt"],
            posts=call.as_read(),
            history=conversation.history,
            messages=partial(conversation.messages, call),
            decide=self.spec.decide,
            gold=self.spec.gold if kind.simulated else None,
            workspace=self._workspace,
            environment=self._environment(name).copy if kind.gets_token else dict,
        )

    def settle(self, board: Writer, name: str, job: Job, *, act: bool = True) -> None:
        call = self.transcript.conversations[name].pending
        assert call is not None
        if self.watched:
            self.watched.record_changes(board, name)
        place: entry_types.Turn = {**call.place, "ms": job.ms, "queued_ms": job.queued_ms or None}
        if job.error is not None:
            loss = loss_facts(job.error, calls_model=self.seats[name].declared.calls_model)
            return self.fail(board, name, self._explain(job.error), {**place, **loss})
        if self.shared_calls:
            place.update(self.shared_calls.facts(name))
        record = self.record(board, name, job.result, place)
        if act and self.act(board, record, job.result):
            self.begin(board, name, attempt=call.started.data["attempt"] + 1)
        return None

    def record(self, board: Writer, name: str, reply: Reply, place: entry_types.Turn) -> Record:
        data: entry_types.Turn = {**place, "member": name, **reply_facts(reply)}
        return entry_types.TURN.write(board, data, reply_texts(reply))

    def fail(self, board: Writer, name: str, error: str, place: entry_types.Turn) -> None:
        """Records a lost turn. `place` says which it was, and has its `cause`."""
        seat = self.seats[name]
        asked: entry_types.CallFacts = {}
        if isinstance(seat, ModelSpec):
            asked = {"model": seat.model, "parameters": seat.sampling() or None}
        entry_types.TURN.write(board, {**asked, **place, "member": name, "failed": True}, {"error": error})
        if self.transcript.conversations[name].failures >= FAILURES_TO_DROP:
            board.drop(name, f"{FAILURES_TO_DROP} turns in a row failed")

    def act(self, board: Writer, turn: Record, reply: Reply) -> bool:
        """Carries out a recorded reply. Returns whether the member is called again in this turn."""
        calls = self.transcript.conversations[turn.member].calls_of_turn(turn.data["turn"])
        seat = self.seats[turn.member]
        second_ask = partial(self.wording(board).second_ask, seat, board.state.round)
        return self.acting(board, self.spec, seat, turn, calls[:-1], second_ask).carry_out(reply)

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, TimeoutError):
            return f"No reply within the time limit of {self.spec.turn_timeout}."
        words = str(error) if isinstance(error, TurnError) else f"{type(error).__name__}: {error}"
        return without_private_addresses(words)

    def _issue_credentials(self, name: str) -> dict[str, str]:
        return {
            "SWARMBOARD_URL": public_url(),
            "SWARMBOARD_RUN": self.run.id,
            "SWARMBOARD_MEMBER": name,
            "SWARMBOARD_TOKEN": issue_member_token(self.run.id, name),
        }
