"""How often `agreement` names a careless coder, and how often it names a good one.

Three simulated coders code 100 items, whose true codes are drawn from real data. A good coder gives the true
code, and slips into a random one now and then. The careless one also gives a quarter of all codes at random.

    python benchmarks/coders.py [RUNS]
"""

import sys

import numpy as np
from common import DATA, print_table

from newscoder.dataset.load_study import load_study
from newscoder.dataset.study import Study
from newscoder.intercoder.diagnosis import find_causes
from newscoder.study.settling import SharedItems

CODERS, ITEMS, CARELESS = ("anna", "ben", "cem"), 100, 0.25
STUDIES = {
    "police-events, 5 variables": DATA / "police-events",
    "gun-frames, 9 variables": DATA / "gun-frames",
    "protectionism, 1 variable of 3 codes": DATA / "protectionism",
    "protest-documents, 1 variable of 2 codes": DATA / "protest-documents",
}


def named(study: Study, slips: float, careless: float, random: np.random.Generator) -> set[str | None]:
    truth = study.targets[random.choice(len(study.targets), ITEMS, replace=False)]
    chances = np.array([slips, slips, 1 - (1 - slips) * (1 - careless)])
    positions = {}
    for variable, codes in zip(study.variables, truth.T, strict=True):
        guesses = random.integers(len(variable.codes), size=(ITEMS, 3))
        positions[variable.name] = np.where(random.random((ITEMS, 3)) < chances, guesses, codes[:, None])
    shared = SharedItems(tuple(map(str, range(ITEMS))), CODERS, positions)
    return {cause.coder for cause in find_causes(study.variables, shared)} - {None}


def main(runs: int) -> None:
    random, rows = np.random.default_rng(0), []
    for name, folder in STUDIES.items():
        study = load_study(folder / "train.csv")
        for slips in (0.02, 0.05, 0.1, 0.2):
            found = np.mean([named(study, slips, CARELESS, random) == {"cem"} for _ in range(runs)])
            false = np.mean([bool(named(study, slips, 0, random)) for _ in range(runs)])
            rows.append((name, f"{slips:.0%}", f"{found:.1%}", f"{false:.1%}"))
    print_table(["true codes", "slips", "names the careless coder", "names one of three good"], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 500)
