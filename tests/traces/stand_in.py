"""The model behind the programs in `programs/`: wordy, repetitive, and quick to use a tool."""

import re

from tests.support.model_server import Says

LONG = "I have gone over every step again. " * 100


def answer(call):
    name = re.search(r"You are (\w+)", str(call.messages[0]["content"]))[1]
    tools = [tool["function"]["name"] for tool in call.body.get("tools", ())]
    if "add" in tools and not any(message["role"] == "tool" for message in call.messages):
        return Says(None, tools=[("add", {"a": 5, "b": 7})])
    persuaded = "ANSWER: 13" in str(call.messages)
    text = {
        "ann": "The tool says twelve.\nANSWER: 12",
        "bob": "You are right, ann.\nANSWER: 12" if persuaded else "I make it thirteen.\nANSWER: 13",
        "cy": f"{LONG}\nANSWER: 12",
    }[name]
    return Says(text, tools=[(tool, {}) for tool in tools if tool.startswith("transfer_to_")])
