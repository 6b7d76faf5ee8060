"""A label's column and its classes, however they were typed."""

import unicodedata
from difflib import get_close_matches

import polars as pl

from whowrote.corpus.columns import (
    AUTHOR,
    CANDIDATE,
    FOLDER,
    ID,
    RESERVED,
    TEXT,
    TITLE,
    folded,
    match_column,
    trimmed,
)
from whowrote.corpus.limits import Unreadable
from whowrote.errors import CorpusError, UsageError, suggest

GENDERS = {"female": "female", "f": "female", "male": "male", "m": "male"}


def find_column(frame: pl.DataFrame, name: str) -> str:
    """The column called `name` in any case. Where subfolders are the classes, they answer to any new name."""
    visible = [column for column in frame.columns if column not in RESERVED]
    try:
        found = match_column(frame.columns, name)
    except Unreadable as error:
        raise CorpusError(f"In the input, {error}.") from None
    if found:
        return found
    labels = [folded(column) for column in visible if column not in (ID, TEXT, AUTHOR, TITLE)]
    if FOLDER in frame and not get_close_matches(folded(name), labels, cutoff=0.8):
        return FOLDER
    raise UsageError(f"The input has no column {name!r}. {suggest(name, visible)}")


def class_key(spelling: str) -> str:
    """Equal for all spellings of one class. Use it to match the classes of two corpora."""
    return unicodedata.normalize("NFC", folded(spelling))


def label_values(frame: pl.DataFrame, name: str) -> pl.Series:
    """Each row's class, null where it is blank. A class takes its most frequent spelling."""
    column = frame[find_column(frame, name)]
    if column.name == AUTHOR and CANDIDATE in frame:
        column = frame[CANDIDATE].fill_null(column)
    try:
        values = trimmed(column).alias("value")
    except Unreadable as error:
        raise CorpusError(f"The input cannot be used: {error}.") from None
    # In a tie the lower case wins, which sorts last.
    spellings = values.drop_nulls().value_counts().sort("count", "value", descending=True)["value"].to_list()
    chosen = {"female": "female", "male": "male"}
    changes = {}
    for spelling in spellings:
        usual = chosen.setdefault(
            class_key(spelling), unicodedata.normalize("NFC", " ".join(spelling.split()))
        )
        if usual != spelling:
            changes[spelling] = usual
    return (values.replace(changes) if changes else values).alias(name)
