"""Attribution for a reader: a ranking on the terminal, a page with the evidence, and the rolling plot."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from whowrote.errors import UsageError
from whowrote.report.tables import TABLE_SUFFIXES, write_table
from whowrote.tasks.attribute import Case

# A page shows the evidence, or a figure the course, of so many texts.
MOST_EXPLAINED = 20


def is_table(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in TABLE_SUFFIXES


def check_attribution_path(path: str | os.PathLike[str] | None, *, rolling: bool) -> None:
    if path is None or is_table(path):
        return
    from whowrote.report.figures import FIGURE_SUFFIXES
    from whowrote.report.pages import PAGE_SUFFIXES

    suffix = Path(path).suffix.lower()
    if suffix in FIGURE_SUFFIXES and not rolling:
        raise UsageError(f"{path} is a figure, and only --rolling draws one. For the evidence, end the name in .html.")
    if suffix not in (*PAGE_SUFFIXES, *FIGURE_SUFFIXES):
        endings = ", ".join([".html", *TABLE_SUFFIXES, *FIGURE_SUFFIXES * rolling])
        raise UsageError(f"Cannot tell a format from {path}. End the name in {endings}.")


def write_attribution(cases: Sequence[Case], table: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    if is_table(path):
        write_table(table, path)
        return
    from whowrote.report.attribution.page import write_attribution_page
    from whowrote.report.attribution.plot import save_rolling_figure
    from whowrote.report.pages import is_page

    (write_attribution_page if is_page(path) else save_rolling_figure)(cases, path)
