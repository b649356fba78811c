"""Three Pydantic AI agents share one history, and one uses a tool. It prints the runs' own results."""

import json

from pydantic_ai import Agent

Agent.instrument_all()

agents = [
    Agent("openai-chat:gpt-4o-mini", name=name, instructions=f"You are {name}.")
    for name in ("ann", "bob", "cy")
]


@agents[0].tool_plain
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


history, said, tokens = [], [], [0, 0]
for agent in agents * 2:
    result = agent.run_sync("Your turn." if history else "What is 5 + 7?", message_history=history)
    history = result.all_messages()
    said.append([agent.name, result.output])
    tokens = [tokens[0] + result.usage.input_tokens, tokens[1] + result.usage.output_tokens]
print(json.dumps({"said": said, "tokens": tokens}))
