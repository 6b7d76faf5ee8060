"""A corpus check, for a terminal."""

from whowrote.report.safe import printable
from whowrote.report.text import WIDTH, columns, wrapped
from whowrote.tasks.check import Checkup

_SHOWN_CLASSES = 20
_INDENT = " " * 13


def check_text(checkup: Checkup) -> str:
    languages = [f"{code} {share:.0%}" for code, share in checkup.languages.items() if share >= 0.02]
    read = (
        ("documents", f"{checkup.documents:,}"),
        (
            "authors",
            f"{checkup.authors:,}" if checkup.authors else "not named: each text is taken for another's",
        ),
        ("words", f"{checkup.words:,}"),
        ("languages", ", ".join(languages) or "too little text to tell"),
    )
    parts = ["Read\n" + columns((), read)]
    for (label,), classes in checkup.classes.group_by("label", maintain_order=True):
        header = ("class", "documents", "authors", "median words", "language")
        table = columns(header, classes.drop("label").head(_SHOWN_CLASSES).rows())
        more = f"\n  and {len(classes) - _SHOWN_CLASSES:,} more" if len(classes) > _SHOWN_CLASSES else ""
        parts.append(f"Classes of {printable(label)}\n{table}{more}")
    if checkup.findings.is_empty():
        parts.append("Found nothing that would mislead.")
    else:
        lines = ["What could mislead"]
        for finding in checkup.findings.iter_rows(named=True):
            lines.append(wrapped(finding["message"], f"{finding['count']:>9,}  "))
            examples = printable(finding["examples"])
            parted = examples.split("; ") if len(_INDENT + examples) > WIDTH else [examples]
            lines += (_INDENT + example for example in parted)
        parts.append("\n".join(lines))
    return "\n\n".join(parts)
