"""Coverage and width of corrected regressions on real archives, and the cost of a million rows.

python benchmarks/regression.py [coverage] [scale] [--draws 500] [--keep FOLDER]

The machine's codes and the finished cases are kept in a folder, so a run that was stopped goes on.
"""

import argparse
import json
import logging
import sys
import tempfile
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import statsmodels.formula.api as smf
from common import DATA, NEWSCODER, print_table, run_cold
from statsmodels.genmod import families

import newscoder
from newscoder.core.variable import Variable
from newscoder.stats import sampling
from newscoder.stats.glm import FAMILIES, NoFit
from newscoder.stats.imputation import CodedVariable, RegressionProblem
from newscoder.stats.metrics import score
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.stats.regression import checked_fit, corrected_fit

ARCHIVE = 5_000
CLUSTERS = 40
PEER = """import sys, pandas, statsmodels.formula.api as smf
getattr(smf, sys.argv[1])(sys.argv[2], pandas.read_csv(sys.argv[3])).fit()"""


@dataclass(frozen=True)
class Case:
    """The model is `y ~ x + log(length of the text)`, and `role` says which of y and x the machine coded."""

    role: str
    folder: str
    y: str
    x: str
    family: str
    useless: bool = False
    checked: int = 300

    @property
    def coded(self):
        return {"outcome": [self.y], "predictor": [self.x]}.get(self.role, [self.y, self.x])


def cases():
    for checked, useless in product((100, 300), (False, True)):  # KILL is coded 1 in 4% of the articles
        yield Case("outcome", "police-events", "KILL", "ANY_ACTION", "linear", useless, checked)
        yield Case("predictor", "police-events", "ARREST", "KILL", "linear", useless, checked)
    yield Case("outcome", "gun-frames", "frame2", "frame3", "linear")
    yield Case("predictor", "gun-frames", "frame2", "frame6", "linear")  # the two never occur together
    pairs = [
        ("police-events", "ARREST", "FORCE", "linear"),
        ("gun-frames", "frame3", "frame2", "logit"),
        ("climate-frames", "conflict", "economic", "logit"),
    ]
    for pair, role, useless in product(pairs, ("outcome", "predictor", "both", "clusters"), (False, True)):
        yield Case(role, *pair, useless)


def machine_codes(folder, keep):
    """Give the test set with the system `fast`'s probabilities, in columns `VAR_p`."""
    path = keep / f"{folder}.parquet"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch:
            newscoder.train(DATA / folder / "train.csv", system="fast", out=Path(scratch, "model"))
            newscoder.code(Path(scratch, "model"), DATA / folder / "test.csv", out=Path(scratch, "coded.csv"))
            machine = pd.read_csv(Path(scratch, "coded.csv"))
        test = pd.read_csv(DATA / folder / "test.csv")
        for name in [name for name in test if f"{name}_confidence" in machine]:
            sure = machine[f"{name}_confidence"]
            test[f"{name}_machine"], test[f"{name}_p"] = (
                machine[name],
                sure.where(machine[name] == 1, 1 - sure),
            )
        test.assign(length=np.log(test.pop("text").str.len())).to_parquet(path)
    return pd.read_parquet(path)


def draw_problem(case, test, random):
    """Resample the test set to an archive, and draw its checked items as `sample` does."""
    rows, clusters = random.integers(len(test), size=ARCHIVE), None
    if case.role == "clusters":  # each repeats a few texts of its own, and they differ in size
        clusters = random.choice(CLUSTERS, ARCHIVE, p=random.dirichlet(np.full(CLUSTERS, 4)))
        rows = random.integers(len(test), size=(CLUSTERS, 20))[clusters, random.integers(20, size=ARCHIVE)]
    read = random.permutation(rows) if case.useless else rows
    chances = {name: test[f"{name}_p"].to_numpy()[read] for name in case.coded}
    interest = sampling.interest(np.column_stack([1 - p, p]) for p in chances.values())
    one_group = np.zeros(ARCHIVE, dtype=int)
    inclusion = sampling.inclusion_chances(interest, one_group, case.checked)
    drawn, weights = sampling.draw(inclusion, one_group, random.integers(2**31)), np.zeros(ARCHIVE)
    weights[drawn] = sampling.sampling_weights(inclusion, drawn)

    def column(name):
        truth = test[name].to_numpy(float)[rows]
        if name not in chances:
            return truth
        machine = test[f"{name}_machine"].to_numpy(float)[read]
        return CodedVariable(np.where(weights > 0, truth, np.nan), machine, chances[name][:, None], 2)

    x, covariates = column(case.x), [np.ones(ARCHIVE), test["length"].to_numpy()[rows]]
    return RegressionProblem(
        family=FAMILIES[case.family],
        outcome=column(case.y),
        covariates=np.column_stack(covariates if case.x in chances else [*covariates, x]),
        predictors=[x] if case.x in chances else [],
        weights=weights,
        known=np.zeros(ARCHIVE, dtype=bool),
        clusters=clusters,
    )


