import contextlib
import json
import random

import pytest
from backports.zstd import zipfile

from runs.formats.files import BadFile
from runs.importers import formats
from runs.importers.staging import StagedPost, Staging
from runs.importers.transcript import Notes
from tests.importers import samples
from tests.importers.samples import saved


class Read:
    def __init__(self, path, name=None):
        notes = Notes()
        with contextlib.closing(Staging(notes)) as staging:
            self.format, transcripts = formats.read(path, notes, name)
            staging.load(transcripts)
            self.runs, self.run = staging.runs, staging.runs[0]
            items = list(staging.items(self.run))
        self.posts = [item for item in items if isinstance(item, StagedPost)]
        self.evidence = [item for item in items if not isinstance(item, StagedPost)]
        self.notes = " | ".join(notes.lines())

    def column(self, *names):
        return [tuple(getattr(post, name) for name in names) for post in self.posts]


def test_a_debate_has_its_answers_as_posts_and_its_prompts_beside_them(tmp_path):
    read = Read(saved(tmp_path, "d.json", samples.DEBATES))
    assert (read.format, len(read.runs), read.run.key.gold) == ("du-debate", 2, "12")
    assert read.column("author", "round", "seen") == [
        ("agent-1", 1, ()),
        ("agent-2", 1, ()),
        ("agent-1", 2, (2,)),
        ("agent-2", 2, (1,)),
    ]
    assert json.loads(read.posts[2].fields)["prompt"][0]["content"] == "Others said: ```⟦p2⟧```"


@pytest.mark.parametrize(
    ("kind", "votes", "ballots"),
    [
        ("simple_voting", [1, 1], ["B) No", "B) No"]),
        ("ranked_voting", [[1, 0], [0, 1]], ["B) No", "A) Yes"]),
        ("cumulative_voting", [{"0": 2, "1": 8}, {"0": 1, "1": 9}], ["B) No", "B) No"]),
        ("approval_voting", [1, 0], ["A) Yes", "B) No"]),
        ("simple_voting", [1], ["A) Yes", "B) No"]),
        ("simple_voting", [-1, 1], ["A) Yes", "B) No"]),
    ],
)
def test_mallm_ballots_index_the_turns_answers(tmp_path, kind, votes, ballots):
    read = Read(saved(tmp_path, "m.json", samples.mallm(kind, votes)))
    assert [post.ballot for post in read.posts] == ballots
    assert read.column("author", "seen") == [("Judge 1", ()), ("Judge 2", (1,))]


def test_older_mallm_files_keep_the_order_of_their_numbered_keys(tmp_path):
    memory = {
        str(n): {
            "turn": n,
            "persona": "A",
            "text": f"t{n}",
            "extracted_draft": "None",
            "memory_ids": [2][: n - 2],
        }
        for n in (10, 2)
    }
    read = Read(saved(tmp_path, "m.json", [{"personas": {"A": "a"}, "global_memory": memory}]))
    assert read.column("text", "seen", "ballot") == [("t2", (), None), ("t10", (1,), None)]


def test_who_and_when_speakers_come_out_of_the_role(tmp_path):
    read = Read(saved(tmp_path, "w.json", samples.WHO_AND_WHEN))
    assert [post.author for post in read.posts] == ["human", "Orchestrator", "WebSurfer", "Orchestrator"]
    assert json.loads(read.posts[1].fields)["addressed_to"] == "WebSurfer"
    assert json.loads(read.posts[2].fields)["dataset_label"]["mistake_agent"] == "WebSurfer"
    assert read.run.extractor == "any@1"


def test_a_chat_log_that_was_appended_to_gives_a_run_for_each_document(tmp_path):
    chat = json.dumps([{"name": "ann", "role": "user", "content": "hi \ud83d"}], indent=2)
    read = Read(saved(tmp_path, "chat.log", chat + chat + "\n" + chat))
    assert (read.format, [run.posts for run in read.runs]) == ("ag2", [1, 1, 1])


@pytest.mark.parametrize("name", ["messages", "task_result", "round_robin_state"])
def test_autogens_three_shapes_give_the_same_posts(name):
    read = Read(samples.AUTOGEN / f"{name}.json")
    assert read.column("author", "text") == [
        ("user", "What is 7 + 5?\n\n[image]"),
        ("ann", 'Calls `add` with {"a":7,"b":5}'),
        ("ann", "12"),
        ("ann", "12"),
        ("bob", "ANSWER: 13"),
        ("ann", "ANSWER: 12"),
        ("bob", "ANSWER: 12"),
    ]
    assert (read.format, read.run.input_tokens, read.run.output_tokens) == ("autogen", 73, 8)


def test_autogens_manager_is_found_under_any_key():
    assert Read(samples.AUTOGEN / "swarm_state.json").posts[-1].text == "Done."


