"""Swarms of models on the stand-in server, and what each model was sent."""

from tests.support.runs import finished_run


def numbered_replies(**votes):
    """Each model says its name and the number of its call, and votes as listed, or else for 7."""

    def answer(call):
        number = sum(message["role"] == "assistant" for message in call.messages) + 1
        return f"{call.model} {number}\nVOTE: {votes.get(call.model, 7)}"

    return answer


def run_models(server, names, own=None, **fields):
    """`own` has further fields for some of the members, by name."""
    members = [server.member(name, **(own or {}).get(name, {})) for name in names.split()]
    return finished_run(*members, **{"goal": "What is 3 + 4?", **fields})


def sent(server, name):
    """The messages of each of a model's calls, as pairs of role and text."""
    return [[(each["role"], each["content"]) for each in call.messages] for call in server.calls_to(name)]


def requests(server, name):
    """The newest message of each of a model's calls."""
    return [messages[-1][1] for messages in sent(server, name)]
