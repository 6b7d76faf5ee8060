"""Count a corpus once for all views, labels and folds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from whowrote.features.clusters import CLUSTERED_WORDS, cluster_words
from whowrote.features.key_table import build_table
from whowrote.features.masking import frequent_keys
from whowrote.features.ngram_counts import Sparse, count_keys, shared_keys, stack_rows
from whowrote.features.symbols import Symbols
from whowrote.features.texts import Texts, batch_slices
from whowrote.features.views import VIEWS
from whowrote.learn.weighting import LEAST_UNITS
from whowrote.runtime.threads import thread_map

# Small enough that a batch's keys stay in the processor's cache.
_BATCH_BYTES = 1 << 17
# A view keeps only its most used n-grams, and those show in a sample.
_VOCABULARY_SAMPLE_BYTES = 80_000_000


class Lexicon(NamedTuple):
    """What each word becomes in a view that does not use the words themselves."""

    keys: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Counts:
    texts: Texts
    lexicons: dict[str, Lexicon]  # by kind of symbol
    keys: dict[str, np.ndarray]  # each view's vocabulary, most used first
    matrices: dict[str, Sparse]


def small_batches(texts: Texts) -> list[slice]:
    return batch_slices(texts.sizes, _BATCH_BYTES)


def lexicon_tables(lexicons: Mapping[str, Lexicon]) -> dict[str, np.ndarray]:
    return {kind: build_table(*lexicon) for kind, lexicon in lexicons.items()}


def count_views(texts: Texts, units: np.ndarray, names: Sequence[str], limit: int) -> Counts:
    lexicons = make_lexicons(texts, units, names)
    keys = choose_vocabularies(texts, units, lexicons, names, limit)
    return Counts(texts, lexicons, keys, count_known(texts, lexicons, keys))


def make_lexicons(texts: Texts, units: np.ndarray, names: Sequence[str]) -> dict[str, Lexicon]:
    lexicons = {}
    if "syntax" in names:
        kept = frequent_keys(texts, units)
        lexicons["skeleton"] = Lexicon(kept, np.ones_like(kept))
    if "semantics" in names:
        words = count_views(texts, units, ["words"], CLUSTERED_WORDS)
        clusters = cluster_words(words.matrices["words"], len(words.keys["words"]))
        lexicons["clusters"] = Lexicon(words.keys["words"], clusters)
    return lexicons


def choose_vocabularies(
    texts: Texts, units: np.ndarray, lexicons: Mapping[str, Lexicon], names: Sequence[str], limit: int
) -> dict[str, np.ndarray]:
    """For each view, the `limit` keys that the most units use, of those that several use."""
    tables = lexicon_tables(lexicons)
    stride = int(texts.sizes.sum()) // _VOCABULARY_SAMPLE_BYTES + 1
    sample, sample_units = texts.take(slice(None, None, stride)), units[::stride]

    def choose(name: str) -> np.ndarray:
        batches = (
            (VIEWS[name].keys(Symbols(sample.take(rows), tables)), sample_units[rows]) for rows in small_batches(sample)
        )
        return shared_keys(batches, LEAST_UNITS, limit)

    return dict(zip(names, thread_map(choose, names), strict=True))


def count_known(texts: Texts, lexicons: Mapping[str, Lexicon], keys: Mapping[str, np.ndarray]) -> dict[str, Sparse]:
    """For each view, the counts of its vocabulary in the texts."""
    tables = lexicon_tables(lexicons)
    columns = {name: build_table(vocabulary) for name, vocabulary in keys.items()}

    def count_batch(rows: slice) -> dict[str, Sparse]:
        symbols = Symbols(texts.take(rows), tables)
        counted = {name: count_keys(VIEWS[name].keys(symbols), columns[name], len(keys[name])) for name in keys}
        # A copy lets go of the room that the repeated keys took.
        return {name: Sparse(*(part.copy() for part in matrix)) for name, matrix in counted.items()}

    batches = thread_map(count_batch, small_batches(texts))
    return {name: stack_rows([batch.pop(name) for batch in batches]) for name in keys}
