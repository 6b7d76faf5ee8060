"""What the public functions accept as a corpus, as texts, as a model and as options."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from whowrote.corpus.reader import is_frame
from whowrote.errors import UsageError, suggest
from whowrote.model.bundled import LANGUAGES, bundled_model
from whowrote.model.model import Model

PathLike = str | os.PathLike[str]
Options = TypeVar("Options")

_LONGEST_PATH = 4096
_MISSPELLED = 0.85  # no two options are as alike as this


def take_options(kind: type[Options], keywords: dict[str, Any]) -> Options:
    """A dataclass of options, from those of the keywords that are its fields. They leave `keywords`."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    for name in keywords.keys() - names:
        if get_close_matches(name, names, cutoff=_MISSPELLED):
            raise UsageError(f"There is no option {name!r}. {suggest(name, names)}")
    return kind(**{name: keywords.pop(name) for name in names if name in keywords})


def refuse_unknown(keywords: dict[str, Any], *kinds: type) -> None:
    """Call this when every dataclass has taken its options."""
    for name in keywords:
        known = [field.name for kind in kinds for field in fields(kind)]
        raise UsageError(f"There is no option {name!r}. {suggest(name, known)}")


def as_list(names: str | Iterable[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def corpus_sources(corpus: Any) -> list[Any]:
    """A path, a frame, or several of them, as the reader takes them."""
    if isinstance(corpus, str | os.PathLike) or is_frame(corpus):
        return [corpus]
    if not isinstance(corpus, Iterable) or isinstance(corpus, bytes | dict) or not (sources := list(corpus)):
        raise UsageError("A corpus is a path, a polars or pandas frame, or a list of them.")
    return sources


def text_sources(texts: Any) -> list[Any]:
    """As `corpus_sources`, but a `str` is a text, and only a `Path` is a file."""
    if isinstance(texts, str) and 0 < len(texts) < _LONGEST_PATH and os.path.isfile(texts):  # noqa: PTH113
        raise UsageError(
            f"{texts!r} names a file, but a str is taken as a text. To read the file, pass Path({texts!r})."
        )
    if isinstance(texts, os.PathLike) or is_frame(texts):
        return [texts]
    if isinstance(texts, pl.Series):
        return [texts.cast(pl.String).to_frame("text")]
    if not isinstance(texts, Iterable) or isinstance(texts, bytes | dict):
        raise UsageError(f"Texts are a str, a Path, a frame, or a list of them, not {type(texts).__name__}.")
    items = [texts] if isinstance(texts, str) else list(texts)
    if set(map(type, items)) <= {str}:
        return [_text_frame(items)]
    sources: list[Any] = []
    for number, item in enumerate(items, 1):
        if isinstance(item, os.PathLike) or is_frame(item):
            sources.append(item)
            continue
        # pandas marks a missing text with NaN or NA.
        if not (isinstance(item, str) or str(item) in ("None", "nan", "<NA>")):
            raise UsageError(f"Text {number} is {type(item).__name__}, not str or Path.")
        if not sources or not isinstance(sources[-1], dict):
            sources.append({})
        sources[-1][str(number)] = str(item) if isinstance(item, str) else None
    return [
        _text_frame(list(run.values())).with_columns(id=pl.Series(list(run))) if isinstance(run, dict) else run
        for run in sources
    ]


def _text_frame(strings: Sequence[str | None]) -> pl.DataFrame:
    try:
        return pl.DataFrame({"text": strings}, {"text": pl.String})
    except UnicodeEncodeError as error:
        raise UsageError(f"A text holds half of a surrogate pair, so it was decoded wrongly: {error}.") from error


def load(model: Model | PathLike) -> Model:
    """The model in a file, or a bundled one by its language: "en" or "es"."""
    if isinstance(model, Model):
        return model
    if not isinstance(model, str | os.PathLike):
        raise UsageError(f"A model is a path or what `train` returned, not {type(model).__name__}.")
    return bundled_model(str(model)) if str(model) in LANGUAGES and not Path(model).is_file() else Model.load(model)


def models_to_ask(model: Model | PathLike | None, language: str | None) -> list[Model]:
    """The given model, or else every bundled one."""
    if model is not None:
        return [load(model)]
    if language is not None:
        bundled_model(language)
    return [bundled_model(code) for code in LANGUAGES]
