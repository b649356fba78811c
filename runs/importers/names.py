"""The formats' names, apart from their readers, which are slow to load."""

EXPORT = "export"

LABELS = {
    "du-debate": "Du et al. debate",
    "mallm": "MALLM",
    "ag2": "AG2 Classic group chat",
    "autogen": "AutoGen AgentChat",
    "inspect": "Inspect",
    "board-events": "board events",
    "goal-episode": "goal episode",
    "agent-bus": "agent bus",
    "traces": "OpenTelemetry or Langfuse traces",
    "claude-code": "Claude Code session",
    "mad": "Multi-Agents-Debate",
    "openai-chat": "OpenAI chat",
    "langchain": "LangChain or LangGraph",
    "messages": "JSON list of messages",
    "table": "table",
    EXPORT: "Swarmboard export",
}
