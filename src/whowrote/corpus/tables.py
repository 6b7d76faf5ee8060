"""A table of any format as pieces of bounded size with the columns that it came with."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from whowrote.corpus import limits
from whowrote.corpus.blocks import line_blocks
from whowrote.corpus.columns import distinct_names, folded
from whowrote.corpus.decoding import decode
from whowrote.corpus.delimited import HEADER_ROWS, drop_empty_rows, find_header, read_delimited
from whowrote.corpus.limits import Unreadable, format_of, open_bytes, read_file
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.records import LIBRARY_ERRORS, read_json, read_json_lines
from whowrote.errors import suggest

DELIMITED = (".csv", ".tsv", ".tab")
JSON_LINES = (".jsonl", ".ndjson")
TABLE_FORMATS = (*DELIMITED, *JSON_LINES, ".json", ".parquet", ".xlsx")


def read_table(path: Path, wanted: Sequence[str], options: ReadOptions, size: int) -> Iterator[pl.DataFrame]:
    """Pieces of about `size` bytes. `wanted` are column names by which a header under a title is known."""
    kind = format_of(path.name)
    if kind == ".parquet":
        yield from _read_parquet(path, size)
    elif kind == ".xlsx":
        yield from slices(_read_workbook(path, wanted, options.sheet), size)
    elif kind == ".json":
        text = decode(read_file(path, limits.UNPACKED_BYTES), options.encoding)
        yield from slices(read_json(text, wanted[0]), size)
    else:
        with open_bytes(path) as stream:
            if kind in DELIMITED:
                yield from read_delimited(stream, wanted, options.encoding, size)
                return
            line = 1
            for block in line_blocks(stream, size, options.encoding):
                if block and not block.isspace():
                    yield read_json_lines(block, line)
                line += block.count(b"\n")


def slices(table: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    if table.is_empty():
        yield table
    else:
        yield from table.iter_slices(max(1, int(table.height * size / max(1, table.estimated_size()))))


def _read_parquet(path: Path, size: int) -> Iterator[pl.DataFrame]:
    try:
        source = read_file(path, limits.UNPACKED_BYTES) if path.suffix.lower() == ".gz" else path.absolute()
        scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
        total = scan.select(pl.len()).collect().item()
        done, rows = 0, total if size >= 4 * path.stat().st_size else 64
        while True:
            piece = scan.slice(done, rows).collect()
            yield from slices(piece, size)
            done += rows
            if done >= total:
                return
            rows = max(1, min(rows * 64, int(rows * size / max(1, piece.estimated_size()))))
    except (OSError, *LIBRARY_ERRORS):
        raise Unreadable("it is not a Parquet file, or is damaged. Write or copy it again") from None


def _read_workbook(path: Path, wanted: Sequence[str], sheet: str | None) -> pl.DataFrame:
    import fastexcel

    limits.check_archive(path, limits.UNPACKED_BYTES)
    tables = {}
    try:
        book = fastexcel.read_excel(path)
        if sheet and sheet not in book.sheet_names:
            raise Unreadable(f"it has no sheet {sheet!r}. {suggest(sheet, book.sheet_names).rstrip('.')}")
        for name in [sheet] if sheet else book.sheet_names:
            cells = book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            if not cells.is_empty():
                at = find_header(cells.head(HEADER_ROWS).rows(), wanted)
                cells.columns = distinct_names(cells.row(at))
                tables[name] = drop_empty_rows(cells[at + 1 :])
    except (fastexcel.FastExcelError, *LIBRARY_ERRORS):
        raise Unreadable("it is not an Excel workbook, or is damaged. Save it again") from None
    if not tables:
        raise Unreadable("it is empty")
    keys = {folded(name) for name in wanted}
    fitting = [name for name, table in tables.items() if keys.intersection(map(folded, table.columns))]
    if len(fitting) > 1:
        raise Unreadable(f"several sheets hold texts ({', '.join(fitting)}). Choose one with --sheet")
    return tables[(fitting or list(tables))[0]]
