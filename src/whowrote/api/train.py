"""`whowrote.train`."""

from collections.abc import Sequence
from typing import Any

from whowrote.api.inputs import PathLike, as_list, corpus_sources, take_options
from whowrote.corpus.options import ReadOptions
from whowrote.corpus.reader import read_corpus
from whowrote.methods import DEFAULT_METHOD, make_method
from whowrote.model.examples import TrainOptions
from whowrote.model.model import Model
from whowrote.model.training import train_model
from whowrote.runtime.files import check_output
from whowrote.runtime.threads import limit_jobs


def train(
    corpus: Any, labels: str | Sequence[str], *, method: str = DEFAULT_METHOD, output: PathLike | None = None,
    jobs: int | None = None, **options: Any,
) -> Model:  # fmt: skip
    """Learn the labels from a corpus: a path, a frame, or a list of them. With `output`, save the model too.

    `options` are those of the command, with underscores: `text_column`, `seed`, `mask_topic`, `order`...
    """
    sources = corpus_sources(corpus)
    reading, training = take_options(ReadOptions, options), take_options(TrainOptions, options)
    chosen = make_method(method, options)
    check_output(output, sources)
    with limit_jobs(jobs):
        model = train_model(read_corpus(sources, reading), as_list(labels), chosen, training)
    if output is not None:
        model.save(output)
    return model
