"""`whowrote.attribute`."""

from typing import Any

import polars as pl

from whowrote.api.inputs import PathLike, corpus_sources, take_options, text_sources
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import read_batches, read_corpus
from whowrote.methods import DEFAULT_METHOD, make_method
from whowrote.model.examples import TrainOptions
from whowrote.model.labels import AUTHOR
from whowrote.model.training import train_model
from whowrote.report.tables import write_table
from whowrote.runtime.files import check_output
from whowrote.runtime.threads import limit_jobs
from whowrote.tasks.answers import AnswerOptions
from whowrote.tasks.attribute import attribute_documents


def attribute(
    known: Any, questioned: Any, *, method: str = DEFAULT_METHOD, output: PathLike | None = None,
    jobs: int | None = None, **options: Any,
) -> pl.DataFrame:  # fmt: skip
    """A row for each questioned text: which of the known authors wrote it."""
    sources, asked = corpus_sources(known), text_sources(questioned)
    reading, answering = take_options(ReadOptions, options), take_options(AnswerOptions, options)
    training = take_options(TrainOptions, options)
    chosen = make_method(method, options)
    check_output(output, [*sources, *asked])
    with limit_jobs(jobs):
        model = train_model(read_corpus(sources, reading), [AUTHOR], chosen, training)
        table = pl.concat(
            attribute_documents(batch, model, answering, language=None, keep=())
            for batch in read_batches(asked, reading)
        )
    if output is not None:
        write_table(table, output)
    return table
