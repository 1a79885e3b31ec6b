"""The figures on baselines, balancing, keywords and other countries.

python benchmarks/compare.py baselines [SYSTEM...] | search [CANDIDATES] | random | rare [SYSTEM...]
                             | travel [SYSTEM] | keywords [SYSTEM]
"""

import sys
import time
import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import CODEBOOKS, DATA, FOLDERS, print_table
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.svm import LinearSVC

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.dataset.training_set import study_groups, training_set
from newscoder.stats.metrics import confusion, macro_f1
from newscoder.stats.splits import folds
from newscoder.systems.part import fit_part
from newscoder.systems.svm.search import SettingsGrid
from newscoder.systems.svm.terms import TOKEN
from newscoder.text.text import Text
from newscoder.text.words import stop_words

METHODS = ("none", "weights", "oversample", "undersample", "smote", "synonyms", "backtranslate")
RAREST, RARE = ["frame8", "frame1"], ["frame4", "frame9"]
PIVOTS = {"pivots": "fr es"}
PLAIN = {"drop_stop_words": False, "ngrams": 2, "max_features": "all", "penalty": "l2", "c": 1.0}


def study_of(folder, part="train", **options):
    return newscoder.load_study(
        DATA / folder / f"{part}.csv", codebook=CODEBOOKS / f"{folder}.toml", **options
    )


def scored(folder, recipe):
    """Fit on all of train.csv. Give each variable's macro-F1 on test.csv, and the fit's CPU seconds."""
    train, test = study_of(folder), study_of(folder, "test")
    data = training_set(train, Cleaning(), study_groups(train))
    start = time.process_time()
    part = fit_part(recipe, data, Context())
    seconds = time.process_time() - start
    found = part.predict([Text(text) for text in test.texts], Context())
    tables = [
        confusion(human, found[variable.name].codes, len(variable.codes))
        for variable, human in zip(test.variables, test.targets.T, strict=True)
    ]
    return float(np.mean([macro_f1(table) for table in tables])), seconds


def baselines(*systems):
    for system in systems or ("majority", "bow", "tfidf"):
        rows = [(folder, *scored(folder, Recipe(system=system, keywords="off"))) for folder in FOLDERS]
        mean = ("mean", *(float(np.mean(column)) for column in list(zip(*rows, strict=True))[1:]))
        print_table(["folder", f"{system} macro-F1", "CPU seconds"], [*rows, mean])


def search(candidates=384):
    """Time one variable against GridSearchCV with the same grid and one split, or against a part of it."""
    study = study_of("police-events", variables=["KILL"])
    data = training_set(study, Cleaning(), study_groups(study))
    signs = {token for text in study.texts for token in TOKEN.findall(text.lower()) if not token[0].isalnum()}
    grid = [
        {
            "words__stop_words": [sorted(stop_words() | signs) if drop else None],
            "words__ngram_range": [(1, ngrams)],
            "words__max_features": [limit],
            "svm__penalty": [penalty],
            "svm__class_weight": ["balanced" if balanced else None],
            "svm__C": [c],
        }
        for drop, ngrams, limit, penalty, balanced, c in product(*SettingsGrid())
    ]
    sample = [grid[place] for place in np.random.default_rng(0).permutation(len(grid))[: int(candidates)]]
    pipeline = Pipeline(
        [("words", TfidfVectorizer(token_pattern=TOKEN.pattern)), ("svm", LinearSVC(tol=1e-3))]
    )
    split = PredefinedSplit(np.where(folds(data.targets, data.groups, 5, 0) == 0, 0, -1))
    fit_part(Recipe(system="tfidf", system_settings=PLAIN), data, Context())  # imports are not timed

    start = time.process_time()
    fit_part(Recipe(system="tfidf", keywords="off"), data, Context())
    ours = time.process_time() - start
    with warnings.catch_warnings(action="ignore"):
        GridSearchCV(pipeline, sample, scoring="f1_macro", cv=split).fit(study.texts, data.targets[:, 0])
    theirs = time.process_time() - start - ours
    rows = [("newscoder", len(grid), ours, 1.0), ("GridSearchCV", len(sample), theirs, theirs / ours)]
    print_table(["search", "candidates", "CPU seconds", "ratio"], rows)


def random(seeds=10, variables=40):
    """Deal random codes to the headlines of the rarest frames, whose translations `rare` has cached."""
    frame = pd.read_csv(DATA / "gun-frames" / "train.csv")
    frame = frame.loc[frame[RAREST].any(axis=1), ["id", "text"]]
    settings = {"tfidf": PLAIN | {"class_weights": True}, "backtranslate": PIVOTS}
    runs = []
    for seed in range(int(seeds)):
        codes = np.random.default_rng(seed).random((int(variables), len(frame))) < 0.25
        study = frame.assign(**{f"v{number}": column.astype(int) for number, column in enumerate(codes)})
        runs.append(
            newscoder.compare(study, system="tfidf", balance=METHODS, settings=settings, seed=seed).to_frame()
        )
    alphas = pd.concat(runs).query("part == 'test'").groupby("balance", sort=False)["alpha"]
    print_table(["balance", "mean test alpha", "standard error"], alphas.agg(["mean", "sem"]).itertuples())


def rare(*systems):
    """Score every method by 5-fold cross-validation."""
    for system in systems or ("fast", "tfidf"):
        comparison = newscoder.compare(
            study_of("gun-frames", variables=RAREST + RARE),
            system=system,
            balance=METHODS,
            keywords="off",
            settings={"backtranslate": PIVOTS},
            folds=5,
            test=DATA / "gun-frames" / "test.csv",
        )
        results = comparison.to_frame().query("part == 'validation'")
        table = results.pivot(index="balance", columns="variable", values="f1")[RAREST + RARE]
        table["mean"] = table.mean(axis=1)
        table["mean on test"] = comparison.to_frame().query("part == 'test'").groupby("balance")["f1"].mean()
        print_table([system, *table.columns], table.loc[list(METHODS)].itertuples())
        reach = ((results.lead_high - results.lead_low) / 2).groupby(results.variable).median()
        print_table(["variable", "reach of a paired 95% interval"], reach.items())


def travel(system="fast"):
    results = newscoder.compare(
        study_of("protectionism"),
        system=system,
        clean=["none", "light", "full"],
        keywords="off",
        hold_out="context",
    ).to_frame()
    held_out = results.query("part == 'held-out'")
    table = held_out.pivot(index="context", columns="clean", values=["home_f1", "f1"]).swaplevel(axis=1)
    table = table[list(product(["none", "light", "full"], ["home_f1", "f1"]))]
    table.loc["mean"] = table.mean()
    print_table(["held out", *(f"{level} {score}" for level, score in table.columns)], table.itertuples())


def keywords(system="fast"):
    uses = ("off", "features", "rule")
    rows = [(f, *(scored(f, Recipe(system=system, keywords=use))[0] for use in uses)) for f in FOLDERS]
    mean = ("mean", *(float(np.mean(column)) for column in list(zip(*rows, strict=True))[1:]))
    print_table([system, *uses], [*rows, mean])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baselines, search, random, rare, travel, keywords)}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])
