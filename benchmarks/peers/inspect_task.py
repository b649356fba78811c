"""The debate of `benchmarks.debate_work` as an Inspect AI task. Each task and arm is one sample."""

import re
from collections import Counter
from functools import partial

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import accuracy, exact, grouped
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import collect

from benchmarks.debate_work import GOLD, MEMBERS, question

HOW_TO_VOTE = "Give your reasons, and end with a line of the form VOTE: number"


@solver
def debate() -> Solver:
    async def speak(conversation: list[ChatMessage], prompt: str) -> str:
        conversation.append(ChatMessageUser(content=f"{prompt}\n\n{HOW_TO_VOTE}"))
        output = await get_model().generate(conversation)
        conversation.append(output.message)
        return str(output.completion)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        speakers = {name: partial(speak, [ChatMessageSystem(content=f"You are {name}.")]) for name in MEMBERS}
        first = await collect(*(ask(state.input_text) for ask in speakers.values()))
        posts = dict(zip(MEMBERS, first, strict=True)) if state.metadata["arm"] == "peers" else {}

        def again(name: str) -> str:
            read = (f"{author}: {post}" for author, post in posts.items() if author != name)
            return "\n\n".join([*read, "Think again."])

        last = await collect(*(ask(again(name)) for name, ask in speakers.items()))
        votes = Counter(re.findall(r"VOTE: (\d+)", post)[-1] for post in last)
        state.output.completion = votes.most_common(1)[0][0]
        return state

    return solve


@task
def does_talking_help(tasks: int) -> Task:
    samples = [
        Sample(question(number), target=GOLD, metadata={"arm": arm})
        for number in range(tasks)
        for arm in ("alone", "peers")
    ]
    return Task(samples, solver=debate(), scorer=exact(), metrics=[grouped(accuracy(), "arm")])
