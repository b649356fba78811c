from django.db import models
from django.utils.crypto import get_random_string

from boards.models.append_only import AppendOnly
from boards.posts import KINDS, Head, post_id


def new_id() -> str:
    return get_random_string(12, "abcdefghjkmnpqrstuvwxyz23456789")


class Board(models.Model):
    """The row that writers lock. But for the last three fields it only mirrors the chain, for quick reads."""

    id = models.CharField(primary_key=True, max_length=32, default=new_id, editable=False)
    head_seq = models.PositiveBigIntegerField(default=0)
    head_hash = models.CharField(max_length=64)
    post_count = models.PositiveIntegerField(default=0)
    closed = models.BooleanField(default=False)
    withheld = models.TextField(default="[]", help_text="The seqs of withheld entries, as JSON.")
    unrecorded_refusals = models.PositiveBigIntegerField(default=0, help_text="Those past the cap.")
    epoch = models.PositiveIntegerField(default=0, help_text="Only the newest driver may write.")
    touches = models.PositiveBigIntegerField(default=0, help_text="Counts changes kept beside the chain.")

    def __str__(self) -> str:
        return self.id

    @property
    def head(self) -> Head:
        return Head(self.head_seq, self.head_hash)


class Entry(AppendOnly):
    """One link of a board's chain. JSON is kept as text, since `jsonb` would rewrite the hashed bytes."""

    board = models.ForeignKey(Board, models.PROTECT, related_name="entries", db_index=False)
    seq = models.PositiveBigIntegerField()
    type = models.TextField()
    member = models.TextField(blank=True)
    body = models.TextField()
    hash = models.CharField(max_length=64)
    texts = models.TextField()

    class Meta:
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint(fields=["board", "seq"], name="one_entry_per_seq")]

    def __str__(self) -> str:
        return f"{self.board_id} entry {self.seq}"


class Post(AppendOnly):
    """A `post` entry, in columns. Show posts through `boards.reading`, which applies withholding."""

    board = models.ForeignKey(Board, models.PROTECT, related_name="posts", db_index=False)
    number = models.PositiveIntegerField()
    author = models.TextField()
    kind = models.CharField(max_length=8, choices=[(kind, kind) for kind in KINDS])
    text = models.TextField()
    at = models.PositiveBigIntegerField(help_text="Milliseconds since the board opened.")
    to = models.TextField(null=True)  # noqa: DJ001
    re_number = models.PositiveIntegerField(null=True)
    re_author = models.TextField(null=True)  # noqa: DJ001
    cites = models.TextField(blank=True, help_text="Post numbers, separated by spaces.")
    round = models.PositiveIntegerField(null=True)
    vote = models.TextField(null=True)  # noqa: DJ001
    seq = models.PositiveBigIntegerField()
    turn = models.PositiveBigIntegerField(null=True, help_text="The seq of the reply that it came from.")
    cut_off = models.BooleanField(default=False)
    reused = models.BooleanField(default=False)
    rewritten_by = models.TextField(null=True)  # noqa: DJ001
    conflicting = models.BooleanField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["board", "number"], name="one_post_per_number"),
            models.CheckConstraint(condition=models.Q(kind__in=KINDS), name="post_kind_is_known"),
            models.CheckConstraint(
                condition=models.Q(re_number__lt=models.F("number")), name="parent_comes_earlier"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.board_id} {post_id(self.number)}"
