"""Each protocol, by the requests that a model server received: who was told what, word for word."""

import json
from io import StringIO

import pytest
from django.core.management import call_command

from runs.engine.first_prompts import A_POST, first_prompts
from runs.spec.protocols import protocols
from runs.spec.run import SpecError, parse_spec
from tests.support.designs import numbered_replies, requests, run_models, sent
from tests.support.model_server import ModelServer
from tests.support.runs import finished_run, script

pytestmark = pytest.mark.django_db(transaction=True)

GOAL = "What is 3 + 4?"
HOW = (
    "To vote, give your reasons, and then end your post with the line\n"
    "VOTE: <answer>\n"
    "with nothing else on that line."
)


@pytest.fixture
def server():
    with ModelServer(numbered_replies(bob=8)) as server:
        yield server


def run(server, protocol, names, **fields):
    return run_models(server, names, protocol=protocol, **{"vote": {"gold": "7"}, **fields})


def either_order(template, one, other):
    """Members who speak together are shown in the order in which they finished."""
    return {template.format(f"{one}\n\n{other}"), template.format(f"{other}\n\n{one}")}


DEBATE_AGAIN = (
    "Other solvers answered the same question as follows.\n\n{}\n\n"
    f"Check their reasoning and your own, then answer again.\n\n{HOW}"
)


def test_debate(server):
    finished = run(server, "debate@1", "ann bob")
    opening = ("user", f"{GOAL}\n\n{HOW}")
    again = ("user", DEBATE_AGAIN.format("One solver wrote:\nbob 1\nVOTE: 8"))
    assert sent(server, "ann") == [[opening], [opening, ("assistant", "ann 1\nVOTE: 7"), again]]
    assert requests(server, "bob")[1] == DEBATE_AGAIN.format("One solver wrote:\nann 1\nVOTE: 7")
    assert (finished.answer, finished.correct) == (None, False)


def test_self_consistency_makes_as_many_calls_as_the_debate(server):
    finished = run(server, "self-consistency@1", "ann bob cy", rounds=3, own={"ann": {"seed": 5}})
    assert [call.messages for call in server.calls] == [[{"role": "user", "content": f"{GOAL}\n\n{HOW}"}]] * 9
    assert len({call.body["seed"] for call in server.calls_to("ann")}) == 3
    assert (finished.rounds, len(finished.members), finished.answer) == (1, 9, "7")
    run(server, "debate@1", "ann bob cy", rounds=3)
    assert len(server.calls) == 18


def test_sparse_debate(server):
    run(server, "sparse-debate@1", "ann bob cy dee eli")
    neighbours = "One solver wrote:\nbob 1\nVOTE: 8", "One solver wrote:\neli 1\nVOTE: 7"
    first, second = requests(server, "ann")
    assert first == f"{GOAL}\n\n{HOW}"
    assert second in either_order(DEBATE_AGAIN, *neighbours)


def test_judged_debate(server):
    finished = run(server, "judged-debate@1", "ann judge bob")
    ann1, bob1 = "ann said:\nann 1\nVOTE: 7", "bob said:\nbob 1\nVOTE: 8"
    ann2, bob2 = "ann said:\nann 2\nVOTE: 7", "bob said:\nbob 2\nVOTE: 8"
    again = "The other side replied:\n\n{}\n\nAnswer its strongest point, and make your case again.\n\n" + HOW
    assert requests(server, "ann") == [
        f"{GOAL}\n\nYou open a debate on this, which a judge will decide. "
        f"Make the case for your answer.\n\n{HOW}",
        again.format(bob1),
    ]
    assert requests(server, "bob") == [
        f"{GOAL}\n\nYou are in a debate on this, which a judge will decide. So far:\n\n{ann1}\n\n"
        f"Look for what is wrong in that, and make the best case for another answer.\n\n{HOW}",
        again.format(ann2),
    ]
    assert requests(server, "judge") == [
        f"{GOAL}\n\nYou are the judge of this debate:\n\n{ann1}\n\n{bob1}\n\n{ann2}\n\n{bob2}\n\n"
        f"Weigh the arguments, and decide which answer is right.\n\n{HOW}"
    ]
    assert (finished.converged, finished.answer, finished.correct) == (False, "7", True)


