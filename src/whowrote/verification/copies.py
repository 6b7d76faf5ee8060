"""Which texts are copies of which: whole, in part, or in another edition."""

import numpy as np
import polars as pl

from whowrote.features.texts import Texts
from whowrote.features.tokens import KEY, MARK, SHAPE, token_rows
from whowrote.runtime.threads import thread_map

RUN_WORDS = 6
# Two texts are copies if they share this much of the shorter one's runs of words.
COPY_SHARE = 0.5
_LEAST_SHARED = 2
# One run in eight is kept, chosen by its hash so that all texts choose alike.
_SAMPLE_BITS = 3
# A run in more texts than this is a stock phrase or a footer.
_MOST_TEXTS = 200


def fingerprints(texts: Texts) -> pl.DataFrame:
    """A sample of each text's distinct runs of words: `run`, `text` (its row) and `runs` (their number)."""

    def of_batch(rows: slice) -> pl.DataFrame:
        tokens, offsets = token_rows(texts.take(rows))
        words = np.flatnonzero(tokens[SHAPE, : offsets[-1]] != MARK)
        keys, count = tokens[KEY, words], max(len(words) - RUN_WORDS + 1, 0)
        runs = np.zeros(count, np.uint64)
        for step in range(RUN_WORDS):
            runs += keys[step : step + count]
            runs *= np.uint64(0x9E3779B97F4A7C15)
        kept = np.flatnonzero(runs >> np.uint64(64 - _SAMPLE_BITS) == 0)
        first, last = (np.searchsorted(offsets, words[at], side="right") for at in (kept, kept + RUN_WORDS - 1))
        return pl.DataFrame({"run": runs[kept], "text": first - 1 + rows.start}).filter(first == last).unique()

    return pl.concat(thread_map(of_batch, texts.batches())).with_columns(runs=pl.len().over("text"))


def copies(left: pl.DataFrame, right: pl.DataFrame) -> np.ndarray:
    """(pairs, 2): a text of `left` and one of `right` that is a copy of it. Both are fingerprints."""
    return overlaps(left, right).select("text", "text_right").to_numpy().reshape(-1, 2)


def overlaps(left: pl.DataFrame, right: pl.DataFrame) -> pl.DataFrame:
    """A row for each pair of `copies`: `text`, `text_right`, the `runs` of each, and how many are `shared`."""
    telling = right.join(left, on="run", how="semi").filter(pl.len().over("run") <= _MOST_TEXTS)
    shared = left.join(telling, on="run").group_by("text", "text_right", "runs", "runs_right").len("shared")
    least = pl.max_horizontal(COPY_SHARE * pl.min_horizontal("runs", "runs_right"), _LEAST_SHARED)
    return shared.filter(pl.col("shared") >= least)
