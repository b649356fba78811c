"""An AutoGen team of three takes turns, and one uses a tool. It prints the team's own result."""

import asyncio
import json

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.messages import TextMessage
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def agent(name, **options):
    client = OpenAIChatCompletionClient(model="gpt-4o-mini")
    return AssistantAgent(name, client, system_message=f"You are {name}.", **options)


agents = [agent("ann", tools=[add], reflect_on_tool_use=True), agent("bob"), agent("cy")]
messages = asyncio.run(RoundRobinGroupChat(agents, max_turns=6).run(task="What is 5 + 7?")).messages
said = [[each.source, each.content] for each in messages[1:] if isinstance(each, TextMessage)]
usages = [each.models_usage for each in messages if each.models_usage]
tokens = [sum(usage.prompt_tokens for usage in usages), sum(usage.completion_tokens for usage in usages)]
print(json.dumps({"said": said, "tokens": tokens}))
