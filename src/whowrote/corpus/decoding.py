"""Bytes to text."""

from whowrote.corpus.limits import Unreadable


def detect_encoding(raw: bytes) -> str:
    import chardet

    found = chardet.detect(raw, max_bytes=len(raw), prefer_superset=True, compat_names=False)["encoding"]
    if found is None:
        raise Unreadable("it does not hold text. If it does, name its encoding with --encoding")
    return found


def decode(raw: bytes, encoding: str | None = None) -> str:
    """The text without its byte order mark. UTF-8 is tried first, because importing chardet takes time."""
    try:
        if encoding or b"\0" not in raw:
            return raw.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError:
        if encoding:
            raise Unreadable(f"it is not in {encoding}. Leave out --encoding, or name another") from None
    return raw.decode(detect_encoding(raw), "replace").removeprefix("\ufeff")