def trials(case, test, draws):
    """Judge the coefficient of x, whose true value is that of the whole test set."""
    fit = smf.ols if case.family == "linear" else partial(smf.glm, family=families.Binomial())
    truth, random = (
        fit(f"{case.y} ~ length + {case.x}", test).fit().params.to_numpy(),
        np.random.default_rng(0),
    )
    found = []
    for _ in range(draws):
        problem = draw_problem(case, test, random)
        coded = [each for each in (problem.outcome, *problem.predictors) if isinstance(each, CodedVariable)]
        if min(np.count_nonzero(each.human == 1) for each in coded) >= MIN_CHECKED:
            with suppress(NoFit):
                fits = [corrected_fit(problem).coefficients()]
                with suppress(NoFit):
                    fits.append(checked_fit(problem).coefficients())
                found.append([each.intervals for each in fits] + [np.full((3, 2), np.nan)] * (2 - len(fits)))
    low, high = np.moveaxis(found, -1, 0)
    covered, widths = ((low <= truth) & (truth <= high)).mean(axis=0), high - low
    return {
        "fitted": len(found) / draws,
        "coverage": covered[0, -1],
        "lowest": covered[0].min(),
        "alone": covered[1, -1],
        "width": np.nanmedian(widths[:, 0, -1] / widths[:, 1, -1]),
        "widest": np.nanmedian(widths[:, 0] / widths[:, 1], axis=0).max(),
    }


def coverage(keep, draws):
    rows = []
    for case in cases():
        test, done = (
            machine_codes(case.folder, keep),
            keep / f"{'-'.join(map(str, astuple(case)))}-{draws}.json",
        )
        if not done.exists():
            done.write_text(json.dumps(trials(case, test, draws)))
        verdicts = [
            score(
                Variable(name, ("0", "1"), "1"), test[name].to_numpy(), test[f"{name}_machine"].to_numpy()
            ).verdict
            for name in case.coded
        ]
        model = "useless" if case.useless else ", ".join(verdicts)
        figures = json.loads(done.read_text())
        rows.append(
            [f"{case.y} ~ {case.x}, {case.family}", case.role, model, case.checked, *figures.values()]
        )
    print_table(["model", "coded", "machine", "checked", *figures], rows)


def scale(size=1_000_000, terms=50):
    """Each fit runs in a process of its own, from the same file, so that its time and memory count whole."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(size, terms - 2)).round(3)).add_prefix("z")
    frame["x"] = random.binomial(1, 0.3, size)
    frame["y"] = random.binomial(1, 1 / (1 + np.exp(1 - frame["x"] - frame["z0"] / 2)))
    frame.insert(0, "id", np.arange(size))
    sheet, formula = (
        frame[["id", "y", "x"]].sample(1000, random_state=0),
        "y ~ " + " + ".join(frame.columns[1:-1]),
    )
    frame[["y", "x"]] = np.abs(frame[["y", "x"]] - (random.random((size, 2)) < 0.1))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        coded, codes = Path(scratch, "coded.csv"), Path(scratch, "check.csv")
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), coded)
        sheet.to_csv(codes, index=False)
        for family, theirs in (("linear", "ols"), ("logit", "logit")):
            ours = run_cold(
                *NEWSCODER,
                "regress",
                coded,
                "--codes",
                codes,
                "--random",
                "--formula",
                formula,
                "--family",
                family,
            )
            peer = run_cold(sys.executable, "-c", PEER, theirs, formula, coded)
            rows.append(
                [
                    family,
                    ours.cpu_seconds,
                    ours.cpu_seconds / peer.cpu_seconds,
                    round(ours.megabytes),
                    round(peer.megabytes),
                ]
            )
    print_table(["family", "CPU seconds", "times statsmodels", "MB", "statsmodels' MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "scale"])
    parser.add_argument("--draws", type=int, default=500)
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "newscoder-regression"))
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    arguments.keep.mkdir(exist_ok=True)
    if "coverage" in arguments.parts:
        coverage(arguments.keep, arguments.draws)
    if "scale" in arguments.parts:
        scale()
