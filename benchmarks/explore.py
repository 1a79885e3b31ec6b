"""Themes against people's topics, beside BERTopic with the same encoder, and the cost for a large corpus.

python benchmarks/explore.py bertopic|newscoder|words [CORPUS...]
python benchmarks/explore.py scale N
    python benchmarks/explore.py rare
"""

import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from common import DATA, NEWSCODER, print_table, run_cold
from sklearn.metrics import adjusted_mutual_info_score

from newscoder import explore
from newscoder.exploration.likeness import Index
from newscoder.systems.ensemble.encoders import SMALL_ENGLISH, SMALL_MULTILINGUAL

ENCODERS = {"fr-topics": SMALL_MULTILINGUAL, "es-topics": SMALL_MULTILINGUAL, "reuters": SMALL_ENGLISH}


def corpus(name: str) -> pd.DataFrame:
    """Give the test texts with their `topic`. Of Reuters, 1,500 of those that have just one."""
    if name != "reuters":
        return pd.read_csv(DATA.parent / "languages" / name / "test.csv")
    table = pd.read_csv(DATA / name / "test.csv.gz", keep_default_na=False)
    topics = table.drop(columns=["id", "text"])
    single = table[["id", "text"]].assign(topic=topics.idxmax(axis=1))[topics.sum(axis=1) == 1]
    return single.sample(1500, random_state=0)


def bertopic(names: Sequence[str]) -> None:
    """Its defaults, and then with its outliers given to the nearest topic. Numba compiles beforehand."""
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer

    rows, random = [], np.random.default_rng(0)
    warm_up = random.normal(size=(200, 8)) + np.repeat(5 * np.eye(8)[:4], 50, axis=0)
    BERTopic().fit([f"word{row // 50} text" for row in range(200)], warm_up)
    for name in names:
        table, start = corpus(name), time.process_time()
        texts = table["text"].tolist()
        vectors = SentenceTransformer(ENCODERS[name], device="cpu").encode(texts)
        encoding, scores, seconds = time.process_time() - start, [], []
        for seed in range(3):
            model, start = BERTopic(language="multilingual"), time.process_time()
            model.umap_model.random_state = seed
            found, _ = model.fit_transform(texts, vectors)
            seconds.append(encoding + time.process_time() - start)
            whole = found
            if -1 in found:
                whole = model.reduce_outliers(texts, found, strategy="embeddings", embeddings=vectors)
            scores.append([adjusted_mutual_info_score(table["topic"], each) for each in (found, whole)])
        rows.append((name, *map(float, np.mean(scores, axis=0)), float(np.median(seconds)), encoding))
    print_table(("corpus", "AMI", "without outliers", "CPU seconds", "of those, encoding"), rows)


def ours(names: Sequence[str], words_only: bool) -> None:
    """The default level and the others, over three seeds. The first run, on an empty cache, is timed."""
    rows = []
    for name in names:
        table, scores, seconds = corpus(name), [], []
        with tempfile.TemporaryDirectory() as cache:
            os.environ["NEWSCODER_CACHE"] = cache
            for seed in range(3):
                start = time.process_time()
                items = explore(table[["id", "text"]], seed=seed, words_only=words_only).items
                seconds.append(time.process_time() - start)
                levels = (items[level] for level in ("theme", "broad_theme", "fine_theme"))
                scores.append([adjusted_mutual_info_score(table["topic"], each) for each in levels])
        rows.append((name, *map(float, np.mean(scores, axis=0)), seconds[0]))
    print_table(("corpus", "AMI", "broad", "fine", "CPU seconds"), rows)


def rare() -> None:
    """From five examples of each rare Reuters topic, and 40 other texts: how many of the first 20 have it?"""
    table = pd.read_csv(DATA / "reuters" / "test.csv.gz", keep_default_na=False, dtype={"id": str})
    with tempfile.TemporaryDirectory() as folder:
        explore(table[["id", "text"]], out=folder, words_only=True)
        index, table, rows = Index.load(Path(folder)), table.set_index("id"), []
    for _, codes in table.drop(columns="text").items():
        if 25 <= codes.sum() <= 60:
            like, unlike = (table["text"][codes == c].sample(n, random_state=0) for c, n in ((1, 5), (0, 40)))
            found = [name for name in index.closest(list(like), list(unlike)) if name not in like.index]
            rows.append((codes.mean(), codes[found[:20]].mean()))
    print_table(("topics", "share", "among the first 20"), [(len(rows), *map(float, np.mean(rows, axis=0)))])


def scale(size: int) -> None:
    """Each article joins four random Reuters stories, which makes about 500 words and few copies."""
    stories = pd.read_csv(DATA / "reuters" / "train.csv.gz", keep_default_na=False)["text"].to_numpy(object)
    with tempfile.TemporaryDirectory() as folder:
        source, out, random = Path(folder, "texts.csv"), Path(folder, "themes"), np.random.default_rng(0)
        for first in range(0, size, 10_000):
            texts = [" ".join(four) for four in random.choice(stories, (min(10_000, size - first), 4))]
            part = pd.DataFrame({"id": range(first, first + len(texts)), "text": texts})
            part.to_csv(source, mode="a", header=not first, index=False)
        cost = run_cold(*NEWSCODER, "explore", source, "--out", out)
        index, start = Index.load(out), time.process_time()
        for story in stories[:20]:
            index.closest([story])
        row = (size, cost.seconds, cost.cpu_seconds, cost.megabytes, (time.process_time() - start) * 50)
    print_table(("articles", "seconds", "CPU seconds", "peak MB", "more like this, CPU ms"), [row])


if __name__ == "__main__":
    what, *rest = sys.argv[1:]
    if what == "scale":
        scale(int(rest[0]))
    elif what == "rare":
        rare()
    elif what == "bertopic":
        bertopic(rest or list(ENCODERS))
    else:
        ours(rest or list(ENCODERS), words_only=what == "words")
