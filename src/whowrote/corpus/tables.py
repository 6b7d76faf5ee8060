"""A table of any format, or a frame, as pieces of bounded size with the columns that it came with."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from whowrote.corpus import limits
from whowrote.corpus.columns import distinct_names, folded
from whowrote.corpus.decoding import decode
from whowrote.corpus.delimited import HEADER_ROWS, drop_empty_rows, find_header, line_blocks, read_delimited
from whowrote.corpus.limits import Unreadable, format_of, open_bytes, read_file
from whowrote.corpus.options import ReadOptions
from whowrote.errors import suggest

DELIMITED = (".csv", ".tsv", ".tab")
JSON_LINES = (".jsonl", ".ndjson")
TABLE_FORMATS = (*DELIMITED, *JSON_LINES, ".json", ".parquet", ".xlsx")
LIBRARY_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


def read_table(path: Path, wanted: Sequence[str], options: ReadOptions, size: int) -> Iterator[pl.DataFrame]:
    """Pieces of about `size` bytes. `wanted` are column names by which a header under a title is known."""
    kind = format_of(path.name)
    if kind == ".parquet":
        yield from _read_parquet(path, size)
    elif kind == ".xlsx":
        yield from slices(_read_workbook(path, wanted, options.sheet), size)
    elif kind == ".json":
        yield from slices(_read_json(decode(read_file(path, limits.UNPACKED_BYTES), options.encoding)), size)
    else:
        with open_bytes(path) as stream:
            if kind in DELIMITED:
                yield from read_delimited(stream, wanted, options.encoding, size)
                return
            line = 1
            for block in line_blocks(stream, size, options.encoding):
                if block and not block.isspace():
                    yield _read_json_lines(block, line)
                line += block.count(b"\n")


def slices(table: pl.DataFrame, size: int) -> Iterator[pl.DataFrame]:
    if table.is_empty():
        yield table
    else:
        yield from table.iter_slices(max(1, int(table.height * size / max(1, table.estimated_size()))))


def from_frame(frame: Any) -> pl.DataFrame:
    """A polars frame as it is, and a pandas frame by way of Python values, which needs no pyarrow."""
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = distinct_names(map(str, frame.columns))
    columns = (column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items())
    return pl.DataFrame([_series(name, values) for name, values in zip(names, columns, strict=True)])


def _series(name: str, values: list[Any]) -> pl.Series:
    """Values of one type as that type, and any others as strings."""
    types = {type(value) for value in values} - {type(None)}
    try:
        if len(types) <= 1 and dict not in types:
            return pl.Series(name, values)
    except (TypeError, ValueError, OverflowError, *LIBRARY_ERRORS):
        pass
    spelled = (
        json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else value
        for value in values
    )
    return pl.Series(name, [value if value is None else _valid(str(value)) for value in spelled], pl.String)


def _valid(text: str) -> str:
    """Half an emoji, as in a tweet that was cut short, cannot be stored."""
    return text.encode(errors="replace").decode()


def _from_records(records: list[Any]) -> pl.DataFrame:
    records = [{"text": record} if isinstance(record, str) else record for record in records]
    if not all(isinstance(record, dict) for record in records):
        raise Unreadable('it is not a list of records such as {"text": "..."}')
    keys = list(dict.fromkeys(key for record in records for key in record))
    return _from_columns({key: [record.get(key) for record in records] for key in keys})


def _from_columns(columns: dict[str, list[Any]]) -> pl.DataFrame:
    names = distinct_names(map(_valid, columns))
    return pl.DataFrame([_series(name, values) for name, values in zip(names, columns.values(), strict=True)])


def parse_json(text: str, line: int = 1) -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable(f"its values are nested over {limits.NESTING} deep") from None
    except ValueError as error:
        line += getattr(error, "lineno", 1) - 1
        raise Unreadable(
            f"line {line} is not valid JSON ({getattr(error, 'msg', error)}). Mend that line"
        ) from None


def _read_json_lines(block: bytes, first_line: int) -> pl.DataFrame:
    try:
        return pl.read_ndjson(block, infer_schema_length=None)
    except LIBRARY_ERRORS:
        lines = enumerate(decode(block).split("\n"), first_line)
        return _from_records([parse_json(line, number) for number, line in lines if line.strip()])


def _read_json(text: str) -> pl.DataFrame:
    """A list of records, alone or inside an object; columns as pandas saves them; or JSON Lines."""
    try:
        value = parse_json(text)
    except Unreadable as error:
        if "Extra data" not in str(error):
            raise
        return _read_json_lines(text.encode(), 1)
    if not isinstance(value, dict):
        return _from_records(value if isinstance(value, list) else [value])
    parts = list(value.values())
    if parts and all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
        if any(folded(key) == "text" for key in parts[0]):
            return _from_records([{"id": key, **record} for key, record in value.items()])
        return _from_columns({key: list(column.values()) for key, column in value.items()})
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    if len(lists) == 1 and "text" not in value:
        return _from_records(lists[0])
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return _from_columns(value)
    return _from_records([value])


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
