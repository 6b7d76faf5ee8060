"""Simulated authors whose traits tilt the words that they choose, by a known amount."""

import numpy as np
import polars as pl

_RANDOM = np.random.default_rng(0)
_WORDS = np.array(["".join(_RANDOM.choice(list("aeioubdklmnprst"), size)) for size in _RANDOM.integers(2, 8, 1500)])
_LOG_RATES = -np.log(np.arange(len(_WORDS)) + 3)
_TILTS = _RANDOM.normal(size=(4, len(_WORDS)))
HANDS, COASTS = ["left", "right"], ["east", "north", "west"]


def authors(count, seed=0, words=200, strength=0.15, left_share=0.5):
    """A text for each author, with two labels of classes and one of numbers."""
    random = np.random.default_rng([1, seed])
    hands = (random.random(count) >= left_share).astype(int)
    coasts, ages = random.integers(0, 3, count), random.integers(18, 70, count)
    traits = np.column_stack([hands - 0.5, coasts == 0, coasts == 1, (ages - 44) / 20])
    rates = np.exp(_LOG_RATES + strength * traits @ _TILTS).cumsum(axis=1)
    texts = [" ".join(_WORDS[np.searchsorted(own, random.random(words) * own[-1])]) for own in rates]
    return pl.DataFrame(
        {
            "author": [f"{seed}-{number}" for number in range(count)],
            "text": texts,
            "hand": np.array(HANDS)[hands],
            "coast": np.array(COASTS)[coasts],
            "age": ages,
        }
    )
