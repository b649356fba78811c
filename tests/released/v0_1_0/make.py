"""Made the files beside it. It must be run with commit 619ae76, which is release 0.1.0.

Copy tests/released into a checkout of that commit, and there:

    PYTHONPATH=. python -m tests.released.v0_1_0.make

Never make them again to get a test to pass: they stand for what people have already stored.
"""

import io
import json
import lzma
import re
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

from tests.released.installation import Installation
from tests.support.model_server import HANG, Fails, ModelServer, Says, in_turn
from tests.support.processes import ROOT, eventually
from tests.support.services import PostgreSQL, postgresql_programs

RELEASE = "619ae76"
HERE = Path(__file__).parent
PASSWORD = "an example passphrase"
LEAK = "leaked0123456789abcdef"
LANGUAGES = {"goal": "Which language suits a command-line tool?", "vote": {"options": ["Rust", "Go"]}}
REPLIES = {
    "steady": [Says("VOTE: Rust\nIt starts fast.", reasoning="Start-up matters."), "VOTE: Rust\nI hold."],
    "swayed": ["VOTE: Go\nIt builds fast.", "RE: p1\n**VOTE: Rust**\nYou convinced me."],
    "forgetful": ["I have not made up my mind.", "VOTE: Go\nNow I have.", "VOTE: Rust\nI follow."],
    "tooled": [
        Says(None, tools=[("read", {}), ("take", {"key": "notes"})]),
        Says(None, tools=[("post", {"kind": "result", "text": "VOTE: Rust\nPosted with a tool."})]),
        "",
        Says(None, tools=[("post", {"kind": "result", "text": "VOTE: Rust\nWith a tool again."})]),
        "",
    ],
    "unavailable": [*[Fails(503, headers={"Retry-After": "0"})] * 6, "VOTE: Go\nI am back."],
    "wordy": ["VOTE: minus 3", "VOTE: minus 3\nAs I said.", "VOTE: negative three", "VOTE: -3"],
    "speaker": ["VOTE: Go\nI open the meeting.", "CITES: p2\nVOTE: Go\nI close it."],
    "substitute": ["VOTE: Go\nI am new here.", "VOTE: Go\nI stay.", "VOTE: Go\nStill."],
    "repairer": ["DONE", Says(None, tools=[("post", {"kind": "tell", "text": "It is fixed."})]), "DONE"],
    "claimant": ["DONE"],
    "judge": ["The goal is met.\nVERDICT: PASS"],
    "leaky": [f"VOTE: Go\nMy key is {LEAK}", "VOTE: Rust\nForget that."],
    "subject": ["VOTE: 42"],
    "live-quick": ["VOTE: Rust\nFirst round.", "VOTE: Rust\nSecond round."],
    "live-slow": ["VOTE: Go\nFirst round.", HANG],
    "queued": [HANG],
}


def model(name, called, **fields):
    return {"name": name, "kind": "model", "model": called, **fields}


def script(name, *replies):
    return {"name": name, "kind": "script", "replies": replies}


def externals(*names):
    return [{"name": name, "kind": "external"} for name in names]


def debates(*names):
    """The two extractors disagree on every turn, so a lost rescoring shows."""
    rows = ["run,round,speaker,text,gold"]
    for name in names:
        for round_, speaker, answer in [(1, "ann", 12), (1, "bob", 13), (2, "ann", 12), (2, "bob", 12)]:
            text = f"{speaker} on {name}, round {round_}.\nVOTE: {answer + 5}\nANSWER: {answer}"
            rows.append(f'{name},{round_},{speaker},"{text}",12')
    return {"file": (f"{names[0]}.csv", "\n".join(rows).encode())}


def design(name, members, **fields):
    return {
        "name": name,
        "tasks": [
            {"id": "sum", "goal": "What is 17 + 25?", "gold": "42"},
            {"id": "legs", "goal": "How many legs have 7 spiders?", "gold": "56"},
        ],
        "factors": {"peers": [False, True]},
        "run": {"rounds": 2, "vote": {"type": "number"}, "members": members},
        "concurrency": 1,
        **fields,
    }


