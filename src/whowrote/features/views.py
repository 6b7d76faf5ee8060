"""The views of a text. Each is the n-grams of one kind of symbol, hashed to keys."""

from dataclasses import dataclass

import numpy as np

from whowrote.features.ngram_counts import Keys
from whowrote.features.symbols import ENDING, PREFIX, SUFFIX, Symbols
from whowrote.features.texts import readable
from whowrote.runtime.kernels import kernel


@dataclass(frozen=True)
class View:
    kind: str  # a property of `Symbols`
    shortest: int = 1
    longest: int = 1

    @property
    def lengths(self) -> range:
        return range(self.shortest, self.longest + 1)

    def keys(self, symbols: Symbols) -> Keys:
        """For each text, its n-grams from the shortest to the longest, those of one length in text order."""
        run: Keys = getattr(symbols, self.kind)
        if self.longest == 1:
            return run
        run_lengths = np.diff(run.offsets)
        offsets = np.zeros_like(run.offsets)
        np.cumsum(sum(np.maximum(run_lengths - n + 1, 0) for n in self.lengths), out=offsets[1:])
        keys = np.empty(offsets[-1], np.uint32)
        _hash_ngrams(*run, self.shortest, self.longest, np.empty(len(run.keys), np.uint32), keys)
        return Keys(keys, offsets)

    def spans(self, symbols: Symbols, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Where each of one text's keys starts and ends, in bytes."""
        starts, ends = symbols.spans(self.kind, row)
        return (
            np.concatenate([starts[: max(len(starts) - n + 1, 0)] for n in self.lengths]),
            np.concatenate([ends[n - 1 :] for n in self.lengths]),
        )

    def name(self, piece: bytes, position: int) -> str:
        """What to call the key at `position` of a text, given the bytes that it spans."""
        if self.kind == "words":
            return readable(piece).lower()
        if self.kind == "characters":
            return f"[{readable(piece).replace(' ', '_')}]"
        if self.kind != "affixes":
            return f"like “{readable(piece)}”"
        text = piece.decode()
        before, _, word = text.rpartition(" ")
        names = (
            f"{text[:PREFIX]}-",
            f"-{text[-SUFFIX:]}",
            f"{before.lower()} -{word[-ENDING:]}" if before else text,
        )
        return readable(names[position % 3].encode())


VIEWS = {
    "words": View("words"),
    "pairs": View("words", 2, 2),
    "characters": View("characters", 4, 4),
    "morphology": View("affixes"),
    "syntax": View("skeleton", 1, 3),
    "semantics": View("clusters", 1, 2),
    "phrases": View("words", 3, 3),
}


@kernel
def _hash_ngrams(
    symbols: np.ndarray,
    offsets: np.ndarray,
    shortest: int,
    longest: int,
    states: np.ndarray,
    keys: np.ndarray,
) -> None:
    """The hash of an n-gram is mix(hash of its first n - 1 symbols + its last symbol)."""
    for n in range(longest):
        kept = np.uint32(0xFFFFFFFF if n else 0)
        for at in range(np.uint64(max(offsets[-1] - n, 0))):
            mixed = np.uint32(((states[at] & kept) + symbols[at + np.uint64(n)] + np.uint32(1)) * np.uint32(0x9E3779B1))
            states[at] = np.uint32(mixed ^ mixed >> np.uint32(15)) * np.uint32(0x85EBCA6B)
        if n + 1 >= shortest:
            filled = 0
            for row in range(len(offsets) - 1):
                first, length = np.uint64(offsets[row]), offsets[row + 1] - offsets[row]
                for other in range(shortest - 1, longest):
                    count = max(length - other, 0)
                    if other == n:
                        for at in range(np.uint64(count)):
                            keys[np.uint64(filled) + at] = max(states[first + at], np.uint32(1))
                    filled += count
