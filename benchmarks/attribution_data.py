"""The splits that the attribution benchmark uses. Each has known and questioned frames of `author` and `text`."""

from dataclasses import dataclass

import polars as pl

from benchmarks.harness import corpus
from whowrote.corpus.problems import attribution_problems
from whowrote.corpus.reader import read_corpus

PASSAGE_WORDS = 1000
HELD_OUT_STORIES = 15


@dataclass(frozen=True)
class Split:
    name: str
    known: pl.DataFrame
    questioned: pl.DataFrame


def passages(documents: pl.DataFrame) -> pl.DataFrame:
    """Every full run of 1,000 words."""
    rows = []
    for author, text in documents.select("author", "text").iter_rows():
        words = text.split()
        ends = range(PASSAGE_WORDS, len(words) + 1, PASSAGE_WORDS)
        rows += [(author, " ".join(words[end - PASSAGE_WORDS : end])) for end in ends]
    return pl.DataFrame(rows, ["author", "text"], orient="row")


def _place() -> pl.Expr:
    """A row's place among its author's, from 0."""
    return pl.int_range(pl.len()).over("author")


def _rows() -> pl.Expr:
    return pl.len().over("author")


def novels() -> list[Split]:
    """Three rounds, in which each novel of an author who has several is unseen once."""
    books = read_corpus([corpus("british-fiction")]).select("author", "title", "text")
    unseen = [(_place() == turn) & (_rows() > 1) for turn in range(3)]
    return [
        Split(f"round {turn + 1}", books.filter(~out), passages(books.filter(out))) for turn, out in enumerate(unseen)
    ]


def stories() -> list[Split]:
    news = pl.read_parquet(corpus("c50"), columns=["author", "text"])
    late = _place() >= _rows() - HELD_OUT_STORIES
    return [Split("c50", news.filter(~late), news.filter(late))]


def posts() -> list[Split]:
    """Each blogger's last third of posts, joined and cut into passages."""
    blogs = pl.read_parquet(corpus("blog-posts-en"), columns=["author", "text"])
    late = _place() >= _rows() * 2 // 3
    joined = blogs.filter(late).group_by("author", maintain_order=True).agg(pl.col("text").str.join(" "))
    return [Split("blog-posts-en", blogs.filter(~late), passages(joined))]


def fan_fiction() -> list[Split]:
    return [
        Split(
            problem.name,
            problem.known.select("author", "text"),
            problem.unknown.select(pl.col("id").replace_strict(problem.truth).alias("author"), "text"),
        )
        for problem in attribution_problems(corpus("pan18-attribution"))
    ]
