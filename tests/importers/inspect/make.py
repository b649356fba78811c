"""Makes the logs in this folder with the real package: `uv run --no-project --with inspect-ai make.py`."""

import shutil
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import agent, as_tool, handoff, run
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, ModelOutput, ModelUsage, execute_tools, get_model
from inspect_ai.scorer import choice, includes, match
from inspect_ai.solver import generate, multiple_choice, solver

MODEL = "mockllm/model"


def says(*replies):
    outputs = [ModelOutput.from_content(MODEL, each) if isinstance(each, str) else each for each in replies]
    for output in outputs:
        output.usage = ModelUsage(input_tokens=10, output_tokens=5, total_tokens=15)
    return get_model(MODEL, custom_outputs=outputs, memoize=False)


def speaker(name, *replies):
    model = says(*replies)

    @agent(name=name, description=f"Asks {name}.")
    def made():
        async def execute(state):
            state.output = await model.generate(state.messages)
            state.messages.append(state.output.message)
            return state

        return execute

    return made()


@solver
def fails_on(sample_id):
    async def solve(state, generate):
        if state.sample_id == sample_id:
            raise ConnectionError("The model server went away.")
        return state

    return solve


@solver
def panel(*agents):
    async def solve(state, generate):
        opinions = [(await run(each, state.input_text)).output.completion for each in agents]
        state.messages.append(ChatMessageUser(content="The panel said: " + " / ".join(opinions)))
        return await generate(state)

    return solve


@solver
def leads(*tools):
    async def solve(state, generate):
        while True:
            state.output = await get_model().generate(state.messages, tools=list(tools))
            state.messages.append(state.output.message)
            if not state.output.message.tool_calls:
                return state
            state.messages.extend((await execute_tools(state.messages, list(tools))).messages)

    return solve


def save(name, samples, solvers, scorer, model):
    task = Task(name=name, dataset=samples, solver=solvers, scorer=scorer)
    with tempfile.TemporaryDirectory() as folder:
        options = {"log_dir": folder, "display": "none", "max_samples": 1, "fail_on_error": False}
        (log,) = eval(task, model=model, **options)
        shutil.copy(log.location, Path(__file__).with_name(f"{name}.eval"))


SUM = Sample("What is 5 + 7?", target="12")
QUIZ = [
    Sample("What does it cost?", target="18"),
    Sample("What has two wheels?", target=["bike", "bicycle"]),
    Sample("Is ice hot?", target="No"),
    Sample("Is fire hot?", target="Yes"),
]
GASES = [Sample("Which is a gas?", choices=["iron", "steam", "wood"], target="B") for _ in range(2)]
ANN, BOB = speaker("ann", "I get 12. ANSWER: 12"), speaker("bob", "I get 13. ANSWER: 13")
HANDS_OVER = ModelOutput.for_tool_call(MODEL, "transfer_to_helper", {})
CONSULTS = ModelOutput.for_tool_call(MODEL, "checker", {"input": "Is it 12?"})
TOOLS = handoff(speaker("helper", "It is twelve.")), as_tool(speaker("checker", "Yes, it is."))

save("quiz", QUIZ, [fails_on(4), generate()], includes(), says("ANSWER: $18.00", "ANSWER: bicycle", "Yes"))
save("choices", GASES, multiple_choice(), choice(), says("ANSWER: B", "ANSWER: C"))
save("panel", [SUM], panel(ANN, BOB), match(), says("ANSWER: 12"))
save("handoff", [SUM.model_copy()], leads(*TOOLS), match(), says(HANDS_OVER, CONSULTS, "ANSWER: 12"))
