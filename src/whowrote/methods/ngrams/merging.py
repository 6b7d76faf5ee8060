"""The SVMs of a corpus in shards: sum the counts, run the solver on each shard, and average the weights."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from whowrote.features.key_table import build_table
from whowrote.features.texts import Texts
from whowrote.learn.weighting import Presence
from whowrote.methods.base import Targets
from whowrote.methods.ngrams import MOST_WEIGHTS, Ngrams
from whowrote.methods.ngrams.counting import Lexicon, count_known, count_views
from whowrote.methods.ngrams.fit import NgramsFit
from whowrote.methods.ngrams.view_fit import ViewFit, count_presence, fit_view, list_problems

# Each round after the first starts from the average, and so learns what the other shards' weights get wrong.
ROUNDS = 2


class Shard(NamedTuple):
    """Some units' rows, with their targets in each fold. The last fold has every row."""

    texts: Texts
    folds: list[Targets]


# `run(work, shared)` gives `work(shared, shard)` for each shard, in order.
Run = Callable[[Callable[[Any, Shard], Any], Any], Iterator[Any]]


@dataclass(frozen=True)
class Progress:
    """What every shard is told. The dictionaries go by view."""

    lexicons: dict[str, Lexicon]
    keys: dict[str, np.ndarray]
    presences: dict[str, list[list[Presence]]]  # for each fold and label
    weights: dict[str, np.ndarray]  # (features + 1, folds * problems); the last row holds the biases


def fit_shards(method: Ngrams, sample: Shard, corpus_bytes: int, run: Run) -> list[NgramsFit]:
    problems, names = len(list_problems(sample.folds[0].class_counts)), method.view_names
    limit = min(method.vocabulary_size(corpus_bytes), MOST_WEIGHTS // problems // len(names))
    counts = count_views(sample.texts, sample.folds[0].units, names, limit)
    known = Progress(counts.lexicons, counts.keys, {}, {})
    del counts
    known = replace(known, presences=_sum_presences(run(_count_shard, known)))
    for _ in range(ROUNDS):
        known = replace(known, weights=_average(run(_solve_shard, known)))

    def view_of(name: str, fold: int) -> ViewFit:
        weights = known.weights[name][:, fold * problems :][:, :problems]
        return ViewFit.assemble(known.keys[name], known.presences[name][fold], weights[:-1], weights[-1])

    fits = [
        NgramsFit({name: view_of(name, fold) for name in names}, known.lexicons, {})
        for fold in range(len(sample.folds))
    ]
    return [*fits[:-1], fits[-1].named(sample.texts)]


def _count_shard(known: Progress, shard: Shard) -> dict[str, list[list[Presence]]]:
    return {
        name: [count_presence(matrix, len(known.keys[name]), fold) for fold in shard.folds]
        for name, matrix in count_known(shard.texts, known.lexicons, known.keys).items()
    }


def _sum_presences(by_shard: Iterator[dict[str, list[list[Presence]]]]) -> dict[str, list[list[Presence]]]:
    totals = next(by_shard)
    for part in by_shard:
        for name, folds in part.items():
            totals[name] = [
                [Presence(one.users + two.users, one.units + two.units) for one, two in zip(*pair, strict=True)]
                for pair in zip(totals[name], folds, strict=True)
            ]
    return totals


def _solve_shard(known: Progress, shard: Shard) -> dict[str, np.ndarray]:
    solved = {}
    for name, matrix in count_known(shard.texts, known.lexicons, known.keys).items():
        empty = ViewFit(known.keys[name], build_table(known.keys[name][:0]), [], [])
        fits = fit_view(matrix, empty, shard.folds, known.presences[name], known.weights.get(name))
        lanes = [np.vstack([block.weights, block.biases]) for block in fits[0].blocks]
        solved[name] = np.hstack(lanes)[:, : len(fits) * len(fits[0].problems)].copy()
    return solved


def _average(by_shard: Iterator[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    totals, count = next(by_shard), 1
    for part in by_shard:
        totals, count = {name: totals[name] + weights for name, weights in part.items()}, count + 1
    return {name: total / np.float32(count) for name, total in totals.items()}
