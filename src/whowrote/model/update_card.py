"""An updated model's card: the data that was added, and which figures predate the update."""

from typing import Any

Lines = list[dict[str, Any]]

BEFORE, DURING = "before the update", "on the update's texts"
_NOTE = (
    f'This model was updated. The notes above and the figures marked "{BEFORE}" predate that: the old texts were '
    "not at hand to measure again."
)
_MOST_SOURCES = 40


def updated_card(card: dict[str, Any], data: Lines, figures: Lines, kind: str = "update") -> dict[str, Any]:
    """Its size is bounded, however many updates there are: sources of one name add up, and figures replace others."""
    sources = {line["name"]: line for line in card.get("data", [])}
    for line in data:
        name = f"{line['name']} ({kind})"
        name = name if name in sources or len(sources) < _MOST_SOURCES else f"others ({kind})"
        earlier = sources.get(name, {})
        sources[name] = (
            line | {"name": name} | {key: line[key] + earlier.get(key, 0) for key in ("texts", "units", "bytes")}
        )
    measured = {line["label"] for line in figures}
    old = [line for line in card["accuracy"] if not (line.get("measured") == DURING and line["label"] in measured)]
    return card | {
        "data": list(sources.values()),
        "accuracy": [{"measured": BEFORE} | line for line in old] + [{"measured": DURING} | line for line in figures],
        "notes": list(dict.fromkeys([*card.get("notes", []), _NOTE])),
        "updates": card.get("updates", 0) + 1,
    }
