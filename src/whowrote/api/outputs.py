"""Where answers can be saved: a table, or a folder of PAN's answer files."""

from collections.abc import Iterable

import polars as pl

from whowrote.api.inputs import PathLike
from whowrote.errors import UsageError
from whowrote.report.tables import check_table_path, write_table
from whowrote.runtime.files import check_output


def check_answer_output(
    output: PathLike | None, format_: str | None, inputs: Iterable[object], *, summary: bool = False
) -> None:
    if format_ == "pan" and summary:
        raise UsageError("--format pan is for answers about each author, so it does not go with --summary.")
    if format_ == "pan" and output is None:
        raise UsageError("--format pan writes a file for each author, so it needs -o FOLDER.")
    if format_ != "pan":
        check_table_path(output)
    check_output(output, inputs)


def save_answers(batches: Iterable[pl.DataFrame], output: PathLike, format_: str | None) -> None:
    if format_ == "pan":
        from whowrote.report.pan import write_pan

        write_pan(batches, output)
    else:
        write_table(batches, output)
