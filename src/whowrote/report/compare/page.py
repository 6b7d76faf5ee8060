"""The figures of `compare` and the nearest neighbours, on one page."""

import os

from whowrote.report.compare import FIGURES, draw, neighbour_rows
from whowrote.report.pages import write_page
from whowrote.tasks.compare import MOST_IN_CONSENSUS, Distances


def write_compare_page(found: Distances, kind: str | None, neighbours: int, path: str | os.PathLike[str]) -> None:
    """With one figure if `kind` names it, or else with all that so many items allow."""
    fitting = [one for one in FIGURES if one != "consensus" or len(found.names) <= MOST_IN_CONSENSUS]
    figures = {one: draw(found, one) for one in ([kind] if kind else fitting)}
    write_page("compare.html", path, measure=found.measure, figures=figures, rows=neighbour_rows(found, neighbours))
