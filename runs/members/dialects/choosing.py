"""Chooses the dialect for a model. pydantic-ai is slow to load, so it is loaded only where it is needed."""

from runs.members.base import UnusableSetting
from runs.members.dialects.base import Dialect, Setup
from runs.members.dialects.chat import ChatDialect
from runs.members.endpoints import OPENAI, OPENAI_RESPONSES


def dialect_for(setup: Setup) -> Dialect:
    """Raises `UnusableSetting` for a setting that would have no effect."""
    provider, choice = setup.endpoint.provider, setup.choice
    if provider is None:
        _refuse_what_deepseek_ignores(setup)
        return ChatDialect(setup)
    responses_api = provider == OPENAI_RESPONSES or (provider == OPENAI and _needs_responses_api(setup))
    speaks_chat = provider == OPENAI and not responses_api
    if speaks_chat and choice.temperature is None and choice.top_p is None:
        return ChatDialect(setup)

    from runs.members.dialects.library import LibraryDialect
    from runs.members.dialects.rehearsal import refuse_unsent_settings

    refuse_unsent_settings(setup, responses_api=responses_api)
    return ChatDialect(setup) if speaks_chat else LibraryDialect(setup, responses_api=responses_api)


def _needs_responses_api(setup: Setup) -> bool:
    """Some of OpenAI's models have no other API. But it takes no seed, and many gateways lack it."""
    if setup.endpoint.is_providers_own and setup.choice.seed is None:
        return True
    if not setup.tools:
        return False
    from pydantic_ai.profiles.openai import openai_model_profile

    # The newer reasoning models refuse tools in Chat Completions.
    return bool(openai_model_profile(setup.endpoint.model).get("openai_supports_reasoning"))


def _refuse_what_deepseek_ignores(setup: Setup) -> None:
    choice = setup.choice
    if setup.endpoint.host != "api.deepseek.com" or choice.temperature is None:
        return
    is_turned_off = (choice.extra_body or {}).get("thinking") == {"type": "disabled"}
    if not (is_turned_off or choice.model == "deepseek-chat"):
        raise UnusableSetting(
            f"{choice.model} ignores temperature while it reasons. Leave it out, "
            'or give extra_body = {thinking = {type = "disabled"}}.'
        )
