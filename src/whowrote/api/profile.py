"""`whowrote.profile`."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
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
from whowrote.runtime.threads import alongside, limit_jobs
from whowrote.tasks.answers import AnswerOptions
from whowrote.tasks.pooling import KEY, pool_batches
from whowrote.tasks.profile import Profiler, Spread, on_threads
from whowrote.tasks.profile_on_cluster import on_cluster


def profile(
    texts: Any, model: Model | PathLike | None = None, *, by: str | None = None, keep: str | Sequence[str] = (),
    language: str | None = None, summary: bool = False, group: str | None = None, jobs: int | None = None,
    cluster: str | None = None, **options: Any,
) -> pl.DataFrame:  # fmt: skip
    """A row of answers for each text, in order. A `str` is a text; a `Path` is a file, a table or a folder.

    Without `model`, each text goes to the bundled model of its language. `by` pools the rows that share that
    column's value, and `keep` carries columns through. With `summary`, the result is the share of each class among
    the authors, in a row for each value of the column `group`. `options` are those of the command, with underscores.
    """
    with limit_jobs(jobs):
        sources, models = text_sources(texts), models_to_ask(model, language)
        options |= {
            "by": by,
            "keep": keep,
            "language": language,
            "summary": summary,
            "group": group,
            "cluster": cluster,
        }
        return stack(list(profile_batches(sources, models, [], **options)))


def profile_batches(
    sources: Sequence[Any], models: Sequence[Model], problems: list[str], *, by: str | None = None,
    keep: str | Sequence[str] = (), language: str | None = None, summary: bool = False, group: str | None = None,
    cluster: str | None = None, **options: Any,
) -> Iterator[pl.DataFrame]:  # fmt: skip
    """The answers a batch at a time. The cause of each unreadable file is added to `problems`."""
    reading, answering = take_options(ReadOptions, options), take_options(AnswerOptions, options)
    refuse_unknown(options, ReadOptions, AnswerOptions)
    if summary and (keep or answering.scores):
        raise UsageError("--summary gives a row for each group, so --keep and --scores do not go with it. Try --group.")
    if group is not None and not summary:
        raise UsageError("--group divides a summary, so it needs --summary. To pool rows, use --by.")
    spread: Spread = on_threads if cluster is None else partial(on_cluster, cluster)
    batches = read_batches(sources, reading)
    # The one model that will surely be asked is unpacked while the first batch is read.
    with alongside(lambda: len(models) == 1 and models[0].fit):
        first = next(batches)
    kept = list(dict.fromkeys(find_column(first, name) for name in as_list(keep)))
    by, group = (None if name is None else find_column(first, name) for name in (by, group))
    author = by or (AUTHOR if summary else None)
    documents = _only_columns(chain([first], batches), [*kept, *as_list(author), *as_list(group)], problems)
    if by:
        documents = _with_values(documents, by)
    if summary:
        from whowrote.tasks.census import Weigher, group_members, take_census
        from whowrote.tasks.summary import summarise

        evidence = spread(Weigher(models, answering, language), group_members(documents, by or AUTHOR, group))
        yield summarise(take_census(_with_progress(evidence)), models, answering.prior)
        return
    if by:
        documents = pool_batches(_keyed(batch, by, kept) for batch in documents)
    yield from _with_progress(spread(Profiler(models, answering, language, kept), documents))


def _with_progress(results: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    with progress("Profiling") as advance:
        for result in results:
            yield result
            advance(len(result))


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
