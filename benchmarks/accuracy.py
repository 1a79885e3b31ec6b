"""A system's accuracy on real studies, and whether its report tells the truth about it.

python benchmarks/accuracy.py [SYSTEM...] [--languages | --folder NAME...] [--one-fit] [--keep DIR]
                              [--codebook] [--rows N [--uncoded]] [--seed N]

Each folder's train.csv is learned as `newscoder train` does with no flags, and its test.csv is scored once.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, FOLDERS, print_table
from sklearn.metrics import f1_score

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Recipe
from newscoder.dataset.study import Study
from newscoder.systems.languages import in_language_of
from newscoder.training.fitting import fit

LANGUAGES = ("nl-tone", "de-subjectivity", "ru-tone", "es-topics", "fr-topics")


def path(folder: str, part: str) -> Path:
    return (DATA.parent / "languages" if folder in LANGUAGES else DATA) / folder / f"{part}.csv"


def read(folder: str, part: str) -> pd.DataFrame:
    return pd.read_csv(path(folder, part), dtype=str)


def study_of(folder: str, given: argparse.Namespace) -> Study:
    whole = read(folder, "train")
    train = whole.sample(min(given.rows, len(whole)), random_state=given.seed) if given.rows else whole
    codebook = path(folder, "train").with_name("codebook.toml") if given.codebook else None
    texts = (whole if given.uncoded else train)[["id", "text"]]
    return newscoder.load_study(texts, codes=train, codebook=codebook)


def code_test(system: str, study: Study, test: pd.DataFrame, one_fit: bool, seed: int = 0) -> pd.DataFrame:
    """Give a row for each test text and variable. One fit makes no report, and reads no uncoded text."""
    reported = np.nan
    if one_fit:
        (recipe,) = in_language_of(study.texts, [Recipe(system=system)])
        predictor = fit(study, recipe, Context(seed=seed))
    else:
        model = newscoder.train(study, system=system, seed=seed)
        predictor, reported = model._predictor, model.report.to_frame()["macro_f1"].mean()
    found = predictor.predict(test["text"].tolist(), Context(), evidence="KILL" in test)
    frames = []
    for variable in predictor.variables:
        part = found[variable.name]
        spans = part.evidence or [(0, 0)] * len(test)
        columns = {
            "variable": variable.name,
            "human": test[variable.name],
            "code": np.array(variable.codes)[part.codes],
            "confidence": part.confidence,
            "evidence": [text[slice(*span)] for text, span in zip(test["text"], spans, strict=True)],
            "reported": reported,
        }
        frames.append(test[["id"]].assign(**columns).dropna(subset="human"))
    return pd.concat(frames, ignore_index=True)


def macro_f1(rows: pd.DataFrame, weight: str | None = None) -> float:
    scores = [
        f1_score(part["human"], part["code"], average="macro", sample_weight=part.get(weight))
        for _, part in rows.groupby("variable")
    ]
    return float(np.mean(scores))


def with_weights(rows: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    """Weight the test rows to the training shares, for which the report holds."""
    weights = [
        human.map(train[name].value_counts(normalize=True) / human.value_counts(normalize=True))
        for name, human in rows.groupby("variable")["human"]
    ]
    return rows.assign(weight=pd.concat(weights).fillna(0))


def measure(system: str, folders: list[str], given: argparse.Namespace, keep: Path) -> None:
    table, coded = [], {}
    for folder in folders:
        if not (file := keep / f"{re.sub(r'[/:]', '-', system)}.{folder}.parquet").exists():
            study, test = study_of(folder, given), read(folder, "test")
            code_test(system, study, test, given.one_fit, given.seed).to_parquet(file)
        coded[folder] = rows = with_weights(pd.read_parquet(file), read(folder, "train"))
        reported = rows["reported"].mean()
        table.append([folder, macro_f1(rows), reported, reported - macro_f1(rows, "weight")])
        print(*table[-1], file=sys.stderr)
    table.append(["mean", *np.mean([row[1:] for row in table], axis=0)])
    print(f"{system}\n")
    print_table(["folder", "test macro-F1", "reported", "reported - test, weighted"], table)
    print(f"Calibration error, 10 bins, pooled: {calibration_error(pd.concat(coded.values())):.3f}")
    if "police-events" in coded:
        print(f"Evidence that matches a sentence coded 1: {evidence_hits(coded['police-events']):.3f}")


def calibration_error(rows: pd.DataFrame) -> float:
    bins = np.minimum((rows["confidence"] * 10).astype(int), 9)
    gaps = np.bincount(bins, (rows["confidence"] - (rows["human"] == rows["code"])) * rows["weight"])
    return float(np.abs(gaps).sum() / rows["weight"].sum())


def evidence_hits(rows: pd.DataFrame) -> float:
    """Among articles that people coded 1, the share whose evidence best matches a sentence coded 1."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.lower()))

    sentences, hits = dict(list(read("police-events", "sentences").fillna("").groupby("doc_id"))), []
    for row in rows[rows["human"] == "1"].itertuples():
        truth, found = sentences[row.id], words(row.evidence)
        overlaps = [len(found & part) / len(found | part) for part in map(words, truth["text"])]
        hits.append(truth[row.variable].iloc[np.argmax(overlaps)] == "1")
    return float(np.mean(hits))


def random_codes(system: str, copies: int) -> str:
    texts, random = read("gun-frames", "train")[["text"]].head(500), np.random.default_rng(0)
    frame = texts.assign(**{f"coin{share}": (random.random(500) < share / 100) * 1 for share in (10, 30, 50)})
    study = newscoder.load_study(pd.concat([frame] * copies, ignore_index=True).reset_index(names="id"))
    table = newscoder.train(study, system=system).report.to_frame()
    return ", ".join(f"{row.alpha:.3f} ({row.verdict})" for row in table.itertuples())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="*", default=["fast", "auto"])
    parser.add_argument("--folder", action="append", choices=FOLDERS + LANGUAGES)
    parser.add_argument("--languages", action="store_true", help="the five studies in other languages")
    parser.add_argument("--one-fit", action="store_true", help="leave out the report, which takes 15 more")
    parser.add_argument("--random", action="store_true", help="also learn codes that are dealt at random")
    parser.add_argument("--codebook", action="store_true", help="give it the folder's definitions")
    parser.add_argument("--rows", type=int, help="learn from only so many rows, drawn by the seed")
    parser.add_argument("--uncoded", action="store_true", help="give it the other rows' texts, without codes")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for finished studies, to resume from")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for system in given.systems:
            folders = given.folder or (LANGUAGES if given.languages else FOLDERS)
            measure(system, folders, given, given.keep or Path(scratch))
            for copies in (1, 3) if given.random else ():
                print(f"Alpha on random codes, each text {copies} times: {random_codes(system, copies)}")
            print(flush=True)
