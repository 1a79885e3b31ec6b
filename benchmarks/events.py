"""Linking reports into events: its accuracy, the coverage of counts, and its cost.

python benchmarks/events.py [accuracy] [coverage] [scale] [--draws 1000]
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, NEWSCODER, print_table, run_cold

import newscoder
from newscoder.linking.people import b_cubed
from newscoder.stats.event_counts import corrected_count, draw_texts

STORIES = DATA.parent / "marks" / "stories" / "reports.csv"


def stories():
    table = pd.read_csv(STORIES, dtype=str)
    return table.assign(topic=table["story"].str.split("-").str[0].astype(int))


def linked(table, **options):
    found = newscoder.events(table[["id", "text"]], **options).reports.set_index("id")["event_id"]
    return found[table["id"]].to_numpy()


def f1(table, found):
    return b_cubed(pd.factorize(table["story"])[0], pd.factorize(found)[0])


def accuracy():
    """With links, each fifth of the topics is scored after people have sorted out the other four."""
    table, taught = stories(), np.empty(len(stories()), dtype=object)
    for fold in range(5):
        held = (table["topic"] % 5 == fold).to_numpy()
        links = table.loc[~held, ["id", "story"]].rename(columns={"story": "event_id"})
        taught[held] = [f"{fold} {name}" for name in linked(table, links=links)[held]]
    thin = table.sample(frac=0.2, random_state=0)
    rows = [("all", f1(table, linked(table))), ("a fifth of the reports", f1(thin, linked(thin)))]
    print_table(["reports", "B-cubed F1"], [*rows, ("all, with links on other stories", f1(table, taught))])


def coverage(draws):
    """The stories lie among other news. A classifier misses some reports, and takes other texts for some."""
    table, others = (
        stories(),
        pd.read_csv(DATA / "reuters" / "train.csv.gz", dtype=str)[["id", "text"]][:3000],
    )
    others = others.dropna().assign(id="r" + others["id"])

    def rows():
        for kept, (missed, false) in product((1, 0.25), ((0, 0), (0.1, 0.01), (0.4, 0.05))):
            random = np.random.default_rng(0)
            archive = pd.concat([table.sample(frac=kept, random_state=0), others]).sample(
                frac=1, random_state=0
            )
            is_story = archive["story"].notna().to_numpy()
            found = random.random(len(archive)) < np.where(is_story, 1 - missed, false)
            truth, machine = is_story & ~archive["story"].duplicated().to_numpy(), np.zeros(len(archive), int)
            machine[found] = ~pd.Series(linked(archive[found])).duplicated()
            quarter, held, widths = np.arange(len(archive)) * 4 // len(archive), [], []
            for seed in range(draws):
                drawn, weights = draw_texts(found + machine, 300, seed)
                errors, limits = truth[drawn] - machine[drawn], []
                for texts in (quarter >= 0, *(quarter == each for each in range(4))):
                    at = texts[drawn]
                    _, *ci = corrected_count(
                        machine[texts].sum(), errors[at], weights[at], truth[drawn][at].sum()
                    )
                    limits.append((ci[0] <= truth[texts].sum() <= ci[1], ci[1] - ci[0]))
                held.append([each for each, _ in limits])
                widths.append(limits[0][1])
            shares = np.mean(held, axis=0)
            yield (
                is_story.sum(),
                missed,
                false,
                truth.sum(),
                machine.sum(),
                shares[0],
                shares[1:].min(),
                np.mean(widths),
            )

    headers = [
        "reports",
        "missed",
        "false",
        "true events",
        "listed",
        "coverage",
        "lowest of 4 periods",
        "width",
    ]
    print_table(headers, rows())


def scale(folder):
    """Each copy of the stories has other names and another week, and shares all its other words."""
    table, costs = stories(), {}
    for size in (10_000, 100_000):
        parts = []
        for copy in range(-(-size // len(table))):
            tag = f"{chr(65 + copy % 26)}{chr(97 + copy // 26)}"
            text = table["text"].str.replace(r"\b([A-Z]\w{3,})", rf"{tag}\1", regex=True)
            day = pd.Timestamp("2010-01-01") + pd.Timedelta(weeks=copy)
            parts.append(
                pd.DataFrame({"id": f"{copy}-" + table["id"], "date": f"{day:%Y-%m-%d}", "text": text})
            )
        pd.concat(parts)[:size].to_csv(folder / "reports.csv", index=False)
        costs[size] = run_cold(*NEWSCODER, "events", folder / "reports.csv", "--out", folder / str(size))
    print_table(["reports", "CPU seconds", "MB"], [(n, c.cpu_seconds, c.megabytes) for n, c in costs.items()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "coverage", "scale"])
    parser.add_argument("--draws", type=int, default=1000)
    given = parser.parse_args()
    if "accuracy" in given.parts:
        accuracy()
    if "coverage" in given.parts:
        coverage(given.draws)
    if "scale" in given.parts:
        with tempfile.TemporaryDirectory() as scratch:
            scale(Path(scratch))
