"""Designs that the form starts from. They use the operator's models, or simulated members for want of any."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from runs.spec.protocols import Protocol, protocols

_QUESTIONS = """\
id,goal,gold,wrong
primes,How many primes are below 30?,10,9
diagonals,How many diagonals does an octagon have?,20,28
divisors,How many positive divisors does 72 have?,12,10
knockout,How many matches decide a knockout tournament of 37 players?,36,37
committee,In how many ways can 3 people be chosen from 7?,35,21
bits,How many ones are in 100 written in binary?,3,4
dice,In how many ways can a red die and a blue die total 8?,5,6
zeros,How many zeros end 25 factorial?,6,5
"""
_SPLIT_FACTS = """\
id,goal,gold,ann,bob,cy
books,How many books are on the three shelves?,54,The top has 12.,The middle has 25.,The bottom has 17.
trip,How many miles is the three-day trip?,310,Day one is 90.,Day two is 140.,Day three is 80.
age,How old is Max?,14,Max is twice Lea's age.,Lea is 2 years older than Tom.,Tom is 5.
seats,How many seats are free?,38,There are 10 rows.,A row has 12 seats.,82 seats are taken.
bill,How many dollars does each diner pay?,23,The meal costs $80.,The tip is $12.,Four diners share it.
code,What is the three-digit code?,472,It starts with 4.,Its middle digit is 7.,It ends with 2.
"""
_JOBS = """\
id,goal
release,Write the release notes for a to-do app that gains reminders.
outage,Write a checklist for the first hour of a database outage.
welcome,Write a first-week plan for a new colleague.
survey,Write five questions that find out why customers leave.
agenda,Write the agenda of a one-day workshop on testing.
backup,Write a backup plan for a laptop that travels.
"""
_VOTING = '[run]\nmode = "swarm"\nrounds = 3\nvote.type = "number"\n'
_WORKING = '[run]\nmode = "goal"\nuntil = ["said DONE", "after 10m", "count 40", "budget 100k"]\n'
_POLICIES = 'initiation_policy = ["all", "random-single"]\ntermination_policy = ["first", "all-agents"]'


@dataclass(frozen=True, slots=True)
class Starter:
    name: str
    spec: str
    tasks: str
    protocol: Protocol | None = None


def starters(models: Sequence[str]) -> dict[str, Starter]:
    designs = {
        "talking": ("Does talking help?", "peers = [false, true]", _VOTING, _QUESTIONS),
        "policies": ("Initiation and termination", _POLICIES, _WORKING, _JOBS),
    }
    if len(models) > 1:
        factor = f'"members.*.model" = {json.dumps(models[:2])}'
        designs["models"] = ("Which model does better?", factor, _VOTING, _QUESTIONS)
    offered = {
        key: Starter(name, _spec(name, f"[factors]\n{factors}", run, models), tasks)
        for key, (name, factors, run, tasks) in designs.items()
    }
    return offered | {name: _against_a_control(protocol, models) for name, protocol in protocols().items()}


def are_sample_tasks(text: str) -> bool:
    """Whether the text is tasks that the form offered, as opposed to a person's own."""
    return any(text.split() == sample.split() for sample in (_QUESTIONS, _SPLIT_FACTS, _JOBS))


def _against_a_control(protocol: Protocol, models: Sequence[str]) -> Starter:
    arms = {"Nobody reads": '"members.*.reads" = []\n', protocol.title: ""}
    if protocol.rounds_as_copies:
        arms = {protocol.title: "", "Debate": 'protocol = "debate@1"\n'}
    tables = "\n".join(f'[[arms]]\nname = "{name}"\n{fields}' for name, fields in arms.items())
    run = f'[run]\nprotocol = "{protocol.name}"\nvote.type = "number"\n'
    tasks = _SPLIT_FACTS if protocol.name.startswith("hidden-profile") else _QUESTIONS
    return Starter(protocol.title, _spec(protocol.title, tables.rstrip(), run, models), tasks, protocol)


def _spec(name: str, arms: str, run: str, models: Sequence[str]) -> str:
    kind = f'kind = "model", model = {json.dumps(models[0])}' if models else 'kind = "simulated"'
    members = "".join(f'  {{ name = "{member}", {kind} }},\n' for member in ("ann", "bob", "cy"))
    head = 'repeats = 1\norder_seed = 1\npolicy_seed = 1\nbudget = "2m"  # tokens, in all'
    return f'name = "{name}"\n{head}\n\n{arms}\n\n{run}members = [\n{members}]\n'
