"""SetFit and fastText on the six folders, as their users would train them.

python benchmarks/rivals.py setfit|fasttext [FOLDER...]
"""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, FOLDERS, print_table
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

Classifier = Callable[[list[str]], np.ndarray]
"""From texts to their codes' numbers, with a column per variable."""

SETFIT_TOKENS = 600_000
"""What its tuning may read: about ten CPU minutes. Its default pairs would take weeks for these folders."""


def setfit(texts: list[str], codes: np.ndarray) -> Classifier:
    """Several variables share one encoder, as its guide to multi-label work has it."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    several = codes.shape[1] > 1
    model = SetFitModel.from_pretrained(
        "sentence-transformers/all-MiniLM-L6-v2",
        multi_target_strategy="one-vs-rest" if several else None,
        head_params={"class_weight": "balanced", "max_iter": 1000},
    )
    lengths = list(map(len, model.model_body.tokenizer(texts, truncation=True, max_length=256)["input_ids"]))
    steps = round(SETFIT_TOKENS / (2 * 16 * np.quantile(lengths, 0.95)))  # 16 pairs, padded to the longest
    print(f"{steps} steps", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        settings = TrainingArguments(
            folder, max_steps=steps, save_strategy="no", report_to="none", show_progress_bar=False
        )
        labels = (codes if several else codes[:, 0]).tolist()
        Trainer(model, settings, Dataset.from_dict({"text": texts, "label": labels})).train()
    return lambda new: np.reshape(model.predict(new, as_numpy=True), (len(new), -1))


def fasttext(texts: list[str], codes: np.ndarray) -> Classifier:
    models = [fasttext_model(texts, column) for column in codes.T]
    return lambda new: np.transpose([model(new) for model in models])


def fasttext_model(texts: list[str], codes: np.ndarray) -> Callable[[list[str]], list[int]]:
    """Rare codes are repeated up to balance, and the epochs and rate are chosen on a fifth of the rows."""
    import fasttext

    def line(text: str) -> str:
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))

    def fit(rows: np.ndarray, epoch: int, rate: float) -> Callable[[list[str]], list[int]]:
        counts = np.bincount(np.take(codes, rows))
        repeated = np.repeat(rows, np.round(counts.max() / counts[np.take(codes, rows)]).astype(int))
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "train.txt")
            shuffled = np.random.default_rng(0).permutation(repeated)
            file.write_text("".join(f"__label__{codes[r]} {line(texts[r])}\n" for r in shuffled), "utf-8")
            model = fasttext.train_supervised(
                str(file), epoch=epoch, lr=rate, wordNgrams=2, dim=20, bucket=500_000, thread=1, verbose=0
            )
        return lambda new: [
            int(top[0].removeprefix("__label__")) for top in model.predict([*map(line, new)])[0]
        ]

    rest, held = train_test_split(np.arange(len(texts)), test_size=0.2, stratify=codes, random_state=0)
    scores = {
        choice: f1_score(np.take(codes, held), fit(rest, *choice)([texts[r] for r in held]), average="macro")
        for choice in [(5, 0.5), (10, 0.5), (25, 1.0)]
    }
    return fit(np.arange(len(texts)), *max(scores, key=scores.__getitem__))


def measure(peer: Callable[..., Classifier], folder: str) -> list[object]:
    train, test = (pd.read_csv(DATA / folder / f"{part}.csv").dropna() for part in ("train", "test"))
    variables = train.columns.difference(["id", "text", "context", "date", "group"])
    names, codes = zip(*(np.unique(train[name], return_inverse=True) for name in variables), strict=True)
    start = time.process_time()
    classify = peer(train["text"].tolist(), np.transpose(codes))
    trained = time.process_time()
    given = classify(test["text"].tolist())
    pace = len(test) / (time.process_time() - trained)
    scores = [f1_score(test[v], names[n][given[:, n]], average="macro") for n, v in enumerate(variables)]
    return [folder, float(np.mean(scores)), round(trained - start), round(pace)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["setfit", "fasttext"])
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    chosen = parser.parse_args()
    rows = (measure(globals()[chosen.peer], folder) for folder in chosen.folders)
    print_table(["folder", "test macro-F1", "training, CPU s", "documents a CPU second"], rows)
