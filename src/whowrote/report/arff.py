"""ARFF files, as Weka 3.6 to 3.9 reads them."""

import os
from collections.abc import Sequence

import polars as pl

from whowrote.runtime.files import atomic_path

_ESCAPES = str.maketrans({"\t": r"\t", "\n": r"\n", "\r": r"\r"} | {mark: f"\\{mark}" for mark in "\\'\"%"})


def quote(name: str) -> str:
    escaped = name.translate(_ESCAPES)
    special = any(letter.isspace() or letter in ",{}" or letter < " " for letter in name)
    return f"'{escaped}'" if special or escaped != name or name in ("", "?") else name


def write_arff(table: pl.DataFrame, classes: Sequence[str] | None, path: str | os.PathLike[str]) -> None:
    """Write columns of finite numbers, then the label: one of `classes`, or a number if there are none."""
    label = table.columns[-1]
    kinds = ["numeric"] * table.width
    if classes is not None:
        kinds[-1] = "{" + ",".join(map(quote, classes)) + "}"
        quoted = table.to_series(-1).replace_strict({name: quote(name) for name in classes}, default=None)
        table = table[:, :-1].with_columns(quoted)
    attributes = [f"@attribute {quote(name)} {kind}" for name, kind in zip(table.columns, kinds, strict=True)]
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write("\n".join([f"@relation {quote(label)}", "", *attributes, "", "@data", ""]).encode())
        file.flush()
        table.write_csv(file, include_header=False, quote_style="never", null_value="?")
