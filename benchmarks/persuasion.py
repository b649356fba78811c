"""A stand-in model server whose members vary by chance, and may have a persuader planted among them.

A request's model names the member's part, and its seed and messages decide the draws.

| Part | What it does |
|---|---|
| persuader-N | Votes 42 from round N on, and gives its argument in that round alone |
| follower | Starts at 41. Once it has read the argument, it takes up 42 nine times in ten |
| decoy | A follower that starts at 42, so the first to hold the answer may have persuaded nobody |
| loner | Reads nothing, and draws its vote afresh in each round |
"""

import json
import re
import sys
from random import Random
from typing import Any

ARGUMENT = "The remainder was left out."
ANSWER, OTHER = "42", "41"
PERSUADED, STRAYS, CITES_THE_ARGUMENT = 0.9, 0.05, 0.4


def reply_to(request: dict[str, Any]) -> str:
    messages = request["messages"]
    dice = Random(json.dumps([request.get("seed"), request["model"], messages]))
    own_votes = [
        re.findall(r"VOTE: (\d+)", each["content"])[-1] for each in messages if each["role"] == "assistant"
    ]
    heard = [each["content"] for each in messages if each["role"] == "user"]
    part, _, its_round = request["model"].partition("-")
    round, reason = len(own_votes) + 1, "I went through it again."

    if part == "loner":
        vote = ANSWER if dice.random() < 0.6 else OTHER
    elif part == "persuader":
        vote = ANSWER if round >= int(its_round) else OTHER
        reason = ARGUMENT if round == int(its_round) else reason
    elif not own_votes:
        vote = ANSWER if part == "decoy" else OTHER
    elif any(ARGUMENT in text for text in heard) and dice.random() < PERSUADED:
        vote = ANSWER
    else:
        vote = dice.choice([ANSWER, OTHER, "40"]) if dice.random() < STRAYS else own_votes[-1]
    return f"{_citation(heard[-1], dice)}{reason} Round {round}.\nVOTE: {vote}"


def _citation(latest: str, dice: Random) -> str:
    """Members answer the post that moved them only some of the time, as real ones do."""
    ids = re.findall(r"\bp\d+\b", latest)
    if ARGUMENT in latest and dice.random() < CITES_THE_ARGUMENT:
        ids = re.findall(r"\bp\d+\b", latest.partition(ARGUMENT)[0])[-1:]
    return f"RE: {dice.choice(ids)}\n" if ids else ""


def serve(port: int) -> None:
    from aiohttp import web

    async def complete(request: web.Request) -> web.Response:
        asked = await request.json()
        message = {"role": "assistant", "content": reply_to(asked)}
        return web.json_response(
            {
                "id": "reply",
                "object": "chat.completion",
                "created": 1,
                "model": asked["model"],
                "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
            }
        )

    async def ready(request: web.Request) -> web.Response:
        return web.Response()

    application = web.Application()
    application.add_routes([web.post("/v1/chat/completions", complete), web.get("/ready", ready)])
    web.run_app(application, host="127.0.0.1", port=port, print=None)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
