"""Passages, values and events: accuracy on the test parts, the reported scores beside it, and the cost.

python benchmarks/marks.py [FOLDER ...] [--system best] [--keep DIR]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from common import DATA, NEWSCODER, print_table, run

import newscoder
from newscoder.core.context import Context, default_cache
from newscoder.features.encoder import reload_encoder
from newscoder.model.folder import predictor_of
from newscoder.text.text import Text

MARKS = DATA.parent / "marks"
SCORER = DATA.parents[1] / "score_marks.py"
FOLDERS = ("sources", "places", "days", "shootings", "attacks")
MEASURES = ("f1", "exact_f1", "characters_f1", "wordings_f1", "events_f1")


def measure(name: str, system: str, work: Path) -> None:
    folder, out = MARKS / name, work / f"{name}-{system}"
    learned = "--marks", folder / "train-marks.csv", "--codebook", folder / "codebook.toml"
    command = "train", folder / "train.csv", *learned, "--system", system, "--out", out, "--force"
    cost = run(*NEWSCODER, *command, cache=default_cache())
    print(f"## {name}\n\nTraining: {cost.cpu_seconds:.0f} CPU seconds, {cost.megabytes:.0f} MB.", flush=True)
    model, texts = newscoder.load_model(out), pd.read_csv(folder / "test.csv", dtype=str, na_filter=False)
    model.mark(texts.head(2))
    start = time.process_time()
    model.mark(texts).to_csv(found := work / f"{name}-{system}-marks.csv", index=False)
    marking = time.process_time() - start
    if encoder := predictor_of(model).marker.encoder:
        print(f"Marking: {marking / encoding(encoder, texts):.2f} times the cost of encoding.")
    scored = subprocess.check_output([sys.executable, SCORER, folder / "test-marks.csv", found])
    print(json.dumps(json.loads(scored)), "\n")
    tested = newscoder.evaluate(model, folder / "test.csv", marks=folder / "test-marks.csv")
    rows = [
        (
            variable.name,
            *(both(each, key) for key in MEASURES),
            f"{each[0].alpha or 0:.3f} / {each[1].alpha or 0:.3f}",
        )
        for variable in model.marked_variables
        for each in [[report.variables[variable.name].scores for report in (model.report, tested)]]
    ]
    print_table(["reported / test", *MEASURES, "alpha"], rows)


def both(scores, key: str) -> str:
    return " / ".join(f"{value:.3f}" for each in scores if (value := getattr(each.marks, key)) is not None)


def encoding(identity, texts: pd.DataFrame) -> float:
    """The CPU seconds for the same encoder to embed every sentence once."""
    encoder, start = reload_encoder(identity, Context(device="cpu", threads=1)), time.process_time()
    encoder.encode([sentence for text in texts["text"] for sentence in Text(text).sentences])
    return time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=FOLDERS)
    parser.add_argument("--system", default="auto")
    parser.add_argument("--keep", type=Path, help="A folder for the models and their marks.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for each in arguments.folders:
            measure(each, arguments.system, arguments.keep or Path(scratch))
