"""Where the answers of a command go, and in what form."""

from collections.abc import Iterable, Sequence
from itertools import chain

import click
import polars as pl

from whowrote.api.outputs import save_answers
from whowrote.model.model import Model
from whowrote.report.answers import narrow, one_answer_text
from whowrote.report.tables import write_table


def write_answers(
    batches: Iterable[pl.DataFrame], models: Sequence[Model], output: str | None, format_: str | None
) -> None:
    if output is not None:
        save_answers(batches, output, format_)
        return
    if format_ not in (None, "table"):
        write_table(batches, None, format_)
        return
    rest = iter(batches)
    first = next(rest)
    with_scores = any("_rank_" in name for name in first.columns)
    if len(first) == 1 and not with_scores and format_ is None:
        if (second := next(rest, None)) is None:
            click.echo(one_answer_text(first.row(0, named=True), models))
            return
        rest = chain([second], rest)
    write_table((batch if with_scores else narrow(batch, models) for batch in chain([first], rest)), None, "table")


def write_summary(
    batches: Iterable[pl.DataFrame], models: Sequence[Model], output: str | None, format_: str | None
) -> None:
    if output is not None or format_ not in (None, "table"):
        write_table(batches, output, format_)
        return
    from whowrote.report.summary import group_text

    for number, row in enumerate(pl.concat(batches).iter_rows(named=True)):
        click.echo("\n" * bool(number) + group_text(row, models))
