"""The texts to answer for, as a stream of batches with only the columns that are needed.

The first batch is read at once, so a wrong column name is refused before any work. The cause of each unreadable
file is added to `problems` as the stream reaches it.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import polars as pl

from whowrote.api.inputs import as_list
from whowrote.corpus.columns import AUTHOR, ID, PROBLEM, TEXT, trimmed
from whowrote.corpus.labels import author_column, find_column
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import read_batches
from whowrote.errors import UsageError
from whowrote.tasks.pooling import KEY, pool_batches


def read_documents(
    sources: Sequence[Any], reading: ReadOptions, problems: list[str], by: str | None, keep: str | Sequence[str]
) -> tuple[list[str], Iterator[pl.DataFrame]]:
    """The kept columns as the input spells them, and the documents, pooled if `by` names a column."""
    names, batches = _read_columns(sources, reading, problems, [*as_list(by), *as_list(keep)])
    kept = list(dict.fromkeys(names[by is not None :]))
    if by is None:
        return kept, batches
    return kept, pool_batches(_keyed(batch, names[0], kept) for batch in _with_values(batches, names[0]))


def read_members(
    sources: Sequence[Any], reading: ReadOptions, problems: list[str], by: str | None, group: str | None
) -> Iterator[pl.DataFrame]:
    """A document for each author (or value of `by`) in each group."""
    from whowrote.tasks.census import group_members

    names, batches = _read_columns(sources, reading, problems, [*as_list(by or AUTHOR), *as_list(group)])
    return group_members(_with_values(batches, names[0]) if by else batches, *names)


def _read_columns(
    sources: Sequence[Any], reading: ReadOptions, problems: list[str], wanted: Sequence[str]
) -> tuple[list[str], Iterator[pl.DataFrame]]:
    batches = read_batches(sources, reading)
    first = next(batches)
    names = [find_column(first, name) for name in wanted]
    names = [author_column(first) if name == AUTHOR else name for name in names]
    return names, _only_columns(chain([first], batches), names, problems)


def _only_columns(batches: Iterable[pl.DataFrame], names: Sequence[str], problems: list[str]) -> Iterator[pl.DataFrame]:
    """Each batch with just the columns that are needed. One that a later file lacks is blank."""
    names = list(dict.fromkeys([ID, TEXT, PROBLEM, *names]))
    for batch in batches:
        problems.extend(batch[PROBLEM].drop_nulls())
        yield pl.DataFrame([batch.get_column(name, default=pl.Series(name).clear(len(batch))) for name in names])


def _with_values(batches: Iterable[pl.DataFrame], by: str) -> Iterator[pl.DataFrame]:
    """The same batches, and an error after them if the column was blank throughout."""
    has_rows = has_values = False
    for batch in batches:
        has_rows, has_values = has_rows or len(batch) > 0, has_values or trimmed(batch[by]).count() > 0
        yield batch
    if has_rows and not has_values:
        advice = "Name the column with --author-column." if by == AUTHOR else "Is it the right column?"
        raise UsageError(f"No row has a value for {by!r}, so there is nothing to pool by. {advice}")


def _keyed(batch: pl.DataFrame, by: str, kept: Sequence[str]) -> pl.DataFrame:
    """The batch with the value of `by` as the key and, where there is one, as the id."""
    keys = trimmed(batch[by])
    batch = batch if by in (ID, TEXT, *kept) else batch.drop(by)
    return batch.with_columns(keys.alias(KEY), keys.fill_null(batch[ID]).alias(ID))
