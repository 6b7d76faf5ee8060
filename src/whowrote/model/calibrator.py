"""A label's scores as log odds, calibrated for the length and the register of each text."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whowrote.learn.calibration import Stack, fit_sparing_stack, fit_stack, uninformed_stack
from whowrote.methods.base import State
from whowrote.model.held_out import HeldOut
from whowrote.model.units import unit_weights
from whowrote.runtime.threads import thread_map

# A band of length is calibrated if it has this many units, or half of all that there are.
_ENOUGH_UNITS = 40
# Log odds shrink by this in a register where the label could not be calibrated.
UNTESTED_CONFIDENCE = 0.5
# A class that never occurred in a register needs this much more evidence there.
_ODDS_OF_UNSEEN_CLASS = 1 / 3


@dataclass(frozen=True)
class Calibrator:
    """A stack for each register and knot. Between knots they blend; past the last, confidence stops growing."""

    knots: np.ndarray  # ln(words), ascending
    stacks: Stack  # leading axes: (registers, knots)

    def stack_for(self, words: np.ndarray, registers: np.ndarray) -> Stack:
        """A stack for each text, given its length and its (rows, registers) probabilities."""
        position = np.interp(np.log(np.maximum(words, 1)), self.knots, np.arange(len(self.knots)))
        nearness = np.maximum(1 - np.abs(position[:, None] - np.arange(len(self.knots))), 0)
        blend = (registers[:, :, None] * nearness[:, None, :]).reshape(len(words), registers.shape[1] * len(self.knots))
        return Stack(*(np.tensordot(blend, part.reshape(blend.shape[1], *part.shape[2:]), 1) for part in self.stacks))

    def with_sharpness(self, factor: float) -> "Calibrator":
        return Calibrator(self.knots, self.stacks._replace(sharpness=np.full_like(self.stacks.sharpness, factor)))

    def state(self) -> State:
        return {"knots": self.knots, **self.stacks._asdict()}

    @classmethod
    def restore(cls, state: State) -> "Calibrator":
        return cls(state["knots"], Stack(*(state[name] for name in Stack._fields)))


def fit_calibrator(held_out: HeldOut, label: int, registers: int, *, of_authors: bool = False) -> Calibrator:
    """An author's few works cannot tell a bias for that author from the luck of which one was held out."""
    fit = fit_sparing_stack if of_authors else fit_stack
    known = held_out.classes[label] >= 0
    everywhere = _fit_bands(held_out, label, known, fit)
    if registers == 1:
        return everywhere or _uninformed(held_out, label)
    everywhere = everywhere or _uninformed(held_out, label)
    own = [_fit_bands(held_out, label, known & (held_out.registers == register), fit) for register in range(registers)]
    knots = np.unique(np.concatenate([calibrator.knots for calibrator in (everywhere, *own) if calibrator]))
    stacks = []
    for register, calibrator in enumerate(own):
        stack = (calibrator or everywhere).stack_for(np.exp(knots), np.ones((len(knots), 1)))
        confidence = 1 if calibrator else UNTESTED_CONFIDENCE
        biases = confidence * stack.biases
        if calibrator:
            seen = np.isin(np.arange(biases.shape[1]), held_out.classes[label, held_out.registers == register])
            biases[:, ~seen] = biases[:, seen].mean(axis=1, keepdims=True) + np.log(_ODDS_OF_UNSEEN_CLASS)
        stacks.append(stack._replace(slopes=confidence * stack.slopes, biases=biases))
    return Calibrator(knots, Stack(*map(np.stack, zip(*stacks, strict=True))))


def _uninformed(held_out: HeldOut, label: int) -> Calibrator:
    return Calibrator(
        np.zeros(1),
        Stack(*(part[None, None] for part in uninformed_stack(*held_out.scores[label].shape[1:]))),
    )


def _fit_bands(held_out: HeldOut, label: int, usable: np.ndarray, fit: Callable[..., Stack]) -> Calibrator | None:
    """A calibrator for one register, or None if the rows do not hold two classes."""
    truth, bands = held_out.classes[label], held_out.bands
    enough = min(_ENOUGH_UNITS, len(np.unique(held_out.units[usable])) / 2)
    by_band = [np.flatnonzero(usable & (bands == band)) for band in np.unique(bands[usable])]
    by_band = [rows for rows in by_band if np.ptp(truth[rows]) and len(np.unique(held_out.units[rows])) >= enough]
    if not by_band:
        return None

    def fit_band(rows: np.ndarray) -> Stack:
        weights = unit_weights(held_out.units[rows])
        # A unit's excerpts are not independent: together they count for the root of their number.
        return fit(held_out.scores[label][rows], truth[rows], weights * np.sqrt(len(rows) / weights.sum()))

    knots = np.array([np.log(np.maximum(held_out.words[rows], 1)).mean() for rows in by_band])
    return Calibrator(
        knots, Stack(*(np.stack(parts)[None] for parts in zip(*thread_map(fit_band, by_band), strict=True)))
    )
