import pytest

from boards.tokens import issue_user_token


@pytest.fixture
def operator(user, client):
    user.is_staff = user.is_superuser = True
    user.save()
    client.force_login(user)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {issue_user_token(user)}"
    return client
