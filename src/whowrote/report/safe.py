"""Users' text on a terminal."""

import re

# Controls, and the marks that break a line or reverse its direction.
UNSAFE_PATTERN = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_UNSAFE = re.compile(UNSAFE_PATTERN + r"|[\ud800-\udfff]")


def printable(text: object, *, lines: bool = False) -> str:
    """The text with each control character spelled out, as in `\\x1b`.

    Line breaks and tabs become spaces, or stay with `lines`.
    """

    def spell(match: re.Match[str]) -> str:
        if match[0] in "\n\t":
            return match[0] if lines else " "
        return match[0].encode("unicode_escape").decode()

    return _UNSAFE.sub(spell, str(text).replace("\r\n", "\n"))
