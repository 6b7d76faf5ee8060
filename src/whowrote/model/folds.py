"""How examples become training rows, folds and trials: the same in training, in an update and on a shard."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whowrote.methods.base import Fit
from whowrote.model.examples import Examples
from whowrote.model.held_out import HeldOut, Trials, choose_trials
from whowrote.model.units import deal_units

# With many units, fewer folds calibrate as well.
_FOLDS, _FOLDS_OF_MANY, _MANY_UNITS = 5, 3, 10_000


def fold_count(units: int) -> int:
    return min(_FOLDS_OF_MANY if units > _MANY_UNITS else _FOLDS, units)


def _units_of_usual_class(examples: Examples) -> int:
    """With more folds than this, only the held-out class would be short of training text, and would score low."""
    units = np.ceil(examples.class_units(0))
    return max(int(np.ceil(np.median(units[units > 0]))), 2)


def training_rows(examples: Examples, pooled: Examples, passage_size: int | None) -> Examples:
    """Passages of each unit's pooled texts or, without a size, the texts as they are. Units come in order."""
    if passage_size is None:
        return examples.take(np.argsort(examples.units, kind="stable"))
    return pooled.passages(passage_size)


@dataclass(frozen=True)
class Folds:
    rows: Examples
    trials: Trials
    fold_of_unit: np.ndarray
    count: int
    passage_size: int | None

    @classmethod
    def deal(cls, examples: Examples, passage_size: int | None, seed: int, count: int | None = None) -> "Folds":
        pooled = examples.pooled()
        count = count or min(fold_count(len(np.unique(pooled.units))), _units_of_usual_class(pooled))
        fold_of_unit = np.zeros(pooled.units.max() + 1, np.int32)
        fold_of_unit[pooled.units] = deal_units(pooled.units, pooled.classes, seed) % count
        rows = training_rows(examples, pooled, passage_size)
        return cls(rows, choose_trials(pooled, seed), fold_of_unit, count, passage_size)

    def mask(self, fold: int) -> np.ndarray:
        """The rows that a fold's fit learns from."""
        return self.fold_of_unit[self.rows.units] != fold

    def seen(self, fold: int) -> list[np.ndarray]:
        """For each label, the classes of those rows."""
        return [np.unique(classes) for classes in self.rows.classes[:, self.mask(fold)]]

    def score(self, fit: Fit, fold: int, seen: Sequence[np.ndarray]) -> HeldOut:
        """The trials of the units that the fold's fit lacks."""
        rows = np.flatnonzero(self.fold_of_unit[self.trials.examples.units] == fold)
        return self.trials.score(fit, rows, self.passage_size, seen)
