"""How much the test macro-F1 of `auto` moves with the seed alone, on studies of short texts.

python benchmarks/seeds.py [FOLDER...]
"""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_table
from sklearn.metrics import f1_score

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.dataset.training_set import study_groups, training_set
from newscoder.features.encoder import MULTILINGUAL_ENCODER
from newscoder.systems.part import fit_part
from newscoder.text.text import Text

FOLDERS = (
    *("benchmarks/protest-sentences", "benchmarks/gun-frames", "benchmarks/protectionism"),
    *("llm/en-topics", "llm/nl-topics", "languages/de-subjectivity", "languages/ru-tone"),
)
SEEDS = 5


def measure(folder: str) -> list[object]:
    study = newscoder.load_study(DATA.parent / folder / "train.csv")
    test = pd.read_csv(DATA.parent / folder / "test.csv", dtype=str)
    data, texts = training_set(study, Cleaning(), study_groups(study)), [*map(Text, test["text"])]
    recipe = Recipe(system="auto" if folder.startswith("benchmarks") else f"auto:{MULTILINGUAL_ENCODER}")
    scores = np.zeros((SEEDS, len(data.variables)))
    for seed in range(SEEDS):
        found = fit_part(recipe, data, Context(seed=seed)).predict(texts, Context())
        for column, variable in enumerate(data.variables):
            codes = np.array(variable.codes)[found[variable.name].codes]
            scores[seed, column] = f1_score(test[variable.name], codes, average="macro")
    return [folder, float(scores.mean()), f"{scores.std(axis=0, ddof=1).mean():.4f}"]


if __name__ == "__main__":
    print_table(["folder", "macro-F1", "standard deviation"], map(measure, sys.argv[1:] or FOLDERS))
