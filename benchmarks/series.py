"""Coverage of effects over time, by simulation on real codes and a real classifier, and the cost at scale.

python benchmarks/series.py [coverage] [short] [excess] [scale] [--draws 300] [--keep FOLDER]
"""

import argparse
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import NEWSCODER, print_table, run_cold
from regression import machine_codes
from scipy import sparse
from scipy.signal import lfilter

from newscoder.stats.cell_counts import Placement, count_in_cells
from newscoder.stats.glm import NoFit
from newscoder.stats.imputation import CodedVariable
from newscoder.stats.series import Dependence, SeriesProblem, corrected_series_fit, shifted, window_excess
from newscoder.stats.series_model import SeriesModel

DAYS = 365
CHECKED = 300
MACHINES = {"good": ("police-events", "ANY_ACTION"), "weak": ("climate-frames", "moral")}
EFFECTS = {"linear": 2, "poisson": 0.02, "negbin": 0.02}
FAMILIES = tuple(EFFECTS)


@dataclass(frozen=True)
class Case:
    family: str
    machine: str
    """good, weak, useless, or people where they coded every item."""
    has_effect: bool = True
    lags: int = 1
    coded_outcome: bool = False


def wandering(random, memory, size=DAYS):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=size + 50))[50:]


def draw_count(case, test, name, random):
    """Stories come in bursts, on top of other news. Each is a real text with its real code and score."""
    stories = random.poisson(np.exp(1 + 0.9 * wandering(random, 0.7)))
    others = random.poisson(12, DAYS)
    day = np.concatenate([np.repeat(np.arange(DAYS), each) for each in (stories, others)])
    truth = np.repeat([1.0, 0.0], [stories.sum(), others.sum()])
    pools = [np.flatnonzero(test[name] == code) for code in (1, 0)]
    rows = np.concatenate([random.choice(p, n.sum()) for p, n in zip(pools, (stories, others), strict=True)])
    if case.machine == "useless":
        rows = random.permutation(rows)
    weights, checked = np.zeros(len(day)), len(day) if case.machine == "people" else CHECKED
    weights[random.choice(len(day), checked, replace=False)] = len(day) / checked
    machine, chances = (test[f"{name}_{column}"].to_numpy(float)[rows] for column in ("machine", "p"))
    coded = CodedVariable(truth * (weights > 0), machine, chances[:, None], 2)
    placement = Placement(day, np.ones(DAYS, dtype=bool), np.ones(len(day)))
    return stories.astype(float), count_in_cells(coded, weights, np.zeros(len(day), dtype=bool), placement)


def draw_outcome(family, linear, random):
    noise = wandering(random, 0.6)
    if family == "linear":
        return 100 + linear + 8 * noise
    spread = random.gamma(20, 1 / 20, DAYS) if family == "negbin" else 1
    return random.poisson(np.exp(3.5 + linear + 0.12 * noise) * spread).astype(float)


def problem_of(family, outcome, columns, rows, **counts):
    weekdays = [np.arange(DAYS) % 7 == day for day in range(7)]
    return SeriesProblem(
        model=SeriesModel(family),
        periods=DAYS,
        rows=rows,
        outcome=outcome,
        columns=np.column_stack([*columns, *weekdays, np.arange(DAYS) / DAYS])[rows],
        offset=np.zeros(len(rows)),
        groups=sparse.csr_array((len(rows), 0)),
        **counts,
    )


def one_draw(case, test, name, random):
    """Give the true effect, its estimate, and the raw one."""
    stories, count = draw_count(case, test, name, random)
    rows, effect = np.arange(case.lags - 1, DAYS), EFFECTS[case.family] * case.has_effect
    if case.coded_outcome:  # the truth is the fit to the true counts
        driver = [np.log1p(stories) + wandering(random, 0.5)]
        fits = [problem_of(case.family, each, driver, rows) for each in (stories, count, count.raw)]
        truth, corrected, raw = (corrected_series_fit(each).estimate(np.eye(9)[0]) for each in fits)
        return truth.value, corrected, raw
    shape = 0.5 ** np.arange(case.lags)
    linear = effect * lfilter(shape / shape.sum(), [1], stories)
    outcome = draw_outcome(case.family, linear, random)
    uses = [Dependence(lag, 0, lag, np.ones(len(rows))) for lag in range(case.lags)]
    found = []
    for values, correction in ((count.expected, not count.is_exact), (count.raw, False)):
        columns = [shifted(values, DAYS, lag) for lag in range(case.lags)]
        counts = {"counts": [count], "dependences": uses} if correction else {}
        fit = corrected_series_fit(problem_of(case.family, outcome, columns, rows, **counts))
        found.append(fit.estimate((np.arange(case.lags + 8) < case.lags) * 1.0))
    return effect, *found


