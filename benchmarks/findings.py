"""How often the intervals of `estimate` cover the truth, and how wide they are, on real codes.

python benchmarks/findings.py [shares] [eligible] [crossed] [means] [known] [trends] [units] [cells]
    [weights] [factors] [growth] [road] [speed]

All but the last three leave out the writing and reading of sheets, which would take most of the time.
"""

import argparse
import logging
import tempfile
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import islice, product

import numpy as np
import pandas as pd
from common import FOLDERS, NEWSCODER, print_table, run_cold
from held_out import SENTENCES, coded, table
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

import newscoder
from newscoder.archive.answers import INELIGIBLE
from newscoder.archive.design import Weighting
from newscoder.archive.joined_archive import CodeCondition
from newscoder.archive.population import read_population
from newscoder.core.codebook import Codebook
from newscoder.core.options import StudyOptions
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.estimation.quantities import QuantityEstimator, of_codes
from newscoder.stats import sampling
from newscoder.stats.metrics import score
from newscoder.stats.tables import Partition, adjusted_differences, homogeneity

ARCHIVE = 5_000
SIZES = (100, 300)
CHILDREN = ("KILL", "ARREST", "FAIL", "FORCE")
ONLY_IF = Codebook.of(Variable(name, (), only_if="ANY_ACTION=1") for name in CHILDREN)
SCALE = Codebook.of([Variable("tone", (), level="interval")])


def resampled(folder, rows=None):
    frame = coded(folder, arguments.system)
    rows = np.random.default_rng(0).integers(len(frame), size=ARCHIVE) if rows is None else rows
    return frame.iloc[rows].reset_index(drop=True).assign(id=range(len(rows)))


def useless(frame):
    """The worst case: a model that is sure of its codes, and knows nothing."""
    names = [column.removesuffix("_true") for column in frame.filter(like="_true")]
    shuffled = frame[names].sample(frac=1, random_state=0).reset_index(drop=True)
    return frame.drop(columns=frame.filter(like="_p_").columns).assign(**shuffled)


def both_models(frame):
    return {"trained": frame, "useless": useless(frame)}.items()


def weighted(weights, known):
    known = np.broadcast_to(known, len(weights))
    return Weighting(known, (weights > 0) & ~known, weights, np.zeros(len(weights), dtype=bool), weights)


class World:
    """An archive whose true codes are known."""

    def __init__(self, frame, codebook=None):
        self.frame, self.rows, self.within = frame, np.arange(len(frame)), {}
        self.names = [column.removesuffix("_true") for column in frame.filter(like="_true")]
        archive = frame.drop(columns=frame.filter(like="_true").columns)
        self.population = read_population(archive, None, None, StudyOptions(variables=self.names), codebook)
        self.measures = {v.name: self.population.measure(v) for v in self.population.variables}
        self.truth = {
            name: pd.Index(measure.variable.codes).get_indexer(frame[f"{name}_true"])
            for name, measure in self.measures.items()
        }
        for name in (name for name, measure in self.measures.items() if measure.variable.only_if):
            self.truth[name] = np.where(frame["ANY_ACTION_true"] == "1", self.truth[name], INELIGIBLE)

    def samples(self, size, known=None):
        """Draw as `sample --for validation` does."""
        known = np.zeros(len(self.rows), dtype=bool) if known is None else known
        rest, strata = self.rows[~known], np.zeros((~known).sum(), dtype=int)
        predicted = ((m.machine.probabilities * m.eligible[:, None])[rest] for m in self.measures.values())
        chances = sampling.inclusion_chances(sampling.interest(predicted), strata, size)
        for seed in range(arguments.draws):
            drawn, weights = sampling.draw(chances, strata, seed), known.astype(float)
            weights[rest[drawn]] = sampling.sampling_weights(chances, drawn)
            yield weighted(weights, known)

    def estimators(self, name, weighting, given=(), masses=None):
        key = name, *given
        if key not in self.within:
            conditions = [
                CodeCondition(self.measures[other].variable, [code], "given") for other, code in given
            ]
            self.within[key] = self.population.measure(self.measures[name].variable, conditions)
        human = np.where(self.inside(name, given), self.truth[name], INELIGIBLE)
        human = np.where(weighting.weights > 0, human, NOT_CODED)
        measure = replace(self.within[key], human=human, weighting=weighting)
        return [QuantityEstimator(self.population, each, masses) for each in of_codes(measure)]

    def inside(self, name, given):
        return np.all([self.truth[name] >= 0, *(self.truth[other] == code for other, code in given)], axis=0)

    def figures(self, name, weighting, given=(), masses=None):
        """Give 3 x figures for the whole archive: each code's share, and then the mean of a scale."""
        whole = Partition(np.zeros(len(self.rows), dtype=int), 1)
        return np.hstack(
            [each.figures(whole).values[:, 0] for each in self.estimators(name, weighting, given, masses)]
        )

    def judge(self, name, samples, figures, given=(), masses=None):
        """Give the truth, coverage, mean width and bias of each figure."""
        true = self.figures(name, weighted(np.ones(len(self.rows)), known=True), given, masses)[0]
        found = np.array([self.figures(name, weighting, given, masses) for weighting in samples])
        estimate, low, high = found[~np.isnan(found).any(axis=(1, 2))].transpose(1, 2, 0)
        for at in figures:
            covered = np.mean((low[at] - 1e-9 <= true[at]) & (true[at] <= high[at] + 1e-9))
            yield true[at], covered, np.mean(high[at] - low[at]), estimate[at].mean() - true[at]

    def shown(self, name):
        variable = self.measures[name].variable
        return [variable.positive_index] if variable.positive else range(len(variable.codes))


