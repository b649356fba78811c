"""Which files of a workspace members may not change, and whether those, or any tests, have changed."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from runs.spec.run import RunSpec
from runs.system.programs import paths_named_in
from runs.system.snapshots import CACHES, walk, walk_from

_LOOKS_LIKE_A_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata)(/|$)"
    r"|(^|/)(tests?[_.-][^/]*|conftest\.py|pytest\.ini|tox\.ini|(jest|vitest)\.config\.\w+)$"
    r"|([_.-](test|spec)|Tests?)\.\w+$"
)


def looks_like_a_test(path: str) -> bool:
    return bool(_LOOKS_LIKE_A_TEST.search(path))


def named_by_check(line: str, workspace: Path, spec: RunSpec) -> list[str]:
    """The files and the folders of tests that the check's command line names, from the workspace.

    It is asked once, at the start: a file that members are still to write is theirs.
    """
    spec_folder = Path(spec.folder) if spec.folder else None
    names = []
    for path in paths_named_in(line, workspace, spec_folder):
        name = os.path.relpath(path, workspace)
        is_ours = path.is_relative_to(workspace) or path.is_relative_to(spec_folder or workspace)
        if is_ours and (path.is_file() or looks_like_a_test(name)):
            names.append(name)
    return list(dict.fromkeys(names))


@dataclass(frozen=True, slots=True)
class Fingerprint:
    contents: str
    stamps: list[tuple[int, ...]]
    """These also show a change that was undone."""


@dataclass(frozen=True)
class Protection:
    workspace: Path
    named: tuple[str, ...]
    patterns: tuple[str, ...]
    """A pattern that starts with ! takes files out again."""

    def __str__(self) -> str:
        return ", ".join([*self.named, *self.patterns])

    def paths(self) -> tuple[Path, ...]:
        """The files and folders that are protected now."""
        wanted = {self.workspace / name for name in self.named}
        wanted |= {*self._matching(pattern for pattern in self.patterns if pattern[0] != "!")}
        # A link is only as safe as what it leads to.
        targets = (Path(os.path.realpath(path)) for path in wanted if path.is_symlink())
        wanted |= {target for target in targets if target.is_relative_to(self.workspace.resolve())}
        freed = {*self._matching(pattern[1:] for pattern in self.patterns if pattern[0] == "!")}
        return tuple(sorted({part for path in wanted for part in _without(freed, path)}))

    def _matching(self, patterns: Iterable[str]) -> Iterator[Path]:
        for pattern in patterns:
            # The folder as a whole, so that nothing can be added to it either.
            for path in self.workspace.glob(pattern.removesuffix("/**")):
                if CACHES.isdisjoint(path.relative_to(self.workspace).parts):
                    yield path

    def fingerprint(self) -> Fingerprint:
        contents, stamps = hashlib.sha256(), []
        for path in self.paths():
            for found in walk_from(path, CACHES):
                contents.update(
                    ascii((os.path.relpath(path, self.workspace), found.path, found.digest())).encode()
                )
                stamps.append(found.stamp)
        return Fingerprint(contents.hexdigest(), stamps)

    def tests_digest(self) -> str:
        tests = [(each.path, each.digest()) for each in walk(self.workspace) if looks_like_a_test(each.path)]
        return hashlib.sha256(ascii(tests).encode()).hexdigest()


def _without(freed: set[Path], path: Path) -> Iterator[Path]:
    if not freed.isdisjoint([path, *path.parents]):
        return
    if any(each.is_relative_to(path) for each in freed):
        for entry in path.iterdir():
            yield from () if entry.name in CACHES else _without(freed, entry)
    else:
        yield path
