"""The errors that users see. Each names the file or value, the cause, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class WhowroteError(Exception):
    """The work failed (exit status 1)."""


class UsageError(WhowroteError, ValueError):
    """An option or argument is wrong (exit status 2)."""


class CorpusError(WhowroteError, ValueError):
    """An input cannot be read, or cannot support the work asked of it."""


class ModelError(WhowroteError):
    """A model file cannot be opened."""


class WhowroteWarning(UserWarning):
    """The work went on, with something that the user should know."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """The sentence that follows "no such name": the nearest choice, or else all of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(list(by_folded.values())[:30]) or '(none)'}."


def check_seed(seed: int) -> None:
    if seed < 0:
        raise UsageError(f"seed must be 0 or more, not {seed}.")
