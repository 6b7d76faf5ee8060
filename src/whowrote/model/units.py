"""Units, which folds keep together: an author for a trait, a work for attribution. And the folds themselves."""

import numpy as np
import polars as pl

# Two units become one when the texts that they share make up this much of one. A shared "thanks" joins no one.
_SHARE_THAT_JOINS = 0.2


def number_groups(*columns: pl.Series) -> np.ndarray:
    """A number for each distinct row of the columns, by first appearance. A row with a null is on its own."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)})
    row = pl.col("row")
    first = (
        pl.when(pl.any_horizontal(pl.col(frame.columns).is_null())).then(row).otherwise(row.min().over(frame.columns))
    )
    return frame.with_row_index("row").select(first.rank("dense") - 1).to_series().to_numpy().astype(np.int32)


def join_by_copies(units: np.ndarray, copies: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The units, with those that are largely copies of one another made one. `copies` numbers like texts."""
    shared = pl.DataFrame({"unit": units, "copy": copies, "size": sizes})
    shared = shared.filter(pl.col("unit").min().over("copy") != pl.col("unit").max().over("copy"))
    if shared.is_empty():
        return units
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    totals = np.bincount(units, sizes)
    shared = shared.group_by("unit", "copy").agg(pl.col("size").sum())
    links = shared.with_columns(hub=pl.col("unit").min().over("copy")).group_by("unit", "hub").agg(pl.col("size").sum())
    unit, hub, size = (links[name].to_numpy() for name in ("unit", "hub", "size"))
    strong = (size >= _SHARE_THAT_JOINS * totals[unit]) & (unit != hub)
    graph = coo_matrix((np.ones(strong.sum()), (unit[strong], hub[strong])), (len(totals), len(totals)))
    return connected_components(graph, directed=False)[1][units].astype(np.int32)


def deal_units(units: np.ndarray, classes: np.ndarray, seed: int) -> np.ndarray:
    """For each row, its unit's place in a shuffle that is sorted by class. `classes` is (labels, rows).

    The place modulo k is a fold: a unit's rows share it, and each class is spread evenly over the folds.
    """
    _, first_row, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    shuffle = np.random.default_rng(seed).permutation(len(first_row))
    return np.argsort(np.lexsort((shuffle, *classes[::-1, first_row])))[unit_of_row]


def unit_weights(units: np.ndarray) -> np.ndarray:
    """For each row, one over the number of rows in its unit."""
    return 1 / np.bincount(units)[units]
