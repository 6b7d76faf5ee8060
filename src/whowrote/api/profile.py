"""`whowrote.profile`."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from whowrote.api.inputs import PathLike, as_list, models_to_ask, refuse_unknown, take_options, text_sources
from whowrote.corpus.labels import find_column
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import PROBLEM, read_batches
from whowrote.model.model import Model
from whowrote.runtime.progress import progress
from whowrote.runtime.threads import limit_jobs
from whowrote.tasks.answers import AnswerOptions
from whowrote.tasks.pooling import pool_batches
from whowrote.tasks.profile import profile_documents


def profile(
    texts: Any, model: Model | PathLike | None = None, *, by: str | None = None, keep: str | Sequence[str] = (),
    language: str | None = None, jobs: int | None = None, **options: Any,
) -> pl.DataFrame:  # fmt: skip
    """A row of answers for each text, in order. A `str` is a text; a `Path` is a file, a table or a folder.

    Without `model`, each text goes to the bundled model of its language. `by` pools the rows that share that
    column's value, and `keep` carries columns through. `options` are those of the command, with underscores.
    """
    with limit_jobs(jobs):
        return pl.concat(
            profile_batches(
                text_sources(texts),
                models_to_ask(model, language),
                [],
                by=by,
                keep=keep,
                language=language,
                **options,
            )
        )


def profile_batches(
    sources: Sequence[Any], models: Sequence[Model], problems: list[str], *, by: str | None = None,
    keep: str | Sequence[str] = (), language: str | None = None, **options: Any,
) -> Iterator[pl.DataFrame]:  # fmt: skip
    """The answers a batch at a time. The cause of each unreadable file is added to `problems`."""
    reading, answering = take_options(ReadOptions, options), take_options(AnswerOptions, options)
    refuse_unknown(options, ReadOptions, AnswerOptions)

    def read() -> Iterator[pl.DataFrame]:
        for batch in read_batches(sources, reading):
            problems.extend(batch[PROBLEM].drop_nulls())
            yield batch

    with progress("Profiling") as advance:
        for batch in read() if by is None else pool_batches(read(), by, as_list(keep)):
            kept = [find_column(batch, name) for name in as_list(keep)]
            yield profile_documents(batch, models, answering, language=language, keep=kept)
            advance(len(batch))
