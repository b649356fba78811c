from typing import Any

from rest_framework import serializers

from boards.models import Role


class ProjectSerializer(serializers.Serializer[Any]):
    slug = serializers.SlugField(max_length=50)
    name = serializers.CharField(max_length=100)
    role = serializers.ChoiceField(Role.values, read_only=True, help_text="The caller's.")
    archived = serializers.BooleanField(read_only=True)


class ProjectChangeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100, required=False)
    archived = serializers.BooleanField(required=False)


class AccountSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    operator = serializers.BooleanField()
    projects = ProjectSerializer(many=True)


class PasswordSerializer(serializers.Serializer[Any]):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False, max_length=1000)


class PersonSerializer(serializers.Serializer[Any]):
    username = serializers.CharField(source="user.username", read_only=True)
    role = serializers.ChoiceField(Role.values)


class EndedSeatSerializer(serializers.Serializer[Any]):
    run = serializers.CharField(source="board_id")
    member = serializers.CharField()


class ChangedPersonSerializer(PersonSerializer):
    ended_seats = EndedSeatSerializer(many=True, help_text="Seats in live runs whose tokens this ended.")


class UserTokenSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=100)
    created_at = serializers.DateTimeField(read_only=True)


class NewUserTokenSerializer(UserTokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Shown this once.")


class InvitationSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    role = serializers.ChoiceField(Role.values)
    label = serializers.CharField(max_length=100, default="", allow_blank=True)  # type: ignore[assignment]
    created_by = serializers.CharField(read_only=True)
    expires_at = serializers.DateTimeField(read_only=True)


class NewInvitationSerializer(InvitationSerializer):
    url = serializers.URLField(read_only=True, help_text="Shown this once.")


class AcceptanceSerializer(serializers.Serializer[Any]):
    url = serializers.CharField(max_length=1000, help_text="The invitation's link.")
