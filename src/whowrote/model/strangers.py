"""The chance that none of the candidates wrote a text, from how far the best of them leads the rest.

A stranger's text has a best candidate too, but one who leads by less. By how much is learned, for each length,
from texts whose authors the fit had never seen.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from whowrote.learn.calibration import fit_stack
from whowrote.methods.base import State
from whowrote.model.held_out import HeldOut

LEAST_TO_LEAVE_OUT = 3
# Candidates are left out in groups, one fit for each, until so many have been.
_MOST_GROUPS, _ENOUGH_STRANGERS = 6, 20
_LEAST_UNITS_OF_A_BAND = 2
# A new work keeps between these shares of the lead that a block of a known work has.
_LEAD_OF_A_NEW_WORK = (0.1, 0.9)


class Source(IntEnum):
    """Where the strangers' texts came from."""

    ASSUMED, LEFT_OUT, REFERENCE = range(3)


def absent_groups(works: np.ndarray) -> list[np.ndarray]:
    """The classes that each further fit lacks, given each one's number of works."""
    classes = np.flatnonzero(works)
    candidates = len(classes)
    if candidates < LEAST_TO_LEAVE_OUT:
        return []
    groups = min(candidates, _MOST_GROUPS)
    needed = -(-_ENOUGH_STRANGERS * groups // candidates)
    return [classes[first::groups] for first in range(min(groups, needed))]


def without_absent(held_out: HeldOut, absent: np.ndarray) -> HeldOut:
    """A fit's scores for the classes that it lacked mean nothing. They become the mean of the others'."""
    scores = held_out.scores[0].copy()
    scores[:, :, absent] = np.delete(scores, absent, axis=2).mean(axis=2, keepdims=True)
    return replace(held_out, scores=[scores, *held_out.scores[1:]])


@dataclass(frozen=True)
class Strangers:
    knots: np.ndarray  # ln(words), ascending
    lines: np.ndarray  # (2, knots): ln of the likelihood ratio for a stranger = slope * lead + intercept
    doubts: np.ndarray  # the shares of strangers who may pass for candidates, and the reverse, unseen in training
    works: np.ndarray  # of each class
    source: Source
    background: int = -1  # a class made of the reference texts: then the lead is over it

    def probability(self, scores: np.ndarray, words: np.ndarray, prior: float) -> np.ndarray:
        slopes, intercepts = (np.interp(np.log(np.maximum(words, 1)), self.knots, part) for part in self.lines)
        ratio = np.exp(np.clip(slopes * _leads(scores.mean(axis=1), self.background) + intercepts, -50, 50))
        passing, strange = self.doubts
        odds = (ratio * (1 - passing) + passing) / (1 - strange + strange * ratio) * prior / (1 - prior)
        return odds / (1 + odds)

    def state(self) -> State:
        arrays = {name: getattr(self, name) for name in ("knots", "lines", "doubts", "works")}
        return arrays | {"kind": np.array([self.source, self.background])}

    @classmethod
    def restore(cls, state: State) -> Self:
        source, background = state["kind"].tolist()
        return cls(state["knots"], state["lines"], state["doubts"], state["works"], Source(source), background)


def fit_strangers(
    held_out: HeldOut, works: np.ndarray, source: Source = Source.LEFT_OUT, people: int | None = None,
    background: int = -1,
) -> Strangers:  # fmt: skip
    """The rows of class -1 or `background` are by strangers: by so many `people`, or else by each candidate."""
    truth, scores = held_out.classes[0], held_out.scores[0].mean(axis=1, dtype=np.float64)
    is_stranger = (truth < 0) | (truth == background)
    random = np.random.default_rng(0)
    rows = np.append(_telling_rows(truth, ~is_stranger, works, background), np.flatnonzero(is_stranger))
    leads = _leads(_as_new_works(scores, np.where(is_stranger, -1, truth), works, random), background)[rows]
    is_stranger = is_stranger[rows]
    if not is_stranger.any():
        # With no one to stand in, a stranger is taken to lead by anything from nothing to as much as a candidate.
        source, is_stranger = Source.ASSUMED, np.arange(2 * len(rows)) >= len(rows)
        rows, leads = np.tile(rows, 2), np.append(leads, leads * random.random(len(rows)))
    groups, bands = 2 * held_out.units[rows] + is_stranger, held_out.bands[rows]
    found = []
    for here in (bands == band for band in np.unique(bands)):
        if np.bincount(np.unique(groups[here]) % 2, minlength=2).min() >= _LEAST_UNITS_OF_A_BAND:
            knot = np.log(np.maximum(held_out.words[rows[here]], 1)).mean()
            found.append([knot, *_fit_line(leads[here], groups[here])])
    knots, *lines = np.transpose(found or [[0.0, 0.0, 0.0]])
    doubts = 1 / (1 + np.array([people or len(works), works.sum()]))
    return Strangers(knots, np.array(lines), doubts, works, source, background)


def _leads(scores: np.ndarray, background: int) -> np.ndarray:
    if background < 0:
        return scores.max(axis=1) - scores.mean(axis=1)
    return np.delete(scores, background, axis=1).max(axis=1) - scores[:, background]


def _telling_rows(truth: np.ndarray, known: np.ndarray, works: np.ndarray, background: int) -> np.ndarray:
    """The candidates' rows. Only a second work shows how a new one scores, so if most have one, only theirs."""
    several = works > 1
    most_have_several = np.delete(several, [background] * (background >= 0)).mean() > 0.5
    return np.flatnonzero(known & (several[truth] | ~most_have_several))


def _as_new_works(scores: np.ndarray, truth: np.ndarray, works: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Held-out scores, as the final fit would give them to a new work by the same author.

    A block of a lone work scores too well, since its fit saw the rest of that work. One of several scores too
    badly, since its fit had a work less than the final one; the lead grows about as the root of their number.
    """
    rows = np.flatnonzero(truth >= 0)
    own, middle, count = scores[rows, truth[rows]], scores[rows].mean(axis=1), works[truth[rows]]
    kept = np.where(
        count > 1, np.sqrt(count / np.maximum(count - 1, 1)), random.uniform(*_LEAD_OF_A_NEW_WORK, len(rows))
    )
    moved = scores.copy()
    moved[rows, truth[rows]] = middle + kept * (own - middle)
    return moved


def _fit_line(leads: np.ndarray, groups: np.ndarray) -> tuple[float, float]:
    """A logistic regression in which each work weighs the same, and strangers (odd groups) as much as the rest."""
    sides = groups % 2
    weights = 1 / np.bincount(groups)[groups]
    # As in the calibration of the classes, a work's excerpts count for the root of their number.
    weights *= np.sqrt(len(leads) * weights.sum()) / 2 / np.bincount(sides, weights)[sides]
    middle = np.average(leads, weights=weights)
    stack = fit_stack(np.outer(leads - middle, [1, 0])[:, None], sides, weights)
    slope = float(stack.slopes[0])
    return -slope, slope * middle + float(stack.biases[1] - stack.biases[0])
