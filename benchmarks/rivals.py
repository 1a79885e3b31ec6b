"""Accuracy and speed of other classifiers on the six folders, as their users would train them, and of ours.

python benchmarks/rivals.py PEER[,PEER...] [FOLDER...]

The peers are setfit, fasttext, model2vec, sentence-transformers, fast and auto.
"""

import argparse
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, FOLDERS, print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, train_test_split

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Recipe
from newscoder.training.fitting import fit

Classifier = Callable[[list[str]], np.ndarray]
"""From texts to their codes' numbers, with a column per variable."""

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SETFIT_TOKENS = 600_000
"""What its tuning may read: about ten CPU minutes. Its default pairs would take weeks for these folders."""


def setfit(texts: list[str], codes: np.ndarray) -> Classifier:
    """Several variables share one encoder, as its guide to multi-label work has it."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    several = codes.shape[1] > 1
    model = SetFitModel.from_pretrained(
        ENCODER,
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


def with_linear_head(
    encode: Callable[[list[str]], np.ndarray], texts: list[str], codes: np.ndarray
) -> Classifier:
    vectors = encode(texts)
    model = LogisticRegression(class_weight="balanced", max_iter=500)
    heads = [
        GridSearchCV(model, {"C": [1, 10, 100]}, scoring="f1_macro", cv=3).fit(vectors, column)
        for column in codes.T
    ]

    def classify(new: list[str]) -> np.ndarray:
        vectors = encode(new)
        return np.transpose([head.predict(vectors) for head in heads])

    return classify


def model2vec(texts: list[str], codes: np.ndarray) -> Classifier:
    return with_linear_head(partial(distilled().encode, max_length=None), texts, codes)


@cache
def distilled():
    """A static table from the same encoder as ours, by model2vec's defaults."""
    from model2vec.distill import distill

    return distill(ENCODER, device="cpu")


def sentence_transformers(texts: list[str], codes: np.ndarray) -> Classifier:
    """It reads a text's first 256 tokens."""
    from sentence_transformers import SentenceTransformer

    return with_linear_head(SentenceTransformer(ENCODER, device="cpu").encode, texts, codes)


def ours(system: str, texts: list[str], codes: np.ndarray) -> Classifier:
    frame = pd.DataFrame(codes).add_prefix("variable").assign(id=range(len(texts)), text=texts)
    model = fit(newscoder.load_study(frame), Recipe(system=system), Context(cache=None))
    return lambda new: np.transpose(
        [found.codes for found in model.predict(new, Context(cache=None)).values()]
    )


def fasttext(texts: list[str], codes: np.ndarray) -> Classifier:
    models = [fasttext_model(texts, column) for column in codes.T]
    return lambda new: np.transpose([model(new) for model in models])


def fasttext_model(texts: list[str], codes: np.ndarray) -> Callable[[list[str]], list[int]]:
    """Rare codes are repeated up to balance, and the epochs and rate are chosen on a fifth of the rows."""
    import fasttext

    def line(text: str) -> str:
        return " ".join(re.findall(r"\w+|[^\w\s]", text.lower()))

    def trained(rows: np.ndarray, epoch: int, rate: float) -> Callable[[list[str]], list[int]]:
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
        choice: f1_score(
            np.take(codes, held), trained(rest, *choice)([texts[r] for r in held]), average="macro"
        )
        for choice in [(5, 0.5), (10, 0.5), (25, 1.0)]
    }
    return trained(np.arange(len(texts)), *max(scores, key=scores.__getitem__))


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


PEERS = {
    "setfit": setfit,
    "fasttext": fasttext,
    "model2vec": model2vec,
    "sentence-transformers": sentence_transformers,
    "fast": partial(ours, "fast"),
    "auto": partial(ours, "auto"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers")
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    chosen = parser.parse_args()
    rows = (
        [peer, *measure(PEERS[peer], folder)] for peer in chosen.peers.split(",") for folder in chosen.folders
    )
    print_table(["peer", "folder", "test macro-F1", "training, CPU s", "documents a CPU second"], rows)
