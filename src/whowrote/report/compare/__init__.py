"""What `compare` shows. Only the figures need matplotlib."""

from itertools import chain
from typing import TYPE_CHECKING

from whowrote.errors import UsageError, suggest
from whowrote.report.text import columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from whowrote.tasks.compare import Distances

FIGURES = ("dendrogram", "consensus", "map", "heatmap")


def check_kind(kind: str) -> None:
    if kind not in FIGURES:
        raise UsageError(f"There is no figure {kind!r}. {suggest(kind, FIGURES)}")


def draw(found: "Distances", kind: str) -> "Figure":
    from whowrote.report.compare import heat_map, scatter, tree

    check_kind(kind)
    drawers = (tree.draw_dendrogram, tree.draw_consensus, scatter.draw_map, heat_map.draw_heat_map)
    return drawers[FIGURES.index(kind)](found)


def neighbour_rows(found: "Distances", count: int) -> list[tuple[str, list[tuple[str, float]]]]:
    """Each item's caption, with the captions and distances of its nearest."""
    return [
        (
            found.captions[item],
            [(found.captions[other], float(found.square[item, other])) for other in others],
        )
        for item, others in enumerate(found.nearest(count))
    ]


def neighbours_text(found: "Distances", count: int) -> str:
    rows = [[own, *chain(*others)] for own, others in neighbour_rows(found, count)]
    return f"Nearest neighbours by {found.measure} (smaller is more alike)\n\n{columns([], rows)}"
