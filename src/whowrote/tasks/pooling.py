"""`--by`: the rows that share a value, pooled into one document."""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from whowrote.corpus.labels import find_column
from whowrote.corpus.reader import PROBLEM


def pool_batches(batches: Iterable[pl.DataFrame], by: str, keep: Sequence[str]) -> Iterator[pl.DataFrame]:
    """Pooled documents in order of first appearance. A row with no value stays on its own, under its own id."""
    documents = pl.concat(batches, how="diagonal_relaxed")
    value = pl.col(find_column(documents, by)).cast(pl.String)
    kept = {find_column(documents, name) for name in keep} - {"id", "text"}
    yield documents.group_by(
        _value=value, _alone=pl.when(value.is_null()).then(pl.int_range(len(documents))), maintain_order=True
    ).agg(
        pl.coalesce(value, "id").first().alias("id"),
        pl.col("text").str.join("\n"),
        pl.col(PROBLEM, *kept).drop_nulls().first(),
    )