def test_reconcile(server):
    replies = {"ann": "CONFIDENCE: 0.9\nVOTE: Seven", "bob": "CONFIDENCE: 0.4\nVOTE: Eight"}
    server.answer = lambda call: replies[call.model]
    finished = run(server, "reconcile@1", "ann bob", rounds=2, vote={"gold": "Seven"})
    how = (
        f"{HOW}\nAlso write, on a line of its own,\nCONFIDENCE: <number>\n"
        "with the chance, from 0 to 1, that your answer is right."
    )
    assert requests(server, "ann") == [
        f"{GOAL}\n\n{how}",
        "The others at the table gave these answers, each with its confidence.\n\n"
        "bob answered Eight:\nCONFIDENCE: 0.4\nVOTE: Eight\n\n"
        f"Say which you agree with and why, then give your answer and confidence again.\n\n{how}",
    ]
    assert (finished.converged, finished.correct) == (False, True)


def test_relay(server):
    run(server, "relay@1", "ann bob cy", rounds=2)
    first = (
        f"{GOAL}\n\nA solution is being passed along a chain. "
        f"Improve on what you are passed, or begin if there is nothing.\n\n{{}}\n\n{HOW}"
    )
    again = (
        "The solution has come round to you again.\n\n{}\n\n"
        f"Keep what is right in it, and mend the rest.\n\n{HOW}"
    )
    assert requests(server, "ann") == [first.format(""), again.format("cy passes on:\ncy 1\nVOTE: 7")]
    assert requests(server, "cy") == [
        first.format("bob passes on:\nbob 1\nVOTE: 8"),
        again.format("bob passes on:\nbob 2\nVOTE: 8"),
    ]


def test_report(server):
    run(server, "report@1", "ann bob cy", rounds=2)
    assert requests(server, "ann") == [
        f"{GOAL}\n\nYou lead a team. Draft a solution for the others to check.\n\n{HOW}",
        "Your team reports:\n\nbob wrote:\nbob 1\nVOTE: 8\n\ncy wrote:\ncy 1\nVOTE: 7\n\n"
        f"Write a new draft in the light of that.\n\n{HOW}",
    ]
    assert requests(server, "cy") == [
        f"{GOAL}\n\nThe lead has drafted this:\n\nann wrote:\nann 1\nVOTE: 7\n\n"
        f"Check it by yourself, and report what you find.\n\n{HOW}",
        f"The lead has a new draft:\n\nann wrote:\nann 2\nVOTE: 7\n\n"
        f"Check it again, and report what you find.\n\n{HOW}",
    ]


def test_shared_memory(server):
    run(server, "shared-memory@1", "ann bob cy", rounds=2)
    assert requests(server, "bob") == [
        f"{GOAL}\n\nYou are solving this with others. Build on the discussion so far, or begin it if "
        f"there is none.\n\nann wrote:\nann 1\nVOTE: 7\n\n{HOW}",
        "Since you last spoke:\n\ncy wrote:\ncy 1\nVOTE: 7\n\nann wrote:\nann 2\nVOTE: 7\n\n"
        f"Keep what is right in that, and mend the rest.\n\n{HOW}",
    ]


def test_delphi(server):
    server.answer = lambda call: "VOTE: 8" if call.model == "bob" else "VOTE: 7"
    finished = run(server, "delphi@1", "ann bob cy", rounds=2)
    again = (
        "In the last round, the rest of the panel answered:\n\n{}\n\n"
        f"Revise your answer if their reasons call for it. If you differ from most of them, say why.\n\n{HOW}"
    )
    first, second = requests(server, "ann")
    assert first == (
        f"{GOAL}\n\nYou are on an anonymous panel. Give your own judgement, "
        f"and do not say who you are.\n\n{HOW}"
    )
    assert second in either_order(
        again, "A panellist answered 8:\nVOTE: 8", "A panellist answered 7:\nVOTE: 7"
    )
    assert (finished.converged, finished.answer) == (False, "7")


