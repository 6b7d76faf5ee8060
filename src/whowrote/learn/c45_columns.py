"""A matrix's columns, sorted once for all the trees that are grown on it."""

from dataclasses import dataclass

import numpy as np

from whowrote.runtime.kernels import kernel
from whowrote.runtime.threads import thread_map

CELLS_WORTH_THREADS = 1 << 18


@dataclass(frozen=True)
class SortedColumns:
    values: np.ndarray  # (attributes, rows): each attribute's distinct values, ascending, then padding
    first_rows: np.ndarray  # the first row that has each distinct value
    distinct: np.ndarray  # how many there are
    entries: np.ndarray  # (attributes, rows): place in `values` << 32 | row, by ascending value

    @classmethod
    def of(cls, matrix: np.ndarray) -> "SortedColumns":
        shape = matrix.shape[::-1]
        columns = cls(np.empty(shape), np.empty(shape, np.int32), np.zeros(shape[0], int), np.empty(shape, np.uint64))

        def sort(at: int) -> None:
            column = np.array(matrix[:, at], np.float64)
            columns.distinct[at] = _rank(
                column, np.argsort(column), columns.values[at], columns.first_rows[at], columns.entries[at]
            )

        list((thread_map if matrix.size > CELLS_WORTH_THREADS else map)(sort, range(shape[0])))
        return columns


@kernel
def _rank(
    column: np.ndarray, order: np.ndarray, values: np.ndarray, first_rows: np.ndarray, entries: np.ndarray
) -> int:
    place = -1
    for at in range(len(order)):
        row = order[at]
        if at == 0 or column[row] != values[place]:
            place += 1
            values[place], first_rows[place] = column[row], row
        first_rows[place] = min(first_rows[place], row)
        entries[at] = place << 32 | row
    return place + 1
