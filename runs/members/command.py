"""A member that is a program: the prompt goes to its standard input, and its output is the reply."""

from dataclasses import dataclass, replace

from runs.members.base import Context, Reply, SetupError, Turn, TurnError
from runs.members.confining import sandbox_for
from runs.members.protocol import as_one_prompt
from runs.spec.members import CommandSpec
from runs.spec.server_config import Command, load_operator
from runs.system.processes import Finished, NoSandbox, run_command
from runs.system.sandbox import Sandbox

MAX_REPLY_BYTES = 1_000_000
STDERR_CHARS = 1_000
KEPT_STDERR_CHARS = 8_000
CANNOT_START = (126, 127)


@dataclass(frozen=True)
class CommandMember:
    command: Command
    folder: str | None
    sandbox: Sandbox | None

    async def reply(self, turn: Turn) -> Reply:
        finished = await self._run(turn)
        if finished.truncated:
            raise TurnError(f"The command wrote more than {MAX_REPLY_BYTES:,} bytes, and was stopped.")
        if finished.code != 0:
            said = (finished.stderr or finished.stdout).strip()[-STDERR_CHARS:]
            failure = SetupError if finished.code in CANNOT_START and not turn.history else TurnError
            raise failure(f"The command failed with exit status {finished.code}. {said}".strip())
        settings = {} if finished.confined else {"sandbox": False}
        stderr = finished.stderr[-KEPT_STDERR_CHARS:]
        return Reply(finished.stdout, finish_reason="stop", parameters=settings, stderr=stderr)

    async def _run(self, turn: Turn) -> Finished:
        spec_dir = {"SWARMBOARD_SPEC_DIR": self.folder} if self.folder else {}
        try:
            return await run_command(
                self.command.command,
                sandbox=self.sandbox and replace(self.sandbox, protected=turn.protected),
                stdin=as_one_prompt(turn.messages()),
                cwd=turn.workspace or self.folder,
                env={"SWARMBOARD_MEMBER": turn.member, **spec_dir, **turn.environment()},
                pass_env=self.command.pass_env,
                max_output=MAX_REPLY_BYTES,
                stop_when_full=True,
            )
        except NoSandbox as error:
            raise SetupError(str(error)) from None
        except OSError as error:
            raise TurnError(f"The command could not be started: {error}.", "internal") from None


def build(spec: CommandSpec, context: Context) -> CommandMember:
    command = load_operator().command_for(spec, trusted=context.trusted)
    return CommandMember(command, context.folder, sandbox_for(command, context.run))
