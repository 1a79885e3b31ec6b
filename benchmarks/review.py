"""Review, recall and merge, with the test sets' human codes playing the reviewer.

python benchmarks/review.py margin            try margins, on the folds of train.csv alone
python benchmarks/review.py target            what `--target 0.8` reaches on test.csv
python benchmarks/review.py coverage          how often the merged alpha's interval and the recall bound hold
python benchmarks/review.py merge             time and memory of `merge`, against copying the table
"""

import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, FOLDERS, NEWSCODER, print_table, run_cold
from held_out import coded

import newscoder
from newscoder.core.prediction import Prediction
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.stats import sampling
from newscoder.stats.merged import MergedCounts, merged_alpha_interval, recall_bound
from newscoder.stats.metrics import confusion, score, table_alpha
from newscoder.stats.review import alpha_by_step, steps_needed, tables_by_step
from newscoder.stats.review_plan import MARGIN, ReviewForecast, fewest_items

TARGET, NEAR, RECALL, DRAWS = 0.8, 0.78, 0.95, 100
COPIES = {
    "newscoder's reader and writer": "from pathlib import Path; from newscoder.files.tables import *; "
    "from newscoder.core.options import ReadOptions; "
    "write_table(Path(sys.argv[2]), read_table(Path(sys.argv[1]), ReadOptions()))",
    "pandas, in chunks": "import pandas as pd; out = open(sys.argv[2], 'w', newline=''); "
    "chunks = enumerate(pd.read_csv(sys.argv[1], chunksize=50000)); "
    "[chunk.to_csv(out, index=False, header=not n) for n, chunk in chunks]",
}


