"""Three LangGraph nodes take turns, and one uses a tool. It prints the graph's own result."""

import json

from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode


@tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def agent(name, tools=()):
    model = ChatOpenAI(model="gpt-4o-mini")
    model = model.bind_tools(tools) if tools else model

    def speak(state):
        reply = model.invoke([SystemMessage(f"You are {name}."), *state["messages"]])
        reply.name = name
        return {"messages": [reply]}

    return speak


graph = StateGraph(MessagesState)
graph.add_node("ann", agent("ann", [add]))
graph.add_node("bob", agent("bob"))
graph.add_node("cy", agent("cy"))
graph.add_node("tools", ToolNode([add]))
graph.add_edge(START, "ann")
graph.add_conditional_edges("ann", lambda state: "tools" if state["messages"][-1].tool_calls else "bob")
graph.add_edge("tools", "ann")
graph.add_edge("bob", "cy")
graph.add_conditional_edges("cy", lambda state: "ann" if len(state["messages"]) < 8 else "__end__")

config = {"configurable": {"thread_id": "sum-1"}}
messages = graph.compile().invoke({"messages": [("user", "What is 5 + 7?")]}, config)["messages"]
replies = [message for message in messages if isinstance(message, AIMessage)]
said = [[reply.name, reply.content] for reply in replies if reply.content]
tokens = [sum(reply.usage_metadata[name] for reply in replies) for name in ("input_tokens", "output_tokens")]
print(json.dumps({"said": said, "tokens": tokens}))
