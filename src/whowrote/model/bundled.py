"""The models that come with the package."""

from functools import cache
from pathlib import Path

from whowrote.errors import UsageError
from whowrote.model.model import Model

LANGUAGES = ("en", "es")


def bundled_path(language: str) -> Path:
    return Path(__file__).parent / "data" / f"{language}.whowrote"


@cache
def bundled_model(language: str) -> Model:
    if language not in LANGUAGES:
        raise UsageError(
            f"There is no bundled model for the language {language!r}, only for {' and '.join(LANGUAGES)}. "
            "`whowrote train` makes one for any language."
        )
    return Model.load(bundled_path(language))
