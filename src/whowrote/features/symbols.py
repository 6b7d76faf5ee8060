"""A batch of texts as runs of symbols: characters, words, affixes, the skeleton, or word clusters."""

from collections.abc import Mapping

import numpy as np

from whowrote.features.characters import decode
from whowrote.features.key_table import absorb, look_up_all, to_key
from whowrote.features.masking import masked_keys
from whowrote.features.ngram_counts import Keys
from whowrote.features.texts import Texts
from whowrote.features.tokens import END, KEY, START, token_rows
from whowrote.runtime.kernels import kernel
from whowrote.runtime.threads import unshared_property

PREFIX, SUFFIX, ENDING = 4, 3, 2  # letters


class Symbols:
    """Each kind of symbol is a property, worked out once for all the views that use it."""

    def __init__(self, texts: Texts, lexicons: Mapping[str, np.ndarray]) -> None:
        """`lexicons` holds the key tables that `skeleton` and `clusters` need."""
        self.texts = texts
        self._lexicons = lexicons

    @unshared_property
    def _tokens(self) -> tuple[np.ndarray, np.ndarray]:
        return token_rows(self.texts)

    @unshared_property
    def words(self) -> Keys:
        tokens, offsets = self._tokens
        return Keys(tokens[KEY, : offsets[-1]], offsets)

    @unshared_property
    def characters(self) -> Keys:
        points = np.empty(int(self.texts.sizes.sum()) + PREFIX, np.uint32)
        offsets = np.zeros(len(self.texts) + 1, np.int64)
        _decode_rows(self.texts.data, self.texts.starts, self.texts.ends, points, offsets)
        return Keys(points, offsets)

    @unshared_property
    def affixes(self) -> Keys:
        """Three for each token: its prefix, its suffix, and its ending with the word before ("estoy -da")."""
        tokens, offsets = self._tokens
        affixes = np.empty(3 * offsets[-1], np.uint32)
        scratch = np.empty(int(self.texts.sizes.max(initial=0)) + 1, np.uint32)
        _hash_affixes(
            self.texts.data,
            self.texts.starts,
            self.texts.ends,
            *self.characters,
            tokens,
            offsets,
            scratch,
            affixes,
        )
        return Keys(affixes, 3 * offsets)

    @unshared_property
    def skeleton(self) -> Keys:
        tokens, offsets = self._tokens
        masked = np.empty(offsets[-1], np.uint32)
        masked_keys(tokens, len(masked), self._lexicons["skeleton"], masked)
        return Keys(masked, offsets)

    @unshared_property
    def clusters(self) -> Keys:
        return Keys(look_up_all(self._lexicons["clusters"], self.words.keys), self.words.offsets)

    def spans(self, kind: str, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each of one text's symbols starts and ends, in bytes."""
        if kind == "characters":
            data = self.texts.data[self.texts.starts[row] : self.texts.ends[row]]
            edges = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
            return edges[:-1], edges[1:]
        tokens, offsets = self._tokens
        starts, ends = tokens[[START, END], offsets[row] : offsets[row + 1]].astype(np.int64)
        if kind != "affixes":
            return starts, ends
        return np.stack([starts, starts, np.append(starts[:1], starts[:-1])], axis=1).ravel(), ends.repeat(3)


@kernel
def _decode_rows(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, points: np.ndarray, offsets: np.ndarray
) -> None:
    filled = np.uint64(0)
    for row in range(len(starts)):
        at, end = starts[row], ends[row]
        while at < end:
            points[filled], size = decode(data, at)
            filled += np.uint64(1)
            at += size
        offsets[row + 1] = filled


@kernel
def _hash_affixes(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, points: np.ndarray, point_offsets: np.ndarray,
    tokens: np.ndarray, offsets: np.ndarray, point_of_byte: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """Hashes of each token's first letters, last letters, and previous token with last letters; case is kept."""
    for row in range(len(starts)):
        point, size = point_offsets[row], np.uint64(ends[row] - starts[row])
        for at in range(size):
            point_of_byte[at] = point
            point += data[np.uint64(starts[row]) + at] & 0xC0 != 0x80
        point_of_byte[size] = point
        previous = 0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            first, end = np.int64(point_of_byte[tokens[START, at]]), np.int64(point_of_byte[tokens[END, at]])
            prefix, suffix, ending = absorb(1, 0), absorb(2, 0), absorb(3 << 32, previous)
            for step in range(PREFIX):
                prefix = absorb(prefix, points[np.uint64(first + step)] * (first + step < end))
            for step in range(SUFFIX):
                letter = points[np.uint64(max(end - 1 - step, first))] * (end - 1 - step >= first)
                suffix = absorb(suffix, letter)
                if step < ENDING:
                    ending = absorb(ending, letter)
            place = at * np.uint64(3)
            out[place] = to_key(prefix)
            out[place + np.uint64(1)] = to_key(suffix)
            out[place + np.uint64(2)] = to_key(ending)
            previous = np.int64(tokens[KEY, at])  # type: ignore[assignment]
