"""Where the Graph tab draws things: a lane for each author, and time from left to right."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

from boards.posts import Posted
from boards.spans import from_spans
from runs.meeting.ancestry import Ancestry, Sources

LANE = 30
TOP = 28
MARGIN = 36
MOST_LOOSE_EDGES = 36
MOST_LOOSE_ENDS = 12
MOST_SOURCES_DRAWN = 100

type Point = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Bundle:
    """An edge from each of `sources` to each of `targets`."""

    sources: Sequence[int]
    targets: Sequence[int]
    cited: bool

    @property
    def is_bus(self) -> bool:
        """So many edges would be a blot, and are drawn as one upright line with a stub for each end."""
        ends = len(self.sources), len(self.targets)
        return max(ends) > MOST_LOOSE_ENDS or ends[0] * ends[1] > MOST_LOOSE_EDGES


class Layout:
    """Of a stretch of the log. An edge from a post before the stretch is not drawn."""

    def __init__(self, ancestry: Ancestry, posts: Sequence[Posted], roster: Sequence[str]) -> None:
        self.posts = posts
        authors = dict.fromkeys(post.author for post in posts)
        listed = dict.fromkeys(roster)
        self.lanes = [name for name in authors if name not in listed] + [n for n in listed if n in authors]
        columns, self.rounds = _columns(ancestry, posts)
        count = max(columns, default=0) + 1
        self.step = max(32, min(140, 760 // count))
        self.width, self.height = 2 * MARGIN + (count - 1) * self.step, TOP + LANE * len(self.lanes)
        middles = {name: TOP + LANE * lane + LANE // 2 for lane, name in enumerate(self.lanes)}
        self.points: dict[int, Point] = {
            post.number: (self.x_of(column), middles[post.author])
            for post, column in zip(posts, columns, strict=True)
        }
        self.bundles = _bundles(ancestry, posts)

    def x_of(self, column: int) -> int:
        return MARGIN + column * self.step

    def path(self, *, cited: bool, among: Collection[int] | None = None) -> str:
        """SVG path data for one kind of edge. With `among`, only those edges that join two of these posts."""
        kept = self.points if among is None else among
        parts = []
        for bundle in (bundle for bundle in self.bundles if bundle.cited == cited):
            sources = [self.points[number] for number in bundle.sources if number in kept]
            targets = [self.points[number] for number in bundle.targets if number in kept]
            if sources and targets and bundle.is_bus:
                parts += _bus(sources, targets, self.points[bundle.targets[0]][0] - self.step // 2)
            else:
                parts += [_curve(source, target) for source in sources for target in targets]
        return "".join(dict.fromkeys(parts))


def _columns(ancestry: Ancestry, posts: Sequence[Posted]) -> tuple[list[int], dict[int, int]]:
    """Each post's column, and each round's first. A round's posts stand level, unless one follows another."""
    placed: dict[int, int] = {}
    starts: dict[int, int] = {}
    start = 0
    for round, group in groupby(posts, key=lambda post: post.round):
        free: Counter[str] = Counter()
        end = start
        for post in group:
            # Where members speak in turn, a post has read others of its own round.
            newest_read = [last for _, last in ancestry.sources[post.number - 1][-1:]]
            before = (*post.parents, *newest_read)
            after_parents = max((placed[number] + 1 for number in before if number in placed), default=0)
            column = end if round is None else max(start, free[post.author], after_parents)
            placed[post.number], free[post.author], end = column, column + 1, max(end, column + 1)
        if round is not None:
            starts.setdefault(round, start)
        start = end
    return list(placed.values()), starts


def _bundles(ancestry: Ancestry, posts: Sequence[Posted]) -> list[Bundle]:
    first = posts[0].number if posts else 1
    citing: dict[tuple[int, ...], list[int]] = defaultdict(list)
    reading: dict[Sources, list[Posted]] = defaultdict(list)
    for post in posts:
        citing[post.parents].append(post.number)
        reading[ancestry.sources[post.number - 1]].append(post)
    bundles = [Bundle([n for n in parents if n >= first], to, cited=True) for parents, to in citing.items()]
    for spans, readers in reading.items():
        cited_by_all = set(readers[0].parents).intersection(*(post.parents for post in readers))
        # Each of a thousand members may have read a different thousand posts.
        start = first if len(readers) > 1 or not spans else max(first, spans[-1][1] - MOST_SOURCES_DRAWN)
        read = from_spans([(max(begin, start), last) for begin, last in spans])
        uncited = [number for number in read if number not in cited_by_all]
        bundles.append(Bundle(uncited, [post.number for post in readers], cited=False))
    return [bundle for bundle in bundles if bundle.sources]


def _bus(sources: Sequence[Point], targets: Sequence[Point], x: int) -> list[str]:
    earliest = {y: start for start, y in reversed(sources)}
    stubs = [*((start, y) for y, start in earliest.items()), *targets]
    heights = [y for _, y in stubs]
    return [f"M{x} {min(heights)}V{max(heights)}", *(f"M{end} {y}H{x}" for end, y in stubs)]


def _curve(start: Point, end: Point) -> str:
    across, down = end[0] - start[0], end[1] - start[1]
    return f"M{start[0]} {start[1]}c{across // 2} 0 {across // 2} {down} {across} {down}"