def report(results, *headers, width="width"):
    """Print a row for each key, from the coverage, width and bias of each of its figures."""
    rows = [
        (*key, len(cells), coverage.mean(), coverage.min(), widths.mean(), bias[np.abs(bias).argmax()])
        for key, cells in sorted(results.items())
        for coverage, widths, bias in [np.transpose(cells)]
    ]
    print_table((*headers, "checked", "figures", "coverage", "lowest", width, "largest bias"), rows)


@cache
def wilson_width(share, size):
    counts = np.random.default_rng(0).binomial(size, share, 20_000)
    return np.diff(proportion_confint(counts, size, method="wilson"), axis=0).mean()


def shares():
    """Every variable as it is, and the first of each folder thinned out to 3%."""
    results = defaultdict(list)
    for folder in FOLDERS:
        whole, random = World(resampled(folder)), np.random.default_rng(0)
        first, test = whole.names[0], coded(folder, arguments.system)
        rare = test[f"{first}_true"].value_counts().idxmin()
        pools = zip((True, False), (0.03, 0.97), strict=True)
        rows = [
            random.choice(np.flatnonzero((test[f"{first}_true"] == rare) == has), round(part * ARCHIVE))
            for has, part in pools
        ]
        thinned = resampled(folder, np.concatenate(rows))
        cases = [
            ("", whole),
            *((f"3%, {model} model", World(frame)) for model, frame in both_models(thinned)),
        ]
        for (case, world), size in product(cases, SIZES):
            samples = list(world.samples(size))
            for name in [first] if case else world.names:
                measure = world.measures[name]
                figures = [measure.variable.codes.index(rare)] if case else world.shown(name)
                kind = case or str(score(measure.variable, world.truth[name], measure.machine.codes).verdict)
                for share, coverage, width, bias in world.judge(name, samples, figures):
                    results[kind, size].append((coverage, width / wilson_width(share, size), bias))
    report(results, "variables", width="width / Wilson")


def eligible():
    """What the police did, among the articles in which they did anything."""
    results = defaultdict(list)
    archives = {"resampled": resampled("police-events"), "as it is": coded("police-events", arguments.system)}
    for (archive, frame), size in product(archives.items(), SIZES):
        for model, rows in both_models(frame):
            world = World(rows, ONLY_IF)
            samples = list(world.samples(size))
            for name in CHILDREN:
                results[archive, model, size] += [row[1:] for row in world.judge(name, samples, [1])]
    report(results, "archive", "model")


def crossed():
    """One coded variable within each code of another."""
    results = defaultdict(list)
    pairs = {
        "police-events": ("ARREST", "FORCE"),
        "climate-frames": ("conflict", "economic"),
        "gun-frames": ("frame2", "frame3"),
    }
    for (folder, (name, other)), size in product(pairs.items(), SIZES):
        for model, frame in both_models(resampled(folder)):
            world = World(frame)
            samples = list(world.samples(size))
            for code in (0, 1):
                results[model, size] += [row[1:] for row in world.judge(name, samples, [1], [(other, code)])]
    report(results, "model")


