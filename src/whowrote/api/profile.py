"""`whowrote.profile`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from whowrote.api.inputs import PathLike, as_list, models_to_ask, refuse_unknown, take_options, text_sources
from whowrote.corpus.columns import AUTHOR, ID, PROBLEM, TEXT, stack, trimmed
from whowrote.corpus.labels import find_column
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import read_batches
from whowrote.errors import UsageError
from whowrote.model.model import Model
from whowrote.runtime.progress import progress
from whowrote.runtime.threads import limit_jobs
from whowrote.tasks.answers import AnswerOptions
from whowrote.tasks.pooling import KEY, pool_batches
from whowrote.tasks.profile import Profiler, Spread, on_threads


def profile(
    texts: Any, model: Model | PathLike | None = None, *, by: str | None = None, keep: str | Sequence[str] = (),
    language: str | None = None, jobs: int | None = None, **options: Any,
) -> pl.DataFrame:  # fmt: skip
    """A row of answers for each text, in order. A `str` is a text; a `Path` is a file, a table or a folder.

    Without `model`, each text goes to the bundled model of its language. `by` pools the rows that share that
    column's value, and `keep` carries columns through. `options` are those of the command, with underscores.
    """
    with limit_jobs(jobs):
        sources, models = text_sources(texts), models_to_ask(model, language)
        return stack(list(profile_batches(sources, models, [], by=by, keep=keep, language=language, **options)))


def profile_batches(
    sources: Sequence[Any], models: Sequence[Model], problems: list[str], *, by: str | None = None,
    keep: str | Sequence[str] = (), language: str | None = None, spread: Spread = on_threads, **options: Any,
) -> Iterator[pl.DataFrame]:  # fmt: skip
    """The answers a batch at a time. The cause of each unreadable file is added to `problems`."""
    reading, answering = take_options(ReadOptions, options), take_options(AnswerOptions, options)
    refuse_unknown(options, ReadOptions, AnswerOptions)
    batches = read_batches(sources, reading)
    first = next(batches)
    kept = list(dict.fromkeys(find_column(first, name) for name in as_list(keep)))
    by = by and find_column(first, by)
    documents = _only_columns(chain([first], batches), [*kept, *as_list(by)], problems)
    del first
    if by:
        documents = pool_batches(_keyed(documents, by, kept))
    with progress("Profiling") as advance:
        for answers in spread(Profiler(models, answering, language, kept), documents):
            yield answers
            advance(len(answers))


def _only_columns(batches: Iterable[pl.DataFrame], names: Sequence[str], problems: list[str]) -> Iterator[pl.DataFrame]:
    """Each batch with just the columns that are needed. One that a later file lacks is blank."""
    names = list(dict.fromkeys([ID, TEXT, PROBLEM, *names]))
    for batch in batches:
        problems.extend(batch[PROBLEM].drop_nulls())
        yield pl.DataFrame([batch.get_column(name, default=pl.Series(name).clear(len(batch))) for name in names])


def _keyed(batches: Iterable[pl.DataFrame], by: str, kept: Sequence[str]) -> Iterator[pl.DataFrame]:
    """The batches with the value of `by` as the key and, where there is one, as the id."""
    rows = keyed = 0
    for batch in batches:
        keys = trimmed(batch[by])
        rows, keyed = rows + len(keys), keyed + keys.count()
        batch = batch if by in (ID, TEXT, *kept) else batch.drop(by)
        yield batch.with_columns(keys.alias(KEY), keys.fill_null(batch[ID]).alias(ID))
    if rows and not keyed:
        advice = "Name the column with --author-column." if by == AUTHOR else "Is it the right column?"
        raise UsageError(f"No row has a value for {by!r}, so there is nothing to pool by. {advice}")
