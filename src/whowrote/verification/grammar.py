"""The grammar likelihood ratio (LambdaG; Nini and others).

How much more probable a text is under a Markov model of the known author's sentences than under models of
as many sentences drawn from the reference authors.
"""

from collections.abc import Sequence

import numpy as np

from whowrote.verification.kneser_ney import OPENING, log_probabilities

SAMPLES = 30


class Grammars:
    """The sentences of the reference authors."""

    def __init__(self, writings: Sequence[np.ndarray], alphabet: int) -> None:
        self.alphabet = alphabet
        self.symbols = np.concatenate(writings)
        self.starts = np.flatnonzero(self.symbols == OPENING)
        self.lengths = np.diff(self.starts, append=len(self.symbols))
        self.authors = np.searchsorted(np.cumsum([len(own) for own in writings]), self.starts, side="right")

    def log_ratios(
        self,
        knowns: Sequence[np.ndarray],
        text: np.ndarray,
        allowed: np.ndarray,
        random: np.random.Generator,
        samples: int = SAMPLES,
    ) -> np.ndarray:
        """(knowns, symbols of the text): the mean over samples of ln P(known) - ln P(sample).

        The knowns are of one length. Samples come from the authors that the mask `allowed` marks.
        """
        pool = np.flatnonzero(allowed[self.authors])
        size = len(knowns[0])
        draws = min(int(1.5 * size / self.lengths[pool].mean()) + 8, len(pool))
        usual = np.zeros(len(text))
        for _ in range(samples):
            sample = self._join(random.choice(pool, draws, replace=False))[:size]
            usual += log_probabilities(sample, text, self.alphabet) / samples
        return np.stack([log_probabilities(known, text, self.alphabet) - usual for known in knowns])

    def _join(self, sentences: np.ndarray) -> np.ndarray:
        lengths = self.lengths[sentences]
        shifts = self.starts[sentences] - (np.cumsum(lengths) - lengths)
        return self.symbols[np.repeat(shifts, lengths) + np.arange(lengths.sum())]
