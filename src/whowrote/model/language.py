"""Whether a text is in a model's language, told by how common its words were in training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whowrote.features.key_table import build_table, look_up_all
from whowrote.features.sample import Sample, sample_words
from whowrote.features.texts import Texts
from whowrote.methods.base import State

MIXED_LANGUAGES = "mul"
_MOST_ROWS, _MOST_WORDS = 12_000, 40_000
_FULL_MARKS = 255
# A word at least this frequent gets full marks.
_COMMON_RATE = 1 / 5000
# A broad corpus knows most words of any text in its language; a narrow one knows little more than the
# function words. So the share of the usual marks that a text needs rises with the number of units.
_BREADTHS, _NEEDED_SHARES = np.log([100, 1000, 5000]), (0.38, 0.52, 0.70)
# The mean of n marks may fall short by this over the root of n.
_CHANCE = 0.45


@dataclass(frozen=True)
class Familiarity:
    keys: np.ndarray
    marks: np.ndarray  # for each key, from 1 to 255, on a log scale of frequency
    levels: np.ndarray  # mean marks, out of 1: the least of the language, and the usual in training

    @cached_property
    def _table(self) -> np.ndarray:
        return build_table(self.keys, self.marks)

    def judge(self, sample: Sample) -> np.ndarray:
        """For each text: below 0 if it is in another language, and about 1 if its words are the usual ones."""
        marks = sample.mean(look_up_all(self._table, sample.keys)) / _FULL_MARKS
        least, usual = self.levels
        unknown = (marks == 0) * bool(len(self.keys))
        return (marks - least) / max(usual - least, 0.05) + self.slack(sample.sizes) - unknown

    def slack(self, sampled_words: np.ndarray) -> np.ndarray:
        """What `judge` adds for a text of few words, whose mean mark may be low by chance."""
        least, usual = self.levels
        return _CHANCE * least / _NEEDED_SHARES[-1] / max(usual - least, 0.05) / np.sqrt(np.maximum(sampled_words, 1))

    def state(self) -> State:
        return {"keys": self.keys, "marks": self.marks, "levels": self.levels}


def fit_familiarity(passages: Texts, units: int) -> Familiarity:
    sample = sample_words(passages.take(slice(None, None, len(passages) // _MOST_ROWS + 1)))
    rows = np.arange(len(sample.words), dtype=np.int64).repeat(sample.sizes)
    pairs, pair_of_word, in_row = np.unique(
        sample.keys.astype(np.int64) << 20 | rows, return_inverse=True, return_counts=True
    )
    keys, key_of_pair, reach = np.unique(pairs >> 20, return_inverse=True, return_counts=True)
    counts = np.bincount(key_of_pair, in_row)

    def marks(counts: np.ndarray) -> np.ndarray:
        full = np.log1p(max(_COMMON_RATE * len(sample.keys), 2))
        return np.rint(_FULL_MARKS * np.minimum(np.log1p(counts) / full, 1)).astype(np.uint8)

    # Each training row is marked as a new text would be: without its own words.
    by_others = (counts[key_of_pair] - in_row) * (reach[key_of_pair] > 2)
    held_out = sample.mean(marks(by_others)[pair_of_word])[sample.sizes > 0] / _FULL_MARKS
    low, usual = np.quantile(held_out, [0.05, 0.5]) if len(held_out) else (0, 0)
    least = min(usual * np.interp(np.log(units), _BREADTHS, _NEEDED_SHARES), 0.9 * low)
    kept = np.argsort(-counts * (reach > 1), kind="stable")[: min(_MOST_WORDS, (reach > 1).sum())]
    return Familiarity(keys[kept].astype(np.uint32), marks(counts[kept]), np.array([least, usual]))


def name_language(texts: Texts) -> str:
    """The ISO 639 code of the language of most of a sample of the texts, else "mul"."""
    import py3langid

    rows = np.unique(np.linspace(0, len(texts) - 1, 60).astype(int))
    middles = [texts.raw(row)[max(texts.sizes[row] // 2 - 500, 0) :][:1000] for row in rows]
    named = [py3langid.classify(middle.decode(errors="ignore"))[0] for middle in middles]
    most = max(named, key=named.count)
    return most if named.count(most) > len(named) / 2 else MIXED_LANGUAGES
