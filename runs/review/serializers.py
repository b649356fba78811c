from typing import Any

from rest_framework import serializers

from runs.review.models import MAX_COMMENT_CHARS, MAX_NOTE_CHARS, Comment, Label, Labelling, LabelSet
from runs.system.address import public_url

_ON_A_POST = "A post's id, such as p3. Leave it out for the run as a whole."


class NewCommentSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=MAX_COMMENT_CHARS, help_text="Markdown.")
    post = serializers.CharField(required=False, allow_null=True, help_text=_ON_A_POST)
    reply_to = serializers.IntegerField(required=False, allow_null=True, help_text="A comment's id.")


class CommentChangeSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(required=False, max_length=MAX_COMMENT_CHARS)
    resolved = serializers.BooleanField(required=False)


class CommentSerializer(serializers.ModelSerializer[Comment]):
    post = serializers.CharField(source="post_id", allow_null=True)
    author = serializers.CharField(source="author.username")
    url = serializers.SerializerMethodField()

    class Meta:
        model = Comment
        fields = ["id", "post", "thread", "author", "text", "resolved", "created_at", "edited_at", "url"]

    def get_url(self, comment: Comment) -> str:
        return public_url() + comment.get_absolute_url()


class NewLabellingSerializer(serializers.Serializer[Any]):
    label = serializers.CharField(help_text="The name of one of the project's labels.")  # type: ignore[assignment]
    post = serializers.CharField(required=False, allow_null=True, help_text=_ON_A_POST)
    value = serializers.BooleanField(default=True, help_text="False means: looked, and it is not there.")
    note = serializers.CharField(required=False, allow_blank=True, allow_null=True, max_length=MAX_NOTE_CHARS)


class LabellingSerializer(serializers.ModelSerializer[Labelling]):
    post = serializers.CharField(source="post_id", allow_null=True)
    label = serializers.CharField(source="label.name")  # type: ignore[assignment]
    author = serializers.CharField(source="author.username")
    note = serializers.CharField(source="shown_note")

    class Meta:
        model = Labelling
        fields = ["id", "post", "label", "value", "note", "settles", "author", "created_at"]


class LabelSerializer(serializers.ModelSerializer[Label]):
    uses = serializers.IntegerField(read_only=True)

    class Meta:
        model = Label
        fields = ["id", "name", "description", "uses"]


class LabelSetSerializer(serializers.ModelSerializer[LabelSet]):
    labels = LabelSerializer(many=True)

    class Meta:
        model = LabelSet
        fields = ["id", "name", "source", "labels"]
