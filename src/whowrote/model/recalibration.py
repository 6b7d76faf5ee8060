"""Calibration after an update, from the scores that the model kept and those of the new texts."""

from dataclasses import replace

import numpy as np

from whowrote.learn.calibration import Stack, uninformed_stack
from whowrote.model.calibrator import Calibrator, fit_calibrator
from whowrote.model.held_out import HeldOut, length_bands
from whowrote.model.labels import AUTHOR, Label

# The old calibration was for another fit, so it counts for no more than this many units.
_MOST_OLD_UNITS = 200
# With this many kept rows of a length and register, the old calibration knows nothing more than they do.
_ENOUGH_ROWS = 500


def widen_scores(held_out: HeldOut, class_counts: list[int], seed: int) -> HeldOut:
    """Kept rows with a score for each new class: that of another class which is not theirs."""
    random, widened = np.random.default_rng(seed), []
    for scores, truth, count in zip(held_out.scores, held_out.classes, class_counts, strict=True):
        rows, _, old = scores.shape
        own = np.where(truth >= 0, truth, scores.sum(axis=1).argmax(axis=1))
        others = (own[:, None] + random.integers(1, old, (rows, count - old))) % old
        widened.append(np.concatenate([scores, np.take_along_axis(scores, others[:, None, :], 2)], axis=2))
    return replace(held_out, scores=widened)


def widen_calibrator(calibrator: Calibrator, classes: int) -> Calibrator:
    """A new class's score counts as the others' do, with no bias for or against it."""
    slopes, mixing, biases, sharpness = calibrator.stacks
    old = biases.shape[-1]
    if old == classes:
        return calibrator
    plain = uninformed_stack(slopes.shape[-1], classes).mixing
    wider = np.tile(plain, (*slopes.shape[:2], 1, 1))
    if plain.size:
        wider[..., :old, :old] = mixing
    biases = np.pad(biases - biases.mean(axis=-1, keepdims=True), ((0, 0), (0, 0), (0, classes - old)))
    return Calibrator(calibrator.knots, Stack(slopes, wider, biases, sharpness))


def recalibrate(old: Calibrator, kept: HeldOut, new: HeldOut, label: int, before: Label) -> Calibrator:
    """Move toward a calibration from all the rows, at each length and register as far as the new rows speak for it."""
    registers = len(old.stacks.slopes)
    kept, new = (part.take(part.classes[label] >= 0) for part in (kept, new))
    joined = HeldOut.join([kept, new])
    if not len(new.words) or len(np.unique(joined.classes[label])) < 2:
        return old
    fresh = fit_calibrator(joined, label, registers, of_authors=before.name == AUTHOR)
    old_bands, fresh_bands = (length_bands(np.exp(one.knots)) for one in (old, fresh))
    knots = np.sort(np.append(old.knots, fresh.knots[~np.isin(fresh_bands, old_bands)]))
    bands = length_bands(np.exp(knots))
    stacks = []
    for register in range(registers):
        new_units, kept_rows = np.transpose([
            [len(np.unique(new.units[_in_cell(new, register, band)])), _in_cell(kept, register, band).sum()]
            for band in bands
        ])  # fmt: skip
        weight_of_old = min(sum(before.units), _MOST_OLD_UNITS) * np.maximum(1 - kept_rows / _ENOUGH_ROWS, 0)
        share = new_units / np.maximum(new_units + weight_of_old, 1)
        # Rows of a single class cannot calibrate a register.
        share *= len(np.unique(joined.classes[label, joined.registers == register])) > 1
        here = np.eye(registers)[np.full(len(knots), register)]
        ends = zip(*(one.stack_for(np.exp(knots), here) for one in (old, fresh)), strict=True)
        stacks.append([(start.T + share * (end - start).T).T for start, end in ends])
    return Calibrator(knots, Stack(*map(np.stack, zip(*stacks, strict=True))))


def _in_cell(rows: HeldOut, register: int, band: int) -> np.ndarray:
    return (rows.registers == register) & (rows.bands == band)
