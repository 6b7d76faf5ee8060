"""The language gate learns from an update, so that a model answers for the kind of text that it was taught."""

from dataclasses import replace

import numpy as np

from whowrote.features.texts import Texts
from whowrote.model.examples import Examples
from whowrote.model.language import MIXED_LANGUAGES, Familiarity, fit_familiarity, name_language
from whowrote.model.model import Model
from whowrote.model.screening import FOREIGN, screen

_PASSAGE_BYTES, _MOST_WORDS = 4000, 80_000
# The gate opens to a new kind of text if it would refuse this many passages, and this share of them.
_LEAST_REFUSED, _LEAST_SHARE_REFUSED = 5, 0.05


def learn_language(model: Model, examples: Examples) -> Model:
    """A few stray texts do not open the gate: their words count only by their share of all the units."""
    passages, units = examples.passages(_PASSAGE_BYTES).texts, len(np.unique(examples.units))
    new, old = fit_familiarity(passages, units), model.familiarity
    refused = passages.take(screen(passages, [model]).reasons == FOREIGN)
    if len(refused) < max(_LEAST_REFUSED, _LEAST_SHARE_REFUSED * len(passages)) or not len(new.keys):
        share = min(units / max(sum(label.units) for label in model.labels), 1)
        return replace(model, familiarity=_raise_marks(old, new, share))
    levels = np.array([min(old.levels[0], new.levels[0]), old.levels[1]])
    familiarity = replace(_raise_marks(old, new, 1), levels=levels)
    return replace(model, familiarity=familiarity, language=_language(model.language, refused))


def _language(own: str, refused: Texts) -> str:
    return own if name_language(refused) == own else MIXED_LANGUAGES


def _raise_marks(old: Familiarity, new: Familiarity, share: float) -> Familiarity:
    keys, places = np.unique(np.concatenate([old.keys, new.keys]), return_inverse=True)
    marks, new_places = np.zeros(len(keys)), places[len(old.keys) :]
    marks[places[: len(old.keys)]] = old.marks
    marks[new_places] += np.rint(share * np.maximum(new.marks - marks[new_places], 0))
    kept = np.argsort(-marks, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(marks))]
    return Familiarity(keys[kept], marks[kept].astype(np.uint8), old.levels)
