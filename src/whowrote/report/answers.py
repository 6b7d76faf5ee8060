"""Answers for a person at a terminal."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from whowrote.model.labels import Label
from whowrote.model.model import Model
from whowrote.report.safe import printable
from whowrote.report.text import bar, columns, percent


def joint_profile(row: dict[str, Any]) -> str | None:
    """As the word-class paper gives it: "20s female"."""
    parts = [row.get("age_group"), row.get("gender")]
    return " ".join(map(str, parts)) if all(parts) else None


def one_answer_text(row: dict[str, Any], models: Sequence[Model]) -> str:
    """One row of results as a few lines with bars."""
    facts = [f"{row['words']:,} words", *filter(None, [row["language"], joint_profile(row)])]
    labels = [label for model in models if model.language == row["language"] for label in model.labels]
    lines = [line for label in labels if (line := _label_line(row, label))]
    parts = [printable(f"{row['id']}: {', '.join(facts)}"), columns((), lines)]
    if row["note"]:
        parts.append(printable(f"  {'Note' if lines else 'No answer'}: {row['note']}."))
    return "\n".join(filter(None, parts))


def _label_line(row: dict[str, Any], label: Label) -> tuple[str, ...] | None:
    name = label.name
    if label.numeric:
        interval = "80% interval: {:g} to {:g}".format
        return (
            None
            if row[name] is None
            else (name, f"about {row[name]:g}", "", "", interval(row[f"{name}_low"], row[f"{name}_high"]))
        )
    best, probability = row[f"{name}_best"], row[f"{name}_probability"]
    if best is None:
        return None
    shown = label.shown_as.get(best, best)
    answer, aside = (shown, "") if row[name] is not None else ("can't tell", f"leans to {shown}")
    return name, answer, bar(probability), percent(probability).rjust(4), aside


def narrow(answers: pl.DataFrame, models: Sequence[Model]) -> pl.DataFrame:
    """The columns that fit a terminal: without each class's probability, and with the joint profile."""
    labels = [label for model in models for label in model.labels]
    answers = answers.drop({f"{label.name}_p_{name}" for label in labels for name in label.classes}, strict=False)
    if {"age_group_best", "gender_best"} <= set(answers.columns) and "profile" not in answers.columns:
        joint = pl.concat_str("age_group", "gender", separator=" ").alias("profile")
        return answers.select(pl.exclude("note"), joint, "note")
    return answers
