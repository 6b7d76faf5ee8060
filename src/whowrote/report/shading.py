"""Pieces of text, with a depth of shade for what each adds to an answer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

DEPTHS = 4
_COURSE_STEPS = 120
# The few strongest pieces share the deepest shade, so that one outlier does not leave the rest blank.
_DEEPEST_QUANTILE = 0.97


class Piece(NamedTuple):
    gap: str  # the white space before it
    text: str
    value: float
    depth: int  # from -DEPTHS (against) to DEPTHS (for)


def deepest(values: Sequence[float] | np.ndarray) -> float:
    """The size of value from which a piece gets the deepest shade."""
    sizes = np.abs(values)
    return float(np.quantile(sizes[sizes > 0], _DEEPEST_QUANTILE)) if sizes.any() else 1.0


def shade(
    strings: Sequence[str], values: Sequence[float] | np.ndarray, gaps: Sequence[str] | None = None,
    scale: float | None = None,
) -> list[Piece]:  # fmt: skip
    """Without `gaps`, a space stands between the strings. Give one `scale` to excerpts that are to be compared."""
    numbers = np.asarray(values, np.float64)
    depths = np.rint(np.clip(numbers / (scale or deepest(numbers)), -1, 1) * DEPTHS).astype(int)
    before = ["", *(gaps or [" "] * len(strings))[1:]]
    return list(map(Piece, before, strings, numbers.tolist(), depths.tolist()))


def course(values: np.ndarray) -> list[float]:
    """The values added up in equal steps from the start to the end, scaled to lie from -1 to 1."""
    steps = np.array([part.sum() for part in np.array_split(values, _COURSE_STEPS)])
    return (steps / (np.abs(steps).max() or 1)).tolist()


def signed(value: float) -> str:
    """With a sign and three decimals, or with two digits where those would show nothing."""
    return "0" if not value else f"{value:+,.3f}" if abs(value) >= 0.002 else f"{value:+.2g}"
