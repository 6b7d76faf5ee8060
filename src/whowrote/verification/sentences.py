"""A questioned text's likelihood ratio, shared out among its sentences and their words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from whowrote.features.texts import readable
from whowrote.verification.kneser_ney import OPENING
from whowrote.verification.symbols import Coded


@dataclass(frozen=True)
class Sentences:
    cleaned: bytes
    coded: Coded
    by_symbol: np.ndarray  # (2, symbols): the impostors' and the grammar's parts of the log10 ratio

    @cached_property
    def _edges(self) -> np.ndarray:
        return np.append(np.flatnonzero(self.coded.symbols == OPENING), len(self.coded.symbols))

    @cached_property
    def _places(self) -> np.ndarray:
        return np.append(self.coded.starts, len(self.cleaned))

    @cached_property
    def values(self) -> np.ndarray:
        """Each sentence's part of the log10 ratio."""
        return np.add.reduceat(self.by_symbol.sum(axis=0), self._edges[:-1])

    def strings(self) -> list[str]:
        return self._between(self._edges)

    def tokens(self, sentence: int) -> tuple[list[str], np.ndarray]:
        """Its words and marks, each with any space that follows, and their parts. The first has the opening's too."""
        opening, end = self._edges[sentence : sentence + 2]
        values = self.by_symbol[:, opening:end].sum(axis=0)
        values[1] += values[0]
        return self._between(np.arange(opening + 1, end + 1)), values[1:]

    def _between(self, symbols: np.ndarray) -> list[str]:
        places = self._places[symbols].tolist()
        return [readable(self.cleaned[start:end]) for start, end in pairwise(places)]
