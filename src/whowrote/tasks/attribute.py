"""Questioned texts and a model of the candidates, to a row of answers for each text."""

from collections.abc import Sequence

import polars as pl

from whowrote.model.model import Model
from whowrote.tasks.answers import AnswerOptions
from whowrote.tasks.profile import profile_documents


def attribute_documents(
    documents: pl.DataFrame, model: Model, options: AnswerOptions, *, language: str | None, keep: Sequence[str]
) -> pl.DataFrame:
    return profile_documents(documents, [model], options, language=language, keep=keep)
