"""Miller's table: the gender of the authors of ten Gutenberg books, by models trained on `novels-en`."""

import polars as pl

import whowrote
from benchmarks.harness import corpus, print_table

MODELS = {
    "`markov --as-published`": {"method": "markov", "as_published": True},
    "`markov`": {"method": "markov"},
    "Default method": {},
}


def main():
    table = pl.read_csv(corpus("miller") / "table.csv")
    books = [corpus("miller") / "test" / name for name in table["file"]]
    cells, guesses = [table["miller_predicted"]], [table["miller_predicted"]]
    for settings in MODELS.values():
        found = whowrote.profile(books, model=whowrote.train(corpus("novels-en"), ["gender"], **settings))
        guesses.append(found["gender_best"])
        chances = zip(found["gender_best"], found["gender_probability"], strict=True)
        cells.append(
            guesses[-1] if settings.get("as_published") else [f"{best} ({chance:.2f})" for best, chance in chances]
        )
    rows = zip(table["title"], table["author"], table["gender"].fill_null("unknown"), *cells, strict=True)
    right = [f"{(guess == table['gender']).sum()} of {table['gender'].count()}" for guess in guesses]
    print_table(["Book", "Author", "Gender", "Miller", *MODELS], [*rows, ["Right", "", "", *right]])
