"""Bytes to text."""

from whowrote.corpus.limits import Unreadable

# What people's programs save. With DOS and mainframe code pages in the list, short texts are misread.
ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "koi8-r",
    *(f"cp125{number}" for number in range(8)), "iso8859-1", "cp874", "gb18030", "big5", "cp932", "euc-jp", "cp949",
)  # fmt: skip


def is_wide(raw: bytes) -> bool:
    """Whether this is UTF-16 or UTF-32, in which a line end or a NUL is not one byte."""
    return raw[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in raw[:4]


def detect_encoding(raw: bytes) -> str:
    import chardet

    found = chardet.detect(
        raw, max_bytes=len(raw), include_encodings=ENCODINGS, prefer_superset=True, compat_names=False
    )
    if found["encoding"] is None:
        raise Unreadable("it does not hold text. If it does, name its encoding with --encoding")
    return found["encoding"]


def decode(raw: bytes, encoding: str | None = None) -> str:
    """The text without its byte order mark. UTF-8 is tried first, because importing chardet takes time."""
    try:
        if encoding or b"\0" not in raw:
            return raw.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        if encoding:
            raise Unreadable(f"it is not in {encoding}. Leave out --encoding, or name another") from None
    return raw.decode(detect_encoding(raw), "replace").removeprefix("\ufeff")
