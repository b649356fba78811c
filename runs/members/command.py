"""A member that is a program: the prompt goes to its standard input, and its output is the reply."""

from contextlib import nullcontext
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from runs.members.base import Context, Reply, SetupError, Turn, TurnError
from runs.members.protocol import as_one_prompt
from runs.spec.members import CommandSpec
from runs.spec.server_config import Command, load_operator
from runs.system.processes import Finished, run_command

MAX_REPLY_BYTES = 1_000_000
STDERR_CHARS = 1_000
CANNOT_START = (126, 127)


@dataclass(frozen=True)
class CommandMember:
    command: Command
    folder: str | None

    async def reply(self, turn: Turn) -> Reply:
        finished = await self._run(turn)
        if finished.truncated:
            raise TurnError(f"The command wrote more than {MAX_REPLY_BYTES:,} bytes, and was stopped.")
        if finished.code != 0:
            said = (finished.stderr or finished.stdout).strip()[-STDERR_CHARS:]
            failure = SetupError if finished.code in CANNOT_START and not turn.history else TurnError
            raise failure(f"The command failed with exit status {finished.code}. {said}".strip())
        return Reply(finished.stdout, finish_reason="stop")

    async def _run(self, turn: Turn) -> Finished:
        folder = turn.workspace or self.folder
        spec_dir = {"SWARMBOARD_SPEC_DIR": self.folder} if self.folder else {}
        # Never the server's own working folder, which may hold its data.
        with nullcontext(folder) if folder else TemporaryDirectory(ignore_cleanup_errors=True) as cwd:
            try:
                return await run_command(
                    self.command.command,
                    stdin=as_one_prompt(turn.messages()),
                    cwd=cwd,
                    env={"SWARMBOARD_MEMBER": turn.member, **spec_dir, **turn.environment()},
                    pass_env=self.command.pass_env,
                    max_output=MAX_REPLY_BYTES,
                    stop_when_full=True,
                )
            except OSError as error:
                raise TurnError(
                    f"The command could not be started in {cwd}: {error.strerror}.", "internal"
                ) from None


def build(spec: CommandSpec, context: Context) -> CommandMember:
    return CommandMember(load_operator().command_for(spec, trusted=context.trusted), context.folder)