@dataclass(frozen=True)
class Items:
    """One variable's human codes beside the model's, with only the confidence, as `code` writes it."""

    variable: Variable
    human: np.ndarray
    given: np.ndarray
    confidence: np.ndarray

    @classmethod
    def of(cls, variable: Variable, frame: pd.DataFrame) -> "Items":
        name, codes = variable.name, pd.Index(variable.codes)
        human, given = (codes.get_indexer(frame[column]) for column in (f"{name}_true", name))
        chances = frame[[f"{name}_p_{code}" for code in codes]].to_numpy()
        return cls(variable, human, given, chances[np.arange(len(given)), given].round(4))

    @property
    def prediction(self) -> Prediction:
        size, sure = len(self.variable.codes), self.confidence[:, None]
        return Prediction(np.where(np.eye(size)[self.given], sure, (1 - sure) / (size - 1)), self.given)

    def take(self, rows: np.ndarray) -> "Items":
        return Items(self.variable, self.human[rows], self.given[rows], self.confidence[rows])

    def merged(self, reviewed: np.ndarray) -> "Items":
        given = self.given.copy()
        given[reviewed] = self.human[reviewed]
        return replace(self, given=given)

    @property
    def alpha(self) -> float:
        return float(table_alpha(confusion(self.human, self.given, len(self.variable.codes)), self.variable))

    def forecast(self, training: "Items", checked: int = 0, seed: int = 0) -> ReviewForecast:
        nothing, weights = np.full(len(self.human), NOT_CODED), np.zeros(len(self.human))
        if checked:
            rows, own = self.drawn(np.arange(len(self.human)), checked, seed)
            weights[rows] = own
        scores = score(self.variable, training.human, training.given)
        sampled = np.where(weights > 0, self.human, NOT_CODED)
        return ReviewForecast.of(self.variable, self.prediction, nothing, sampled, weights, scores)

    def drawn(self, rest: np.ndarray, size: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw as `sample --for validation` does."""
        strata = np.zeros(len(rest), dtype=int)
        chances = sampling.inclusion_chances(
            sampling.interest([self.take(rest).prediction.probabilities]), strata, size
        )
        rows = sampling.draw(chances, strata, seed)
        return rest[rows], sampling.sampling_weights(chances, rows)


def variables() -> Iterator[tuple[str, Items, np.ndarray, Items]]:
    """Give each variable's folder, its training items with their folds, and its test items."""
    for folder in FOLDERS:
        train, test = (coded(folder, "auto", part) for part in ("train", "test"))
        for variable in newscoder.load_study(DATA / folder / "train.csv").variables:
            yield folder, Items.of(variable, train), train["fold"].to_numpy(), Items.of(variable, test)


def margin() -> None:
    """Each pair of folds is an archive in turn, and the other three give the model's scores."""
    cases = [
        (train.take(held), train.take(held).forecast(train.take(~held)))
        for _, train, fold_of, _ in variables()
        for held in (np.isin(fold_of, pair) for pair in combinations(range(5), 2))
    ]
    rows = []
    for errors in (0, 0.5, 0.75, 1, 1.25, 1.5):
        picks = [fewest_items([forecast.need_for_alpha(TARGET, errors)]) for _, forecast in cases]
        alphas = np.array([items.merged(own).alpha for (items, _), own in zip(cases, picks, strict=True)])
        shares = [len(own) / len(items.human) for (items, _), own in zip(cases, picks, strict=True)]
        binary = [case for case in cases if case[0].variable.positive is not None]
        recalls = [_found(items, fewest_items([f.need_for_recall(RECALL, errors)])) for items, f in binary]
        found, read = np.transpose(recalls)
        rows.append(
            [
                str(errors),
                np.mean(alphas >= NEAR),
                alphas.mean(),
                np.mean(shares),
                np.mean(found >= RECALL),
                read.mean(),
            ]
        )
    print_table(["margin", "at .78 or more", "mean alpha", "reviewed", "at a recall of .95", "read"], rows)


def target() -> None:
    figures = []
    for folder, train, _, test in variables():
        forecast, size = test.forecast(train), len(test.human)
        picks, plain = (fewest_items([forecast.need_for_alpha(TARGET, errors)]) for errors in (MARGIN, 0))
        order = np.argsort(-forecast.useful(), kind="stable")
        truth = np.eye(len(test.variable.codes))[test.human[order]]
        curve = alpha_by_step(test.variable, tables_by_step(test.given[order], truth, np.arange(size), size))
        informed = [fewest_items([test.forecast(train, 100, s).need_for_alpha(TARGET)]) for s in range(10)]
        found, read = (np.nan, np.nan)
        if test.variable.positive is not None:
            found, read = _found(test, fewest_items([forecast.need_for_recall(RECALL)]))
        figures.append(
            {
                "folder": folder,
                "variables": 1,
                "alpha before": test.alpha,
                "after": (after := test.merged(picks).alpha),
                "at .78 or more": after >= NEAR,
                "reviewed": len(picks) / size,
                "an oracle's share": steps_needed(curve, TARGET) / size,
                "at .78 without the margin": test.merged(plain).alpha >= NEAR,
                "at .78 with 100 checked": np.mean([test.merged(own).alpha >= NEAR for own in informed]),
                "reviewed then": np.mean(list(map(len, informed))) / size,
                "recall": found,
                "read": read,
            }
        )
    frame = pd.DataFrame(figures)
    how = {name: "sum" if name == "variables" else "mean" for name in frame.columns[1:]}
    table = (
        pd.concat([frame, frame.assign(folder="all")]).groupby("folder", sort=False).agg(how).reset_index()
    )
    print_table(list(table), table.astype(object).to_numpy().tolist())


def coverage() -> None:
    """A test set repeated 50 times stands for an archive of which the sample is a small part."""
    rows = []
    for name, times, size in (("test.csv", 1, 50), ("test.csv", 1, 200), ("50 times test.csv", 50, 300)):
        covered, widths, held, bounds = [], [], [], []
        for _, train, _, test in variables():
            items = test.take(np.tile(np.arange(len(test.human)), times))
            forecast, positive = items.forecast(train), items.variable.positive_index
            reviewed = fewest_items([forecast.need_for_alpha(TARGET)])
            truth = items.merged(reviewed).alpha
            found = np.array(
                [merged_alpha_interval(items.variable, c)[1] for c in _samples(items, reviewed, size)]
            )
            covered.append(np.mean((found[:, 0] - 1e-9 <= truth) & (truth <= found[:, 1] + 1e-9)))
            widths.append(np.diff(found).mean())
            if positive is not None:
                read = fewest_items([forecast.need_for_recall(RECALL)])
                reached = np.mean(items.merged(read).given[items.human == positive] == positive)
                lows = np.array([recall_bound(positive, counts)[1] for counts in _samples(items, read, size)])
                held.append(np.mean(lows <= reached + 1e-9))
                bounds.append(lows.mean())
        rows.append([name, size, *map(np.mean, (covered, min(covered), widths, held, min(held), bounds))])
    headers = [
        "archive",
        "sample",
        "alpha covered",
        "worst variable",
        "width",
        "bound held",
        "worst",
        "mean bound",
    ]
    print_table(headers, rows)


def merge() -> None:
    rows, random = [], np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        archive, sheet, out = (Path(scratch, name) for name in ("coded.csv", "review.csv", "out.csv"))
        for size in (100_000, 1_000_000):
            frame = pd.DataFrame(
                {"id": [f"a{n}" for n in range(size)], "date": "2020-01-15", "source": "Post"}
            )
            for name in "abcde":
                frame[name], frame[f"{name}_confidence"] = (
                    random.integers(2, size=size),
                    random.random(size).round(4),
                )
            frame.to_csv(archive, index=False)
            frame.sample(5000, random_state=0)[["id", *"abcde"]].to_csv(sheet, index=False)
            cost = run_cold(*NEWSCODER, "merge", archive, "--codes", sheet, "--out", out, "--force")
            copies = [
                run_cold(sys.executable, "-c", f"import sys; {code}", archive, f"{out}.csv")
                for code in COPIES.values()
            ]
            rows.append(
                [
                    f"{size:,}",
                    cost.cpu_seconds,
                    round(cost.megabytes),
                    *(cost.cpu_seconds / c.cpu_seconds for c in copies),
                ]
            )
    print_table(["rows", "CPU seconds", "MB", *(f"times a copy by {name}" for name in COPIES)], rows)


def _found(items: Items, read: np.ndarray) -> tuple[float, float]:
    """Give the share of the positive items that are among those read, and the share of all that is read."""
    positive = items.human == items.variable.positive_index
    return positive[read].sum() / positive.sum(), len(read) / len(positive)


def _samples(items: Items, reviewed: np.ndarray, size: int) -> Iterator[MergedCounts]:
    """A sample takes at most half of the rest, which leaves something to estimate."""
    rest, codes = np.setdiff1d(np.arange(len(items.human)), reviewed), len(items.variable.codes)
    for seed in range(DRAWS):
        rows, weights = (
            items.drawn(rest, min(size, (len(rest) + 1) // 2), seed) if len(rest) else (rest, rest)
        )
        yield MergedCounts(
            np.bincount(items.human[reviewed], minlength=codes),
            confusion(items.human[rows], items.given[rows], codes),
            np.bincount(items.given[np.setdiff1d(rest, rows)], minlength=codes),
            items.human[rows],
            items.given[rows],
            weights,
        )


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (margin, target, coverage, merge)}
    for name in sys.argv[1:] or jobs:
        jobs[name]()
