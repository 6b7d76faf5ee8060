"""The recipe that won PAN 2017, as a program: `train CORPUS MODEL LABEL...` or `predict TABLE MODEL OUTPUT`."""

import pickle
import sys
from pathlib import Path

import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC


def vectoriser():
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True),
        TfidfVectorizer(analyzer="char", ngram_range=(3, 5), min_df=2, sublinear_tf=True),
        n_jobs=-1,
    )


def train(documents: pl.DataFrame, labels: list[str]):
    features = vectoriser()
    matrix = features.fit_transform(documents["text"].to_list())
    return features, {label: LinearSVC().fit(matrix, documents[label].to_list()) for label in labels}


def predict(model, documents: pl.DataFrame) -> pl.DataFrame:
    features, classifiers = model
    matrix = features.transform(documents["text"].to_list())
    return pl.DataFrame({f"{label}_best": svm.predict(matrix).tolist() for label, svm in classifiers.items()})


if __name__ == "__main__":
    job, table, model_file, *rest = sys.argv[1:]
    if job == "train":
        Path(model_file).write_bytes(pickle.dumps(train(pl.read_parquet(table), rest)))
    else:
        predict(pickle.loads(Path(model_file).read_bytes()), pl.read_parquet(table)).write_csv(rest[0])