def archive(path, members, compression=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(path, "w", compression) as out:
        for name, content in members.items():
            out.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


@pytest.mark.parametrize("changes", [{}, {"messages": []}], ids=["messages", "pool"])
def test_an_inspect_archive_in_zstd(tmp_path, changes):
    members = {f"samples/{n}_epoch_1.json": samples.inspect_sample(n, **changes) for n in (10, 2)}
    read = Read(archive(tmp_path / "log.eval", {"header.json": samples.INSPECT_HEADER, **members}))
    assert [run.task for run in read.runs] == ["2", "10"]
    assert read.column("author", "kind", "text") == [
        ("user", "ask", "Is ice wet? A) yes B) no"),
        ("critic", "result", "ANSWER: B"),
    ]


def test_board_events_keep_reads_claims_and_unknown_types(tmp_path):
    read = Read(saved(tmp_path, "events.jsonl", samples.BOARD_EVENTS))
    assert read.column("author", "re", "at") == [("ann", None, 0), ("bob", 1, 2000)]
    assert [(each.type, each.member, each.seen) for each in read.evidence] == [
        ("read", "bob", (1,)),
        ("claim", "bob", ()),
        ("weather", "bob", ()),
    ]


def test_a_bus_links_no_parent_that_is_missing_or_ambiguous(tmp_path):
    read = Read(saved(tmp_path, "bus.jsonl", samples.BUS))
    assert read.column("to", "re", "cites", "at") == [
        (None, None, (), 0),
        ("(nobody)", 1, (), 300_000),
        ("ann, bob", None, (1,), 300_000),
        ("cy", None, (), 540_000),
    ]
    assert json.loads(read.posts[3].fields)["unlinked_ids"] == [5]
    assert "no earlier message has" in read.notes
    assert "several messages share" in read.notes


def test_a_goal_episode_with_and_without_its_summary(tmp_path):
    room = samples.episode(tmp_path)
    read = Read(room)
    assert read.column("author", "re") == [("ann", None), ("i2", 1)]
    assert (read.run.goal, read.run.input_tokens) == ("Fix the build", 900)
    assert [each.type for each in read.evidence] == ["policy", "check", "source"]
    (tmp_path / "episode.json").unlink()
    assert "no episode.json" in Read(room).notes


def test_a_tables_runs_may_be_interleaved(tmp_path):
    read = Read(saved(tmp_path, "t.csv", samples.TABLE))
    assert [(run.name, run.posts) for run in read.runs] == [("a", 2), ("b", 1)]
    assert read.column("author", "round", "at", "re") == [("ann", 1, 0, None), ("bob", 1, 7000, 1)]
    assert json.loads(read.posts[0].fields)["Mood"] == "calm"


@pytest.mark.parametrize(
    "times",
    [
        ("2025-03-14T10:00:00Z", "2025-03-14 15:31:00+05:30"),
        ("1741946400", "1741946460.0"),
        ("1741946400000", "1741946460000"),
        ("3/14/2025 11:59 PM", "3/15/2025 12:00 AM"),
        ("01.02.2025 10:00", "01.02.2025 10:01"),
        ("9:59:30", "10:00:30"),
    ],
)
def test_a_minute_is_a_minute_however_times_are_written(tmp_path, times):
    read = Read(saved(tmp_path, "t.csv", "speaker,text,time\na,x,{}\nb,y,{}\n".format(*times)))
    assert read.posts[1].at == 60_000


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "speaker,text,time\na,x,01/02/2025\nb,y,02/02/2025\n", "line 2.*day or month first"),
        ("t.csv", "speaker,text,time\na,x,soon\n", "line 2: 'soon' is not a time"),
        ("t.csv", "speaker,text,round\na,x,1.5\n", "line 2: the round is '1.5'"),
        ("t.csv", "speaker,text\n,x\n", "line 2: the row has text but no speaker"),
        ("t.csv", "speaker,text\n", "holds no messages"),
        ("x.json", "", "is empty"),
        ("x.json", {"a": 1}, "not a known log"),
        ("i.json", samples.INSPECT_HEADER | {"samples": []}, "holds no samples"),
        ("b.jsonl", samples.BUS + '{"from": "x", "body": 3}\n', "line 5: `body`"),
        ("b.jsonl", samples.BUS[:-20], "line 4.*cut off"),
        ("d.json", json.dumps(samples.DEBATES, indent=1)[:900], "line .*cut off"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_place_and_cause(tmp_path, name, content, cause):
    with pytest.raises(BadFile, match=cause):
        Read(saved(tmp_path, name, content))


def test_an_archive_that_expands_hugely_or_is_cut_off_is_refused(tmp_path):
    bomb = archive(tmp_path / "bomb.eval", {"header.json": b" " * 40_000_000})
    with pytest.raises(BadFile, match=r"expands from 0\.0 MB to 38 MB"):
        Read(bomb)
    with pytest.raises(BadFile, match="damaged or cut off"):
        Read(saved(tmp_path, "cut.eval", bomb.read_bytes()[:-30]))


def mutated(value, rng):
    """The value with one part, at any depth, replaced by something of the wrong type."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = mutated(value[key], rng)
        return copy
    return rng.choice([None, -1, 10**30, float("nan"), "", "\ud800\0", [], [[]], {}, {"a": None}, True])


def test_no_wrong_shape_crashes_a_reader(tmp_path):
    logs = [samples.DEBATES, samples.mallm(), samples.WHO_AND_WHEN]
    logs += [
        samples.INSPECT_HEADER | {"samples": [samples.inspect_sample(1, **c)]} for c in ({}, {"messages": []})
    ]
    logs += [json.loads((samples.AUTOGEN / "round_robin_state.json").read_text())]
    logs += [
        list(map(json.loads, text.splitlines())) for text in (samples.BUS, samples.BOARD_EVENTS, samples.ROOM)
    ]
    logs += samples.OTHER_LOGS
    rng, outcomes = random.Random(7), set()
    for log in logs * 150:
        try:
            outcomes.add(Read(saved(tmp_path, "log.json", json.dumps(mutated(log, rng)))).format)
        except BadFile:
            outcomes.add("refused")
    assert outcomes >= set(formats.READERS) - {"table"} | {"refused"}
