"""How much each feature counts in each lane of `linear`: by idf, or by the naive Bayes log-count ratio."""

from typing import NamedTuple

import numpy as np

from whowrote.runtime.kernels import kernel

IDF, RATIO = 0, 1
WEIGHTINGS = 2
LEAST_UNITS = 2
SMOOTHING = 1.0


class Presence(NamedTuple):
    """For one label: how many units of each class use each feature, and how many units each class has."""

    users: np.ndarray  # (classes, features) uint32
    units: np.ndarray  # (classes,)

    def plus(self, other: "Presence") -> "Presence":
        return Presence(self.users + other.users, self.units + other.units)


def fill_scales(presence: Presence, problems: np.ndarray, scales: np.ndarray) -> None:
    """Write squared feature weights into `scales`, for each (lane, weighting, class) row of `problems`."""
    users = presence.users.sum(axis=0, dtype=np.uint32)
    kept = users >= LEAST_UNITS
    numbers = np.arange(int(presence.units.sum()) + 1)
    idf = (1 + np.log((1 + numbers[-1]) / (1 + numbers))).astype(np.float32)
    # The ratio is ln of (share of the class's feature uses) over (share of the other classes').
    smoothing = SMOOTHING * max(kept.sum(), 1)
    own = np.array([presence.users[target].sum(where=kept) for target in problems[:, 2]], np.float64)
    shifts = np.log((users.sum(where=kept) - own + smoothing) / (own + smoothing)).astype(np.float32)
    logs = np.log(numbers + SMOOTHING).astype(np.float32)
    _fill_scales(presence.users, users, idf, logs, shifts, problems, scales)


@kernel
def _fill_scales(
    class_users: np.ndarray, users: np.ndarray, idf: np.ndarray, logs: np.ndarray, shifts: np.ndarray,
    problems: np.ndarray, scales: np.ndarray,
) -> None:  # fmt: skip
    for feature in range(np.uint64(len(users))):
        total = users[feature]
        if total >= LEAST_UNITS:
            for at in range(len(problems)):
                own = class_users[np.uint64(problems[at, 2]), feature]
                weight = idf[total] if problems[at, 1] == IDF else logs[own] - logs[total - own] + shifts[at]
                scales[feature, np.uint64(problems[at, 0])] = weight * weight
