from pathlib import Path
from typing import Any

import click

from whowrote.api.attribute import attribute
from whowrote.cli import options
from whowrote.corpus.options import ReadOptions
from whowrote.model.examples import TrainOptions
from whowrote.report.tables import write_table
from whowrote.tasks.answers import AnswerOptions


@click.command("attribute")
@click.argument("known")
@click.argument("questioned", nargs=-1, required=True)
@options.method_option
@options.format_option()
@options.output_option("Write the rows (.csv, .tsv, .jsonl, .parquet, .xlsx).")
@options.method_settings()
@options.field_options(AnswerOptions, TrainOptions, ReadOptions)
@options.jobs_option
def command(questioned: tuple[str, ...], format_: str | None, **keywords: Any) -> None:
    """Say which of the authors in KNOWN wrote each QUESTIONED text."""
    table = attribute(questioned=[Path(source) for source in questioned], **options.given(keywords))
    if keywords["output"] is None:
        write_table(table, None, format_)
