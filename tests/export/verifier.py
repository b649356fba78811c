"""A second verifier, written from docs/record.md. It shares no code with the product."""

import hashlib
import json

import rfc8785


def sha256(domain, text):
    return hashlib.sha256(f"{domain}\n{text}".encode()).hexdigest()


def verify(path):
    """The head of a whole chain. Raises for any other."""
    head, at, absent = "0" * 64, 0, set()
    for seq, line in enumerate(path.read_bytes().removesuffix(b"\n").split(b"\n"), 1):
        entry = json.loads(line)
        stated, content = entry.pop("hash"), entry.pop("content")
        assert stated == sha256("swarmboard.entry.1", rfc8785.dumps(entry).decode())
        assert (entry["seq"], entry["prev"]) == (seq, head)
        assert entry["at"] >= at
        assert (entry["type"] == "opened") == (seq == 1)
        for name, kept in content.items():
            assert "\n" not in kept["salt"]
            assert entry["texts"][name] == sha256("swarmboard.text.1", f"{kept['salt']}\n{kept['text']}")
        for name in entry["texts"].keys() - content.keys():
            absent.add((seq, name if name.startswith("/") else ""))
        if entry["type"] == "withheld":
            absent -= {(earlier, "") for earlier in entry["data"]["seqs"]}
            for earlier, place, stand_in in entry["data"].get("details", []):
                assert stand_in == {} or "withheld" in stand_in.lower()
                absent.discard((earlier, place))
        head, at = stated, entry["at"]
    assert not absent
    return head
