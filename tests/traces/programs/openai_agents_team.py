"""Agents of the OpenAI Agents SDK use a tool and hand off to each other. It prints the run's own result."""

import json

from agents import Agent, ItemHelpers, MessageOutputItem, Runner, function_tool, set_default_openai_api

set_default_openai_api("chat_completions")


@function_tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def agent(name, **options):
    return Agent(name=name, instructions=f"You are {name}.", model="gpt-4o-mini", **options)


ann = agent("ann", tools=[add], handoffs=[agent("bob", handoffs=[agent("cy")])])
result = Runner.run_sync(ann, "What is 5 + 7?")
messages = [item for item in result.new_items if isinstance(item, MessageOutputItem)]
said = [[item.agent.name, ItemHelpers.text_message_output(item)] for item in messages]
usage = result.context_wrapper.usage
print(json.dumps({"said": said, "tokens": [usage.input_tokens, usage.output_tokens]}))
