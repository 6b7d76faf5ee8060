"""`profile` with its batches scored on a cluster."""

from collections.abc import Iterable, Iterator

import polars as pl

from whowrote.runtime.cluster import connect
from whowrote.tasks.profile import Profiler

_TASK_BYTES = 4_000_000


def on_cluster(address: str, profiler: Profiler, batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A task is a run of the pieces that `on_threads` would score, so the answers are the same to the last bit."""
    with connect(address) as cluster:
        for answers in cluster.map(_score, profiler, _tasks(profiler, batches)):
            yield from answers


def _tasks(profiler: Profiler, batches: Iterable[pl.DataFrame]) -> Iterator[list[pl.DataFrame]]:
    task, size = [], 0.0
    for piece in (piece for batch in batches for piece in profiler.pieces(batch)):
        task.append(piece)
        size += piece.estimated_size()
        if size >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _score(profiler: Profiler, pieces: list[pl.DataFrame]) -> list[pl.DataFrame]:
    return list(map(profiler, pieces))
