"""The providers' dialects, and a model member in each."""

from importlib.util import find_spec

from tests.support.requiring import require

DIALECTS = {
    "": "authorization",
    "openai:": "authorization",
    "anthropic:": "x-api-key",
    "google:": "x-goog-api-key",
}


def seat(models, dialect, **fields):
    if dialect in ("anthropic:", "google:"):
        library = {"anthropic:": "anthropic", "google:": "google"}[dialect]
        require(find_spec(library), f"{library} is not installed")
        fields["base_url"] = models.origin
    return models.member("ann", model=f"{dialect}ann", **fields)
