"""A table of documents to a table of answers, one row for each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from whowrote.corpus.reader import PROBLEM
from whowrote.features.texts import batch_slices
from whowrote.model.model import Model
from whowrote.model.screening import judge_texts
from whowrote.runtime.threads import thread_map
from whowrote.tasks.answers import AnswerOptions, answer_table

_PIECE_BYTES, _ROW_BYTES = 1 << 21, 100


def profile_documents(
    documents: pl.DataFrame, models: Sequence[Model], options: AnswerOptions, *, language: str | None = None, keep: Sequence[str] = (),
) -> pl.DataFrame:  # fmt: skip
    """Each text goes to the model of its language. With `language`, every text is taken to be in that one."""
    asked = [model for model in models if len(models) == 1 or language in (None, model.language)]
    # A row costs something even when its text is short, and more with many classes.
    row_bytes = _ROW_BYTES + 10 * sum(len(label.classes) for label in asked[0].labels)
    pieces = batch_slices(documents["text"].str.len_bytes().to_numpy().astype(np.int64) + row_bytes, _PIECE_BYTES)

    def profile_piece(rows: slice) -> pl.DataFrame:
        verdicts = judge_texts(
            asked[0].clean(documents["text"][rows]), asked, options.prior, any_language=language is not None
        )
        return answer_table(verdicts, asked, options, models)

    answers = pl.concat(thread_map(profile_piece, pieces))
    if PROBLEM in documents.columns:
        answers = answers.with_columns(
            note=documents[PROBLEM].zip_with(documents[PROBLEM].is_not_null(), answers["note"])
        )
    # A kept column with the name of a result, such as the true gender, must not replace it.
    kept = [
        documents[name].alias(f"{name}_input" if name in answers.columns else name) for name in keep if name != "id"
    ]
    return pl.DataFrame([documents["id"], *kept, *answers.get_columns()])