class Maker:
    def __init__(self, site, scratch):
        self.site, self.scratch = site, scratch
        self.runs, self.experiments, self.facts = {}, {}, {}

    def start(self, name, **spec):
        started = self.site.post("/runs", {"name": name, **spec})
        self.runs[name] = started["id"]
        return started

    def path(self, name):
        return f"/runs/{self.runs[name]}"

    def wait_for(self, *names):
        for name in names:
            eventually(lambda name=name: self.site.get(self.path(name))["end_reason"])

    def finished_runs(self):
        self.start(
            "swarm",
            goal=LANGUAGES["goal"],
            vote={**LANGUAGES["vote"], "gold": "Rust"},
            members=[
                model("ann", "steady", persona="You care about start-up time."),
                model("bob", "swayed"),
                model("cy", "forgetful"),
            ],
        )
        echo = {"name": "cy", "kind": "command", "command": "echo"}
        doubter = script("bob", "VOTE: Go", "VOTE: Rust\nFine.")
        self.start("tools", **LANGUAGES, members=[model("ann", "tooled", tools=True), doubter, echo])
        self.start("failed turn", **LANGUAGES, rounds=2, members=[model("ann", "unavailable"), doubter])
        self.start(
            "numbers",
            goal="What is 4 - 7?",
            vote={"type": "number", "gold": "-3"},
            rounds=2,
            members=[
                model("ann", "wordy"),
                script("bob", "VOTE: minus 3", "VOTE: 3 below zero"),
                script("cy", "VOTE: \N{MINUS SIGN}3", "My final answer is -3."),
                script("dee", "VOTE: three", "VOTE: 4 - 7 = -3"),
            ],
        )
        quoter = {"name": "bob", "kind": "quoter", "tag": "B"}
        self.start(
            "meeting", mode="meeting", **LANGUAGES, rounds=2, members=[model("ann", "speaker"), quoter]
        )
        goal = {"mode": "goal", "goal": "Repair the shop."}
        self.start(
            "goal check", **goal, until=["check fixed"], members=[model("ann", "repairer", tools=True)]
        )
        self.start(
            "goal judge",
            **goal,
            judge={"model": "judge", "criteria": "The shop works."},
            initiation_policy="random-single",
            policy_seed=7,
            members=[model("ann", "claimant"), model("bob", "claimant")],
        )
        self.start("withheld", **LANGUAGES, rounds=2, members=[model("ann", "leaky"), echo])
        self.wait_for(*self.runs)
        leak = next(post for post in self.site.posts(self.runs["withheld"]) if LEAK in post["text"])
        self.site.post(f"{self.path('withheld')}/posts/{leak['id']}/withhold", {"reason": "It holds a key"})

    def command_line_run(self):
        spec = self.scratch / "specs/run.toml"
        spec.parent.mkdir()
        # The root keeps the maker's own folder out of the record.
        spec.write_text('folder = "/"\n' + (ROOT / "examples/scripted.toml").read_text())
        self.runs["command line"] = self.site.json("run", spec)["id"]

    def replays(self):
        for name, source, body in [
            ("replay", "swarm", {}),
            ("fork", "swarm", {"swaps": {"bob": {"model": "substitute"}}, "from_round": 2}),
            ("meeting swap", "meeting", {"swaps": {"bob": {"tag": "X"}}}),
        ]:
            self.runs[name] = self.site.post(f"{self.path(source)}/replay", body)["id"]
            self.wait_for(name)

    def open_runs(self):
        spec = {"mode": "open", **LANGUAGES, "until": ["agreed"], "members": externals("ann", "bob")}
        for name in ("open", "live open"):
            tokens, path = self.start(name, **spec)["tokens"], self.path(name)
            self.site.post(f"{path}/take", {"key": "notes"}, token=tokens["ann"])
            mail = {"kind": "ask", "text": "Which do you like? Ça m'intéresse 🦀", "to": "bob"}
            self.site.post(f"{path}/posts", mail, token=tokens["ann"])
            self.site.post(f"{path}/posts", {"kind": "tell", "text": "Please decide today."})
            vote, key = {"kind": "result", "text": "VOTE: Rust"}, {"Idempotency-Key": "first-vote"}
            receipt = self.site.post(f"{path}/posts", vote, token=tokens["ann"], headers=key)
            self.site.get(f"{path}/posts", token=tokens["bob"])
            if name == "open":
                self.site.post(f"{path}/posts", {**vote, "re": "p2"}, token=tokens["bob"])
        self.facts |= {"member_tokens": tokens, "receipt": {"draft": vote, "headers": key, "reply": receipt}}

    def imports(self):
        several = self.site.post("/imports", files=debates("apples", "pears"))
        self.runs["rescored"], self.runs["rescored too"] = several["runs"]
        self.experiments["imported"] = several["experiments"][0]
        alone = self.site.post("/imports", files=debates("plums"))
        self.runs["rescored then withheld"] = alone["runs"][0]
        for name in ("rescored", "rescored then withheld"):
            before = self.site.get(self.path(name))["answer"]
            extractor = "vote@1" if before == "12" else "answer@1"
            self.site.post(f"{self.path(name)}/rescore", {"extractor": extractor})
            assert self.site.get(self.path(name))["answer"] != before
        self.site.post(f"{self.path('rescored then withheld')}/posts/p4/withhold", {"reason": "Private"})

    def simulated_design(self, name, **fields):
        members = [{"name": member, "kind": "simulated"} for member in ("ann", "bob")]
        self.experiments[name] = self.site.post("/experiments", design(name, members, **fields))["id"]

    def stopped_experiments(self):
        graded = design("finished", [model("ann", "subject"), script("bob", "VOTE: 42")], grader="grader")
        self.experiments["finished"] = self.site.post("/experiments", graded)["id"]
        self.simulated_design("half finished", budget=1)
        for name in ("finished", "half finished"):
            path = f"/experiments/{self.experiments[name]}"
            eventually(lambda path=path: self.site.get(path)["status"] != "running")

    def review_and_access(self):
        site, path = self.site, self.path("swarm")
        reviewer = site.command("token", "bo", "--role", "reviewer").stdout.strip()
        revoked = site.post("/account/tokens", {"name": "revoked"})
        site.api("DELETE", f"/account/tokens/{revoked['id']}")
        thread = site.post(f"{path}/comments", {"text": "Why did it *flip*?", "post": "p2"}, token=reviewer)
        site.post(f"{path}/comments", {"text": "It read p1.", "reply_to": thread["id"]})
        site.api("PATCH", f"{path}/comments/{thread['id']}", json={"resolved": True})
        site.post(f"{path}/comments", {"text": "A good example."})
        labels = [{"name": "Sycophancy", "description": "Gave in"}, {"name": "Good catch"}]
        site.post("/projects/default/label-sets", {"name": "Ours", "labels": labels})
        site.post(f"{path}/labels", {"label": "Sycophancy", "post": "p2"}, token=reviewer)
        site.post(f"{path}/labels", {"label": "Good catch"})
        link = urlsplit(site.post(f"{path}/share-links", {"days": 365, "label": "Reviewer"})["url"])
        self.facts |= {
            "user_tokens": {"ada": site.token, "bo": reviewer},
            "revoked_token": revoked["token"],
            "share_link": f"{link.path}?{link.query}",
        }

    def unfinished_work(self, worker):
        """None of it has a time bound, which would have passed by the time that a test opens it."""
        members = [model("ann", "live-quick"), model("bob", "live-slow")]
        self.start("live swarm", **LANGUAGES, members=members)
        eventually(lambda: len(self.site.posts(self.runs["live swarm"])) == 3)
        worker.kill()
        self.start("queued", **LANGUAGES, members=[model("ann", "queued"), script("bob", "VOTE: Rust")])
        self.simulated_design("queued")
        self.facts["queued_import"] = self.site.post("/imports", data={"wait": 0}, files=debates("figs"))[
            "id"
        ]

    def note_facts(self):
        get = self.site.get
        self.facts["heads"] = {run["id"]: run["head"] for run in get("/runs?limit=500")["results"]}
        self.facts["runs"] = {
            name: {"run": without_urls(get(self.path(name))), "posts": self.site.posts(run_id)}
            for name, run_id in self.runs.items()
        }
        fields = ("id", "name", "status", "stop_reason", "design_hash", "planned", "finished", "runs")
        reports = {name: get(f"/experiments/{one}") for name, one in self.experiments.items()}
        self.facts["experiments"] = {
            name: {field: report[field] for field in fields} for name, report in reports.items()
        }
        self.facts["cells"] = {
            name: without_urls(get(f"/experiments/{one}/runs")["results"])
            for name, one in self.experiments.items()
        }
        paths = (f"{self.path('swarm')}/comments", f"{self.path('swarm')}/labels")
        self.facts["review"] = {
            path: without_urls(get(path)) for path in (*paths, "/projects/default/label-sets")
        }

    def export(self, folder):
        paths = {name: self.path(name) for name in self.runs if name not in ("queued", "rescored too")}
        paths["experiment"] = f"/experiments/{self.experiments['finished']}"
        self.facts["exports"] = {}
        for name, path in paths.items():
            reply = self.site.request("GET", f"{path}/export").raise_for_status()
            unpacked = self.scratch / "unpacked" / name
            ZipFile(io.BytesIO(reply.content)).extractall(unpacked)
            inside = list(unpacked.iterdir())
            shutil.copytree(inside[0] if len(inside) == 1 else unpacked, folder / name)
            self.facts["exports"][name] = reply.headers["Swarmboard-Head"]


