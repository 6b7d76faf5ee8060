"""CSV and TSV, a block at a time: by polars, or by the csv module where the quoting is irregular."""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl

from whowrote.corpus import limits
from whowrote.corpus.columns import distinct_names, folded
from whowrote.corpus.decoding import decode, detect_encoding
from whowrote.corpus.limits import Unreadable

SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # in a table of one column, commas belong to the text
HEADER_ROWS = 50


def line_blocks(stream: IO[bytes], size: int, encoding: str | None) -> Iterator[bytes]:
    """Whole lines, about `size` bytes at a time. UTF-16 and named encodings come out as UTF-8."""
    block = stream.read(max(size, 64))
    if not encoding and (block[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or b"\0" in block[:8]):
        encoding = detect_encoding(block[: 1 << 16])
    if not encoding:
        block = block.removeprefix(codecs.BOM_UTF8)
        while block:
            rest = stream.readline(limits.DOCUMENT_BYTES + 1)
            limits.check_size(len(rest), limits.DOCUMENT_BYTES, "one row")
            yield block + rest
            block = stream.read(size)
        return
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        text = decoder.decode(block).removeprefix("\ufeff")
        while block := stream.read(size):
            lines, newline, text = text.rpartition("\n")
            limits.check_size(len(text), limits.DOCUMENT_BYTES, "one row")
            if newline:
                yield (lines + newline).encode()
            text += decoder.decode(block)
        yield (text + decoder.decode(b"", True)).encode()
    except UnicodeError:
        raise Unreadable(f"it is not in {encoding}. Name its encoding with --encoding") from None


def find_header(rows: Sequence[Sequence[str | None]], wanted: Sequence[str]) -> int:
    """The first row that names a wanted column, or else the first of the fullest. Titles lie above it."""
    keys = {folded(name) for name in wanted}
    filled = [sum(bool(cell and cell.strip()) for cell in row) for row in rows]
    for number, row in enumerate(rows):
        if any(cell and len(cell) < 200 and folded(cell) in keys for cell in row):
            return number
    return filled.index(max(filled))


def drop_empty_rows(table: pl.DataFrame) -> pl.DataFrame:
    """Rows with nothing in them go. In a single column, `""` is an empty text and stays."""
    if table.width == 1:
        return table.drop_nulls()
    filled = table.select(pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))).to_series()
    return table if filled.all() else table.filter(filled)


def _layout(block: bytes, wanted: Sequence[str]) -> tuple[str, list[str], int]:
    """The separator, the column names, and the number of lines up to the first row."""
    head = b"".join(block[: 1 << 18].splitlines(keepends=True)[:HEADER_ROWS])
    lines = list(io.StringIO(decode(head.replace(b"\0", b" ")), newline=""))
    keys = {folded(name) for name in wanted}
    options = []
    for separator in SEPARATORS:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        at = find_header(rows, wanted)
        named = any(folded(cell) in keys for cell in rows[at])
        options.append(((not named, ends[at], -len(rows[at])), separator, rows[at], ends[at]))
    _, separator, header, end = min(options, key=lambda option: option[0])
    return separator if len(header) > 1 else _NO_SEPARATOR, distinct_names(header or [""]), end


def _is_regular(block: bytes, separator: str) -> bool:
    """Whether each quote opens a cell, closes one or is doubled, and none stays open."""
    data = np.frombuffer(block, np.uint8)
    step = 1 << 18
    quotes = np.concatenate(
        [np.flatnonzero(data[at : at + step] == 34) + at for at in range(0, len(data), step)]
    )
    edge = np.zeros(256, np.bool_)
    edge[list(f'"\r\n{separator}'.encode())] = True
    before, after = data.take(quotes[::2] - 1, mode="clip"), data.take(quotes[1::2] + 1, mode="clip")
    return bool(edge[before].all() and edge[after].all())


def _quote_count(block: bytes) -> int:
    data = np.frombuffer(block, np.uint8)
    return sum(np.count_nonzero(data[at : at + (1 << 18)] == 34) for at in range(0, len(data), 1 << 18))


def read_delimited(
    stream: IO[bytes], wanted: Sequence[str], encoding: str | None, size: int
) -> Iterator[pl.DataFrame]:
    """The table in pieces, every value a string. `wanted` are names by which the header is known."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    blocks = line_blocks(stream, size, encoding)
    first = next(blocks, b"")
    if not first or first.isspace():
        raise Unreadable("it is empty")
    separator, names, line = _layout(first, wanted)
    schema = dict.fromkeys(names, pl.String)
    yield pl.DataFrame(schema=schema)
    start = sum(map(len, first[: 1 << 18].splitlines(keepends=True)[:line]))
    blocks = chain([first[start:]], blocks)
    del first
    for table in _by_csv(blocks, separator, names, line, size):
        yield drop_empty_rows(table)


def _by_csv(
    blocks: Iterable[bytes], separator: str, names: list[str], line: int, size: int
) -> Iterator[pl.DataFrame]:
    reader = csv.reader(
        chain.from_iterable(io.StringIO(decode(b), newline="") for b in blocks), delimiter=separator
    )
    while rows := list(islice(reader, 20000)):
        rows = [(row + [None] * len(names))[: len(names)] for row in rows]
        yield pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
