"""Bytes to text."""

import codecs

from whowrote.corpus.limits import Unreadable

# What people's programs save. With DOS and mainframe code pages in the list, short texts are misread.
ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "koi8-r",
    *(f"cp125{number}" for number in range(8)), "iso8859-1", "cp874", "gb18030", "big5", "cp932", "euc-jp", "cp949",
)  # fmt: skip
_SHORT_BYTES = 1000
_USUAL_LEAD = 0.03  # a near tie, as in a short text with one accent, goes to the commonest code page


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("whowrote-cp1252", _as_cp1252)


def is_wide(raw: bytes) -> bool:
    """Whether this is UTF-16 or UTF-32, in which a line end or a NUL is not one byte."""
    return raw[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in raw[:4]


def detect_encoding(raw: bytes) -> str:
    import chardet

    if len(raw) > _SHORT_BYTES and b"\0" not in raw and not is_wide(raw):
        # Lines of plain ASCII say nothing, and would outvote a few in Cyrillic.
        raw = b"\n".join(line for line in raw.splitlines() if not line.isascii())
    found = chardet.detect_all(
        raw, True, max_bytes=len(raw) + 1, include_encodings=ENCODINGS, prefer_superset=True, compat_names=False
    )
    best = max(found, key=lambda one: one["confidence"] + _USUAL_LEAD * (one["encoding"] == "cp1252"))
    if best["encoding"] is None:
        raise Unreadable("it does not hold text. If it does, name its encoding with --encoding")
    return best["encoding"]


def _mended_utf8(raw: bytes) -> str | None:
    """UTF-8 with a few stray bytes, as when a tweet is cut short or two files are joined. Detection would garble it."""
    valid = raw.decode(errors="ignore")
    accents, strays = len(valid) - len(valid.encode("ascii", "ignore")), len(raw) - len(valid.encode())
    return raw.decode(errors="whowrote-cp1252") if accents > strays else None


def decode(raw: bytes, encoding: str | None = None) -> str:
    """The text without its byte order mark. UTF-8 is tried first, because importing chardet takes time."""
    text = None
    try:
        if encoding or b"\0" not in raw:
            text = raw.decode(encoding or "utf-8")
    except UnicodeError:
        if encoding:
            raise Unreadable(f"it is not in {encoding}. Leave out --encoding, or name another") from None
        text = None if is_wide(raw) else _mended_utf8(raw)
    return (raw.decode(detect_encoding(raw), "replace") if text is None else text).removeprefix("\ufeff")