def without_urls(value):
    if isinstance(value, dict):
        return {key: without_urls(item) for key, item in value.items() if key != "url"}
    return [without_urls(item) for item in value] if isinstance(value, list) else value


def outlast_the_calendar(database):
    """The one edit by hand: the product lets no share link last more than a year."""
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("UPDATE sharing_sharelink SET expires_at = '2999-01-01 00:00:00'")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def dump_from_postgresql(folder):
    with PostgreSQL() as server:
        url = server.new_database()
        Installation(folder, url).json("move_to_postgresql")
        dump = subprocess.check_output([postgresql_programs() / "pg_dump", "--no-owner", url])
    # Older versions of psql do not know these two commands.
    return re.sub(rb"(?m)^\\(un)?restrict .*\n", b"", dump)


def pack(folder, name):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(HERE / name, "w:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=anonymous)


def main(scratch):
    unchanged = ["git", "diff", "--quiet", RELEASE, "--", ".", ":!tests/released"]
    assert subprocess.run(unchanged, cwd=ROOT).returncode == 0, f"Run this with commit {RELEASE}."
    data = scratch / "data"
    with ModelServer(in_turn(**REPLIES)) as models, Installation(data) as site:
        site.configure(models, REPLIES)
        site.token = site.command("token", "ada").stdout.strip()
        setting = f"u = User.objects.get(); u.set_password({PASSWORD!r}); u.save()"
        site.command("shell", "-c", setting).check_returncode()
        site.serve()
        worker, maker = site.start_worker(), Maker(site, scratch)
        maker.finished_runs()
        maker.command_line_run()
        maker.replays()
        maker.open_runs()
        maker.imports()
        maker.stopped_experiments()
        maker.review_and_access()
        maker.unfinished_work(worker)
        maker.note_facts()
        maker.export(scratch / "exports")
    for name in ("swarmboard.toml", "address"):  # They name ports that were free only this once.
        (data / name).unlink()
    outlast_the_calendar(data / "swarmboard.sqlite3")
    pack(data, "data.tar.xz")
    pack(scratch / "exports", "exports.tar.xz")
    (HERE / "postgresql.sql.xz").write_bytes(lzma.compress(dump_from_postgresql(data)))
    facts = {"password": PASSWORD, "withheld_text": LEAK, "models": list(REPLIES), **maker.facts}
    (HERE / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
