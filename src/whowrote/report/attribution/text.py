"""One text's attribution in words, and for a terminal."""

from typing import Any

import polars as pl

from whowrote.model.labels import AUTHOR
from whowrote.model.model import Model
from whowrote.report.safe import printable
from whowrote.report.text import bar, columns, percent
from whowrote.tasks.attribute import BEST, LEADER_CHANCES, LEADERS, NONE_OF_THESE, P_NONE
from whowrote.tasks.rolling import FIRST_WORD, LAST_WORD, stretches

Row = dict[str, Any]


def answer_in_words(row: Row) -> str:
    if row[AUTHOR] is not None:
        return row[AUTHOR]
    if row["note"] == NONE_OF_THESE:
        return NONE_OF_THESE
    return f"can't tell ({row['note']})"


def ranking(row: Row, model: Model) -> list[tuple[str, float]]:
    """The leading candidates, best first, then the rest as one, then none of them. The probabilities add up to 1."""
    if row[BEST] is None:
        return []
    lines = list(zip(row[LEADERS], row[LEADER_CHANCES], strict=True))
    none = [(NONE_OF_THESE, row[P_NONE])] if P_NONE in row else []
    if others := len(model.labels[0].classes) - len(lines):
        rest = max(1 - sum(chance for _, chance in lines + none), 0.0)
        lines.append((f"{others:,} other candidate{'s' * (others > 1)}", rest))
    return lines + none


def ranking_text(row: Row, model: Model) -> str:
    lines = [(name, bar(chance), percent(chance).rjust(4)) for name, chance in ranking(row, model)]
    heading = printable(f"{row['id']}, {row['words']:,} words: {answer_in_words(row)}")
    return "\n".join(filter(None, [heading, columns((), lines)]))


def stretch_lines(windows: pl.DataFrame) -> list[tuple[str, str, float | None]]:
    """For each stretch of one text: its words, its answer, and the answer's mean probability."""
    return [
        (f"{run[FIRST_WORD]:,} to {run[LAST_WORD]:,}", answer_in_words(run), run["probability"])
        for run in stretches(windows).iter_rows(named=True)
    ]


def rolling_text(windows: pl.DataFrame) -> str:
    lines = [
        (f"words {words}", answer, *(("", "") if chance is None else (bar(chance), percent(chance).rjust(4))))
        for words, answer, chance in stretch_lines(windows)
    ]
    return f"{printable(windows['id'][0])}, {describe_windows(windows)}\n{columns((), lines)}"


def describe_windows(windows: pl.DataFrame) -> str:
    usual = windows.select(pl.col("words").mean().round_sig_figs(2)).item()
    size = f"{len(windows):,} windows of about {usual:,.0f} words"
    return f"{windows[LAST_WORD][-1]:,} words in {size if len(windows) > 1 else 'one window'}"