def means():
    results = defaultdict(list)
    for folder, size in product(("nl-tone", "ru-tone"), SIZES):
        for model, frame in both_models(coded(folder, arguments.system)):
            world = World(frame, SCALE)
            results[model, size] += [row[1:] for row in world.judge("tone", list(world.samples(size)), [-1])]
    report(results, "model")


def known():
    """Known items that are as far from random as can be."""
    results = defaultdict(list)
    for folder in ("police-events", "protest-documents", "climate-frames"):
        world, luck = World(resampled(folder)), np.random.default_rng(1).random(ARCHIVE)
        for name in world.names:
            chance = world.measures[name].machine.probabilities[:, 1]
            choices = {
                "half of the positives, 5% of the rest": luck < np.where(world.truth[name] == 1, 0.5, 0.05),
                "90% of the positives": luck < 0.9 * (world.truth[name] == 1),
                "the 20% likeliest to be positive": chance > np.quantile(chance, 0.8),
            }
            for (case, marked), size in product(choices.items(), SIZES):
                samples = list(world.samples(size, marked))
                results[case, size] += [row[1:] for row in world.judge(name, samples, [1])]
    report(results, "known items")


def trends():
    """Ten years are dealt out at random, or so that the positive items come later."""
    results, random = defaultdict(list), np.random.default_rng(0)
    for (model, frame), size in product(both_models(resampled("police-events")), SIZES):
        world = World(frame)
        samples = list(world.samples(size))
        for name, (case, pull) in product(world.names, {"none": 0, "rising": 0.25}.items()):
            has = world.truth[name] == 1
            years = pd.qcut(random.random(ARCHIVE) + pull * has, 10, labels=False)
            true = np.polyfit(years, has, 1)[0]
            found = [
                world.estimators(name, weighting)[0].trends(world.rows, years)[1] for weighting in samples
            ]
            slope, low, high = np.transpose([(each.estimate, each.low, each.high) for each in found])
            figures = np.mean((low <= true) & (true <= high)), np.mean(high - low), slope.mean() - true
            results[case, model, size].append(figures)
    report(results, "trend", "model")


def units():
    """Sentences, drawn one by one or as 30 whole articles."""
    results, random = defaultdict(list), np.random.default_rng(0)
    world = World(coded(SENTENCES, arguments.system))
    articles = world.population.articles
    masses = 1 / np.bincount(articles)[articles]
    drawn = (
        np.isin(articles, random.choice(articles.max() + 1, 30, replace=False))
        for _ in range(arguments.draws)
    )
    whole = [weighted(marked / marked.mean(), known=False) for marked in drawn]
    cases = {
        ("share of sentences, as if drawn singly", "30 articles"): (whole, None, None),
        ("share of sentences", "30 articles"): (whole, articles, None),
        ("mean share of an article", "30 articles"): (whole, articles, masses),
        ("mean share of an article", "300 sentences"): (list(world.samples(300)), None, masses),
    }
    for key, (samples, clusters, counted) in cases.items():
        world.population.clusters = clusters
        for name in world.names:
            results[key] += [row[1:] for row in world.judge(name, samples, [1], masses=counted)]
    report(results, "figure")


def dated_police():
    """The articles that begin with their day and their city, with those as columns."""
    frame = coded("police-events", arguments.system)
    texts = table("police-events", "test").set_index("id")["text"][frame["id"]].reset_index(drop=True)
    day, city = texts.str.extract(r"from March (\d+)")[0], texts.str.extract(r"(?m)^([a-z ]+):")[0]
    city = city.where(city.isin(city.value_counts().index[:5]), "other")
    frame = frame.assign(date="2002-03-" + day.str.zfill(2), city=city)
    return frame[day.notna()].reset_index(drop=True)


