"""A quick look at each text: enough of its words to tell prose from noise, and one language from another."""

from dataclasses import dataclass

import numpy as np

from whowrote.features.passages import cut_between, word_counts
from whowrote.features.texts import Texts
from whowrote.features.tokens import KEY, NUMBER, SHAPE, SMALL, token_rows
from whowrote.runtime.kernels import kernel

_WINDOWS, _WINDOW_BYTES = 4, 300


@dataclass(frozen=True)
class Sample:
    """Row i's sampled words are `keys[offsets[i]:offsets[i + 1]]`."""

    keys: np.ndarray
    offsets: np.ndarray
    distinct: np.ndarray  # words in the sample, counted low by a few in a hundred
    numbers: np.ndarray  # in the sample
    words: np.ndarray  # in the whole text

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each row, the mean of a whole number given for each key."""
        totals = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])[self.offsets]
        return np.diff(totals) / np.maximum(self.sizes, 1)


def sample_words(texts: Texts) -> Sample:
    """The words of each short text, and those of a few windows spread over each long one."""
    counts = np.where(texts.sizes > _WINDOWS * _WINDOW_BYTES, _WINDOWS, 1)
    firsts = np.concatenate([[0], np.cumsum(counts)])
    owners = np.arange(len(texts)).repeat(counts)
    whole = texts.take(owners)
    sizes = np.where(counts[owners] > 1, _WINDOW_BYTES, whole.sizes)
    starts = (2 * (np.arange(len(owners)) - firsts[owners]) + 1) * whole.sizes // (2 * counts[owners]) - sizes // 2
    tokens, window_offsets = token_rows(cut_between(whole, starts, starts + sizes))
    offsets, distinct, numbers = (np.zeros(len(texts) + extra, np.int64) for extra in (1, 0, 0))
    _keep_words(tokens, window_offsets[firsts], np.zeros(4096, np.int64), offsets, distinct, numbers)
    return Sample(tokens[KEY, : offsets[-1]].copy(), offsets, distinct, numbers, word_counts(texts))


@kernel
def _keep_words(
    tokens: np.ndarray, token_offsets: np.ndarray, last_row: np.ndarray,
    offsets: np.ndarray, distinct: np.ndarray, numbers: np.ndarray,
) -> None:  # fmt: skip
    """Move the words' keys to the front of `tokens`, and count each row's distinct words and its numbers."""
    kept = np.uint64(0)
    for row in range(len(distinct)):
        new = digits = 0
        for at in range(np.uint64(token_offsets[row]), np.uint64(token_offsets[row + 1])):
            key, is_word = tokens[KEY, at], tokens[SHAPE, at] >= SMALL
            digits += tokens[SHAPE, at] == NUMBER
            new += is_word & (last_row[key & 4095] != row + 1)
            last_row[key & 4095] = row + 1
            tokens[KEY, kept] = key
            kept += np.uint64(is_word)
        offsets[row + 1], distinct[row], numbers[row] = kept, new, digits
