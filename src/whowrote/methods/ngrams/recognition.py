"""Tell from the counts alone which rows a fit has learned already.

A learned text added one user of its class to each of its n-grams, so none of them can have no user there. An unseen
text has about as many n-grams with no user in its class as with one.
"""

from collections.abc import Mapping

import numpy as np

from whowrote.features.texts import Texts
from whowrote.methods.base import Targets
from whowrote.methods.ngrams.counting import Lexicon, count_known
from whowrote.methods.ngrams.view_fit import ViewFit

# Passage cuts leave a learned text a few n-grams without a user.
_MOST_WITH_NONE = 0.02
# One rare word gives several n-grams with one user. With so many, some 1 in 30 unseen rows passes for learned, and
# with the higher number under 1 in 100. So no row is named unless more of them pass the higher one than chance allows.
_LIKELY, _SURE = 10, 20
_LEAST_SURE_ROWS, _LEAST_SURE_SHARE = 4, 0.05


def learned_rows(
    views: Mapping[str, ViewFit], lexicons: Mapping[str, Lexicon], texts: Texts, targets: Targets
) -> np.ndarray:
    """A mask of the rows that show it by themselves, or together with the rest of their unit."""
    matrices = count_known(texts, lexicons, {name: view.keys for name, view in views.items()})
    with_none, with_one = np.zeros((2, len(texts)))
    for name, matrix in matrices.items():
        rows = np.arange(len(texts), dtype=np.int32).repeat(np.diff(matrix.offsets))
        for (users, units), classes in zip(views[name].presences, targets.classes, strict=True):
            known = (classes >= 0) & (classes < len(units))
            with_none[classes >= len(units)] = np.inf
            if known.any():
                found = users[np.where(known, classes, 0)[rows], matrix.columns]
                with_none += known * np.bincount(rows[found == 0], minlength=len(texts))
                with_one += known * np.bincount(rows[found == 1], minlength=len(texts))
    fitting, telling = with_none <= _MOST_WITH_NONE * with_one, with_one >= _SURE
    if (fitting & telling).sum() < max(_LEAST_SURE_ROWS, _LEAST_SURE_SHARE * telling.sum()):
        return np.zeros(len(texts), np.bool_)
    unit_none, unit_one = (np.bincount(targets.units, counts)[targets.units] for counts in (with_none, with_one))
    return (fitting & (with_one >= _LIKELY)) | ((unit_none <= _MOST_WITH_NONE * unit_one) & (unit_one >= _LIKELY))
