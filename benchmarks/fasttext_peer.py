"""fastText as a program: `train CORPUS FOLDER LABEL...` or `predict TABLE FOLDER OUTPUT`."""

import os
import sys
from pathlib import Path

import fasttext
import polars as pl

if __name__ == "__main__":
    job, table, folder, rest = sys.argv[1], pl.read_parquet(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:]
    texts = [text.replace("\n", " ") for text in table["text"]]
    if job == "train":
        folder.mkdir(exist_ok=True)
        for label in rest:
            lines = (
                f"__label__{name.replace(' ', '~')} {text}\n" for name, text in zip(table[label], texts, strict=True)
            )
            (folder / "lines.txt").write_text("".join(lines), encoding="utf-8")
            settings = {
                "epoch": 25,
                "lr": 1.0,
                "wordNgrams": 2,
                "minCount": 2,
                "thread": os.cpu_count(),
                "verbose": 0,
            }
            fasttext.train_supervised(str(folder / "lines.txt"), **settings).save_model(str(folder / f"{label}.bin"))
    else:
        answers = {}
        for path in folder.glob("*.bin"):
            best, _ = fasttext.load_model(str(path)).predict(texts)
            answers[f"{path.stem}_best"] = [name.removeprefix("__label__").replace("~", " ") for (name,) in best]
        pl.DataFrame(answers).write_csv(rest[0])