def cells():
    """Counts by day and by city and week. Ten copies of each article make small groups very unlike."""
    results, dated = defaultdict(list), dated_police()
    weeks = pd.to_datetime(dated["date"]).dt.strftime("%V")
    for copies, (name, levels) in product(
        (1, 10), {"day": dated["date"], "city, week": dated["city"] + weeks}.items()
    ):
        rows = dated.index.repeat(copies)
        groups, labels = pd.factorize(levels[rows])
        partition = Partition(groups, len(labels))
        for model, frame in both_models(dated.loc[rows].reset_index(drop=True).assign(id=range(len(rows)))):
            world = World(frame)
            for variable in world.names:
                true, scores = partition.totals(world.truth[variable] == 1), defaultdict(list)
                for weighting in islice(world.samples(200), arguments.draws // 10):
                    found = world.estimators(variable, weighting)[0].figures(partition, pool=True)
                    estimate, low, high = found.counts[..., 1]
                    covered = (low - 1e-6 <= true) & (true <= high + 1e-6)
                    each = np.array([covered, (high - low) / found.items, (estimate - true) / found.items]).T
                    for kind, wanted in {"all": slice(None), "pooled": found.pooled}.items():
                        scores[kind] += each[wanted].tolist()
                for kind, rows_of_kind in scores.items():
                    results[name, copies, model, kind, 200].append(np.mean(rows_of_kind, axis=0))
    report(results, "by", "copies", "model", "groups")


def weights():
    """Forty outlets whose circulations are log-normal, the largest some hundred times the median."""
    results, random = defaultdict(list), np.random.default_rng(0)
    for (model, frame), spread in product(both_models(resampled("police-events")), (1, 2)):
        world = World(frame)
        masses = random.lognormal(0, spread, 40)[random.integers(40, size=ARCHIVE)]
        samples = list(world.samples(300))
        for name in world.names:
            results[model, spread, 300] += [row[1:] for row in world.judge(name, samples, [1], masses=masses)]
    report(results, "model", "log spread")


def factors():
    """How often groups that were dealt out at random are said to differ. Coverage is 1 minus that."""
    results, random = defaultdict(list), np.random.default_rng(0)
    for (model, frame), size in product(both_models(resampled("police-events")), (3, 12)):
        world = World(frame)
        for name in world.names:
            kept = []
            for weighting in islice(world.samples(300), arguments.draws // 2):
                estimator = world.estimators(name, weighting)[0]
                found = estimator.figures(Partition(random.integers(size, size=ARCHIVE), size))
                values = found.values[..., 1]
                p = homogeneity(values, found.items, estimator.spread(values[0].mean()))[1]
                first, second = np.triu_indices(size, 1)
                variance = estimator.spread(values[0].mean()) * (
                    1 / found.items[first] + 1 / found.items[second]
                )
                kept.append(
                    (
                        p >= 0.05,
                        adjusted_differences(values[:, first], values[:, second], variance)[3].min() >= 0.05,
                    )
                )
            for kind, share in zip(("test", "all pairs"), np.mean(kept, axis=0), strict=True):
                results[kind, size, model, 300].append((share, 0.0, 0.0))
    report(results, "of", "groups", "model")


def growth():
    """The public functions on an archive that gains a tenth or a half, with more positive items in it."""
    results, frame = (
        defaultdict(list),
        resampled("police-events", np.random.default_rng(0).integers(500, size=2000)),
    )
    lateness = np.random.default_rng(1).random(len(frame)) + 0.3 * (frame["ANY_ACTION_true"] == "1")
    frame = frame.assign(text=frame["id"]).iloc[np.argsort(lateness)]
    truth = frame.set_index("id").filter(like="_true").rename(columns=lambda name: name.removesuffix("_true"))
    archive, moves = frame.drop(columns=frame.filter(like="_true").columns), []

    def filled(source, size, **options):
        sheet = newscoder.sample(source, size, **options)
        return sheet.assign(**truth.loc[sheet["id"].astype(int)].reset_index(drop=True))

    for new in (200, 1000):
        whole, found = archive.assign(part=np.repeat(["old", "new"], [2000 - new, new])), defaultdict(list)
        for seed in range(arguments.draws // 10):
            first = filled(whole[:-new], 200, seed=seed)
            sheets = [first, filled(whole, None, codes=first, seed=seed)]
            before = newscoder.estimate(whole[:-new], first).to_frame().set_index(["variable", "code"])
            after = newscoder.estimate(whole, sheets, by="part").to_frame().query("code == '1'")
            for row in after.fillna({"group": "all"}).itertuples():
                part = {"all": slice(None), "old": slice(-new), "new": slice(-new, None)}[row.group]
                true = (truth[row.variable].to_numpy()[part] == "1").mean()
                covered = row.ci_low - 1e-9 <= true <= row.ci_high + 1e-9
                found[row.group, row.variable].append(
                    (covered, row.ci_high - row.ci_low, row.estimate - true)
                )
                if row.group == "old":
                    moves.append(abs(row.estimate - before.loc[(row.variable, "1"), "estimate"]))
            for name in ("ANY_ACTION", "ARREST"):
                slope = newscoder.regress(whole, sheets, f"{name} ~ part").to_frame().iloc[-1]
                has = truth[name].to_numpy() == "1"
                true = has[:-new].mean() - has[-new:].mean()
                covered = slope["ci_low"] <= true <= slope["ci_high"]
                found["regress", name].append(
                    (covered, slope["ci_high"] - slope["ci_low"], slope["estimate"] - true)
                )
        for (part, _), rows in found.items():
            results[new, part, 200].append(np.mean(rows, axis=0))
    report(results, "new items", "figure")
    print(f"The earlier part's estimates moved by at most {100 * max(moves):.4f} points.\n")


def speed():
    """100 variables by 36 months, on 10,000 items of which 300 are checked."""
    random, size = np.random.default_rng(0), 10_000
    days = (np.datetime64("2020-01-01") + random.integers(1095, size=size)).astype(str)
    archive, sheet = {"id": range(size), "date": days}, {"id": range(size), "sample_weight": size / 300}
    for name in (f"v{number}" for number in range(100)):
        sheet[name] = (random.random(size) < random.uniform(0.05, 0.4)).astype(int)
        chance = expit(4 * sheet[name] - 2 + 1.5 * random.normal(size=size)).round(4)
        archive |= {name: (chance > 0.5).astype(int), f"{name}_confidence": np.maximum(chance, 1 - chance)}
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(archive).to_csv(f"{folder}/coded.csv", index=False)
        pd.DataFrame(sheet).sample(300, random_state=0).to_csv(f"{folder}/check.csv", index=False)
        command = (
            *NEWSCODER,
            "estimate",
            f"{folder}/coded.csv",
            "--codes",
            f"{folder}/check.csv",
            "--by",
            "month",
        )
        costs = {"figures": run_cold(*command), "with --out": run_cold(*command, "--out", f"{folder}/out")}
    print_table(
        ("estimate", "CPU seconds", "MB"), [(k, c.cpu_seconds, round(c.megabytes)) for k, c in costs.items()]
    )


def road():
    """The public functions on police-events as it is, from the draw to the estimate."""
    frame = coded("police-events", arguments.system)
    frame = frame.assign(text=frame["id"])
    archive = frame.drop(columns=frame.filter(like="_true").columns)
    truth = frame.set_index("id").filter(like="_true").rename(columns=lambda name: name.removesuffix("_true"))
    truth.loc[truth["ANY_ACTION"] != "1", CHILDREN] = ""
    # Articles with an arrest were printed in threes.
    arrests = (truth["ARREST"] == "1").to_numpy()
    texts = archive[["id"]].assign(
        text=np.where(arrests, "copy " + (arrests.cumsum() // 3).astype(str), frame["id"])
    )
    book = Codebook.of([Variable("ANY_ACTION", ()), *ONLY_IF.variables])

    def filled(source, size, **options):
        sheet = newscoder.sample(source, size, codebook=book, **options)
        return sheet.assign(**truth.loc[sheet["id"]].reset_index(drop=True))

    def known_by_code(seed):
        known = truth[
            np.random.default_rng(seed).random(len(truth)) < np.where(arrests, 0.6, 0.1)
        ].reset_index()
        return archive, filled(archive, 100, known=known, seed=seed), known

    def review_after_the_sample(seed):
        sheet = filled(archive, 100, seed=seed)
        return archive, sheet, filled(archive, 100, purpose="review", codes=sheet)

    def pilot_with_copies(seed):
        return texts, filled(texts, 100, purpose="pilot", seed=seed), None

    results = defaultdict(list)
    for way in (known_by_code, review_after_the_sample, pilot_with_copies):
        found = defaultdict(list)
        for source, sheet, known in map(way, range(arguments.draws)):
            for entry in newscoder.estimate(source, sheet, known=known, codebook=book).variables:
                row, cells = entry.shown(groups=False)[0], truth[entry.variable.name]
                true, (low, high) = (cells[cells != ""] == "1").mean(), row.ci
                found[entry.title].append(
                    (low - 1e-9 <= true <= high + 1e-9, high - low, row.estimate - true)
                )
        results[way.__name__.replace("_", " "), 100] = [np.mean(rows, axis=0) for rows in found.values()]
    report(results, "case")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (shares, eligible, crossed, means, known, trends, units)}
    parts |= {part.__name__: part for part in (cells, weights, factors, growth, road, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--system", default="auto")
    parser.add_argument("--draws", type=int, default=500)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", newscoder.NewscoderWarning)
    for name in arguments.parts:
        print(f"{name}\n")
        parts[name]()