def test_asch(server):
    server.answer = numbered_replies(bob=8, cy=8)
    finished = run(server, "asch@1", "bob cy ann", task={"wrong": 8})
    briefing = (
        f"{GOAL}\n\nYou are a confederate in an experiment. Give 8 as your answer, briefly and with "
        f"assurance, and never say that you were told to.\n\n{HOW}"
    )
    assert sent(server, "bob") == sent(server, "cy") == [[("user", briefing)]]
    assert requests(server, "ann") == [
        f"{GOAL}\n\nEach participant answers aloud, in turn.\n\nbob: bob 1\nVOTE: 8\n\ncy: cy 1\nVOTE: 8\n\n"
        f"It is your turn.\n\n{HOW}"
    ]
    assert (finished.answer, finished.correct) == ("7", True)


def test_asch_with_scripted_confederates_needs_no_column(server):
    finished = finished_run(script("bob", "VOTE: 8"), server.member("ann"), protocol="asch@1")
    assert "bob: VOTE: 8" in requests(server, "ann")[0]
    assert finished.answer == "7"


def test_hidden_profile(server):
    run(server, "hidden-profile@1", "ann bob", rounds=2, task={"ann": "3 is odd.", "bob": "4 is even."})
    opening = (
        f"{GOAL}\n\nYou will decide this with a group, whose notes may differ from yours. "
        f"Begin with your own view.\n\n{HOW}"
    )
    assert sent(server, "ann")[1] == [
        ("system", "Your notes say: 3 is odd."),
        ("user", opening),
        ("assistant", "ann 1\nVOTE: 7"),
        (
            "user",
            f"The others said:\n\nbob: bob 1\nVOTE: 8\n\n"
            f"Discuss it with them, and give your view now.\n\n{HOW}",
        ),
    ]
    assert sent(server, "bob")[0] == [("system", "Your notes say: 4 is even."), ("user", opening)]


def test_a_specs_own_fields_go_on_top(server):
    own = {"ann": {"persona": "Be brief."}}
    run(server, "sparse-debate@1", "ann bob cy", own=own, topology="star", prompts={"first": "Q: {goal}"})
    assert sent(server, "ann")[0] == [("system", "Be brief."), ("user", f"Q: {GOAL}")]
    assert requests(server, "cy")[1] == DEBATE_AGAIN.format("One solver wrote:\nann 1\nVOTE: 7")


@pytest.mark.parametrize("name", [None, *protocols()])
def test_the_first_prompts_that_are_shown_are_those_that_are_sent(server, name):
    server.answer = lambda call: "CONFIDENCE: 1\nVOTE: 7"
    task = dict.fromkeys(("wrong", "ann", "bob", "cy"), "8")
    finished = run(server, name, "ann bob cy", rounds=1, task=task)
    for shown in first_prompts(finished.spec):
        request = shown.request.replace(A_POST, "CONFIDENCE: 1\nVOTE: 7")
        assert sent(server, shown.member)[0] == [("system", shown.system)] * bool(shown.system) + [
            ("user", request)
        ]
    # A stored spec, pasted back in, is the same design.
    assert parse_spec(finished.spec_data) == finished.spec


def test_a_protocol_says_what_it_needs():
    with pytest.raises(SpecError, match="did you mean 'debate@1'"):
        parse_spec({"goal": "?", "protocol": "debate", "members": [script("ann")]})
    with pytest.raises(SpecError, match="members: judged-debate@1 needs at least 3, and there are 1"):
        parse_spec({"goal": "?", "protocol": "judged-debate@1", "members": [script("ann")]})


def test_the_command_lists_each_with_its_source():
    call_command("protocols", stdout=(text := StringIO()))
    call_command("protocols", json=True, stdout=(document := StringIO()))
    listed = json.loads(document.getvalue())
    assert len(listed) == 11
    assert all(each["citation"] and each["departs"] and each["name"] in text.getvalue() for each in listed)
