"""The rows that training would give a method, for work that needs one fit and no calibration."""

from dataclasses import dataclass, replace

import numpy as np

from whowrote.features.masking import frequent_keys, mask
from whowrote.features.texts import Texts
from whowrote.methods.base import Method, Targets
from whowrote.model.examples import Examples, TrainOptions
from whowrote.model.folds import training_rows


@dataclass(frozen=True)
class TrainingRows:
    texts: Texts
    targets: Targets
    passage_size: int | None
    kept_words: np.ndarray | None

    @classmethod
    def of(cls, examples: Examples, method: Method, options: TrainOptions) -> "TrainingRows":
        examples = examples.with_blocks()
        size = None if method.published else method.passage_size(int(examples.texts.sizes.sum()))
        kept_words = frequent_keys(examples.texts, examples.units) if options.mask_topic else None
        if kept_words is not None:
            examples = replace(examples, texts=mask(examples.texts, kept_words))
        rows = training_rows(examples, examples.pooled(), size)
        return cls(rows.texts, rows.targets(method, options.seed), size, kept_words)

    def masked(self, texts: Texts) -> Texts:
        """Other texts as the method sees them."""
        return texts if self.kept_words is None else mask(texts, self.kept_words)
