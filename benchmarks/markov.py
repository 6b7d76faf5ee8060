"""Markov chains through the Python API, start-up aside. The target is 100 MB/s to train and to rank."""

import time
from functools import partial
from statistics import median

import polars as pl

import whowrote
from benchmarks.harness import corpus, print_table

CASES = (("blogs-en", "gender"), ("pan17-en", "variety"), ("novels-en", "gender"), ("novels-en", "author"))
REPEATS = 3


def seconds(work):
    """The median run, after one that loads the kernels."""
    times = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return median(times[1:]), result


def rows():
    for name, label in CASES:
        table = pl.read_parquet(corpus(name))
        megabytes = table["text"].str.len_bytes().sum() / 1e6
        for published in (False, True):
            training, model = seconds(partial(whowrote.train, table, [label], method="markov", as_published=published))
            ranking, _ = seconds(partial(whowrote.profile, table, model=model, scores=True))
            speeds = (round(megabytes / taken) for taken in (training, ranking))
            yield f"{name}, {label}", round(megabytes), "as published" if published else "smoothed", *speeds


def main():
    print_table(["Corpus, label", "MB", "Chains", "Train and calibrate, MB/s", "Rank, MB/s"], rows())
