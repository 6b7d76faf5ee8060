"""Simulated posts, whose groups each lean toward a subject that a bundled English word class covers."""

import numpy as np
import polars as pl

COMMON = ["the", "of", "to", "in", "i", "me", "not", "was", "so", "she", "he", "it", "and", "thing", "day", "people"]
SUBJECTS = {
    "fans": ["football", "team", "game"],
    "cooks": ["pizza", "dinner", "recipe"],
    "singers": ["song", "guitar", "band"],
    "bankers": ["money", "loan", "tax"],
    "nurses": ["doctor", "hospital", "pills"],
}


def posts(sizes, words=80, lean=6.0, seed=0):
    """`sizes` has the number of authors in each group, who write one post each."""
    random, rows = np.random.default_rng(seed), []
    vocabulary = COMMON + [word for own in SUBJECTS.values() for word in own]
    for (group, own), size in zip(SUBJECTS.items(), sizes, strict=False):
        odds = np.array([5 if word in COMMON else lean if word in own else 1 for word in vocabulary], float)
        for number in range(size):
            text = " ".join(random.choice(vocabulary, words, p=odds / odds.sum()))
            rows.append((f"{group}-{seed}-{number}", text, group))
    return pl.DataFrame(rows, ["author", "text", "group"], orient="row").sample(fraction=1, shuffle=True, seed=seed)