def coverage(draws, keep):
    machines = ("people", "good", "weak", "useless")
    cases = [Case(*each) for each in product(FAMILIES, machines, (True, False))]
    cases += [Case(family, machine, lags=8) for family, machine in product(FAMILIES, machines)]
    cases += [
        Case(family, machine, coded_outcome=True) for family, machine in product(FAMILIES, machines[1:])
    ]

    def row(case):
        folder, name = MACHINES.get(case.machine, MACHINES["weak"])
        test, random, found = machine_codes(folder, keep), np.random.default_rng(0), []
        for _ in range(draws):
            try:
                found.append(one_draw(case, test, name, random))
            except NoFit:
                continue
        given = [(truth, fit, raw) for truth, fit, raw in found if fit.ci]
        scale = np.mean([truth for truth, *_ in given]) or np.nan
        return (
            *(case.family, case.machine, "outcome" if case.coded_outcome else case.lags, case.has_effect),
            len(given) / draws,
            np.mean([fit.ci[0] <= truth <= fit.ci[1] for truth, fit, _ in given]),
            np.median([fit.value for _, fit, _ in given]) / scale,
            np.median([raw.value for *_, raw in given]) / scale,
        )

    headers = [
        "family",
        "machine",
        "lags",
        "effect",
        "with interval",
        "coverage",
        "over truth",
        "raw over truth",
    ]
    print_table(headers, map(row, cases))


def short(draws):
    """Months, with a term for each month of the year, and everything coded by people."""

    def row(months, memory):
        random, held, rows = np.random.default_rng(0), [], np.arange(months)
        calendar = [*(rows % 12 == month for month in range(12)), rows / months]
        for _ in range(draws):
            stories = random.poisson(np.exp(1 + 0.6 * wandering(random, 0.5, months + 1)))
            problem = SeriesProblem(
                model=SeriesModel("linear"),
                periods=months,
                rows=rows,
                outcome=wandering(random, memory, months),
                columns=np.column_stack([stories[1:], stories[:-1], *calendar]).astype(float),
                offset=np.zeros(months),
                groups=sparse.csr_array((months, 0)),
            )
            ci = corrected_series_fit(problem).estimate((np.arange(15) < 2) * 1.0).ci
            held += [ci[0] <= 0 <= ci[1]] if ci else []
        return months, memory, len(held) / draws, np.mean(held)

    rows = (row(*each) for each in product((36, 60, 120), (0, 0.6)))
    print_table(["months", "autocorrelation", "with interval", "coverage"], rows)


def excess(draws):
    def row(family):
        random, held, rows = np.random.default_rng(0), [], np.arange(DAYS)
        for _ in range(draws):
            problem = problem_of(family, draw_outcome(family, np.zeros(DAYS), random), [], rows)
            _, found = window_excess(problem, (rows >= 200) & (rows < 214))
            held.append(found.ci[0] <= 0 <= found.ci[1])
        return family, np.mean(held)

    print_table(["family", "coverage of an excess of 0 in 14 days"], map(row, FAMILIES))


def scale(folder):
    """Ten years by fifty regions, from a million items."""
    random, size = np.random.default_rng(0), 1_000_000
    days = pd.date_range("2010-01-01", "2019-12-31").strftime("%Y-%m-%d")
    cell = random.choice(50 * len(days), size, p=random.dirichlet(np.ones(50 * len(days))))
    truth = random.random(size) < 0.2
    chance = 1 / (1 + np.exp(1.5 - 3 * truth + random.normal(size=size)))
    items = pd.DataFrame({"id": np.arange(size), "date": days[cell % len(days)], "state": cell // len(days)})
    items.assign(hope=(chance > 0.5) * 1, hope_confidence=np.maximum(chance, 1 - chance).round(3)).to_csv(
        folder / "coded.csv", index=False
    )
    sheet = items[["id"]].assign(hope=truth * 1, sample_weight=1000).sample(1000, random_state=0)
    sheet.to_csv(folder / "check.csv", index=False)
    series = pd.DataFrame(product(range(50), days), columns=["state", "date"])
    means = np.exp(2 + 0.02 * np.bincount(cell, truth, len(series))) * random.gamma(10, 0.1, len(series))
    series.assign(calls=random.poisson(means)).to_csv(folder / "series.csv", index=False)
    command = [*NEWSCODER, "regress", folder / "coded.csv", "--codes", folder / "check.csv", "--by", "state"]
    command += ["--series", folder / "series.csv"]
    command += ["--formula", "calls ~ lag(count(hope), 0:7) + weekday + season + trend | state"]
    costs = {family: run_cold(*command, "--family", family) for family in FAMILIES}
    print_table(["family", "CPU seconds", "MB"], [(f, c.cpu_seconds, c.megabytes) for f, c in costs.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["coverage", "short", "excess", "scale"])
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if "coverage" in given.parts:
            coverage(given.draws, given.keep or Path(scratch))
        if "short" in given.parts:
            short(given.draws)
        if "excess" in given.parts:
            excess(given.draws)
        if "scale" in given.parts:
            scale(Path(scratch))
