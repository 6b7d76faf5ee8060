"""`evaluate(curve=...)`: the checks before the work, and the file after it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from whowrote.api.inputs import PathLike
from whowrote.errors import UsageError
from whowrote.methods.base import Method
from whowrote.methods.classes import Classes
from whowrote.model.examples import TrainOptions
from whowrote.report.tables import TABLE_SUFFIXES, write_table
from whowrote.runtime.files import check_output
from whowrote.tasks.curve import accuracy_curve
from whowrote.tasks.evaluate import SplitOptions


@dataclass(frozen=True)
class Curve:
    method: Classes
    path: PathLike

    @classmethod
    def plan(cls, methods: Sequence[Method], path: PathLike, output: PathLike | None, inputs: list[object]) -> "Curve":
        from whowrote.report.figures import FIGURE_SUFFIXES

        method = next((method for method in methods if isinstance(method, Classes)), None)
        if method is None:
            raise UsageError("The curve is of accuracy against the number of word classes. Add --method classes.")
        if Path(path).suffix.lower() not in (suffixes := FIGURE_SUFFIXES + TABLE_SUFFIXES):
            raise UsageError(f"Cannot write the curve to {path}. End the name in {', '.join(suffixes)}.")
        if output is not None and Path(output).resolve() == Path(path).resolve():
            raise UsageError(f"The curve and the main figures cannot both go to {path}. Give each its own file.")
        check_output(path, [*inputs, method.classes])
        return cls(method, path)

    def write(
        self, documents: pl.DataFrame, test_rows: int, labels: Sequence[str], splitting: SplitOptions,
        training: TrainOptions, prior: str | None,
    ) -> None:  # fmt: skip
        from whowrote.report.curve import draw_curve
        from whowrote.report.figures import save_figure

        points = accuracy_curve(documents, test_rows, labels, self.method, splitting, training, prior)
        if Path(self.path).suffix.lower() in TABLE_SUFFIXES:
            write_table(points, self.path)
        else:
            save_figure(draw_curve(points), self.path)
