"""Further folds for a model of authors. Each lacks some of them altogether, so that theirs are strangers' texts."""

from dataclasses import dataclass, replace

import numpy as np

from whowrote.methods.base import Fit
from whowrote.model.folds import Folds
from whowrote.model.held_out import HeldOut
from whowrote.model.strangers import usual_scores

# Authors are left out in groups, with one fit for each, until so many have been.
_MOST_GROUPS, _ENOUGH_STRANGERS = 6, 20


@dataclass(frozen=True)
class Absence:
    """It lacks an ordinary fold too, to show how its fit scores the unseen works of those who are present."""

    folds: Folds
    fold: int
    authors: np.ndarray

    @property
    def mask(self) -> np.ndarray:
        """The rows that its fit learns from."""
        return self.folds.mask(self.fold) & ~np.isin(self.folds.rows.classes[0], self.authors)

    @property
    def present(self) -> np.ndarray:
        return np.setdiff1d(self.folds.rows.classes[0, self.mask], [-1])

    def score(self, fit: Fit) -> HeldOut:
        """The absent authors' trials, with no class, and with the others' usual scores taken off."""
        trials, present = self.folds.trials.examples, self.present
        is_absent = np.isin(trials.classes[0], self.authors)
        rows = np.flatnonzero(is_absent | (self.folds.fold_of_unit[trials.units] == self.fold))
        seen = [present, *[np.empty(0)] * (len(trials.classes) - 1)]
        scored = self.folds.trials.score(fit, rows, self.folds.passage_size, seen)
        own = scored.scores[0][:, :, present]
        truth = np.where(scored.classes[:1] < 0, -1, np.searchsorted(present, scored.classes[:1]))
        own -= usual_scores(replace(scored, scores=[own], classes=truth))[scored.bands, None, :]
        # The scores for classes that the fit lacked mean nothing, and become the mean of the rest.
        scored.scores[0][:] = own.mean(axis=2, keepdims=True)
        scored.scores[0][:, :, present] = own
        return scored.take(is_absent[rows])


def plan_absences(folds: Folds) -> list[Absence]:
    """None for two authors, since a fit needs two."""
    authors = np.setdiff1d(folds.rows.classes[0], [-1])
    groups = min(len(authors), _MOST_GROUPS)
    needed = min(groups, -(-_ENOUGH_STRANGERS * groups // len(authors)))
    planned = (Absence(folds, first % folds.count, authors[first::groups]) for first in range(needed))
    return [absence for absence in planned if len(absence.present) > 1]
