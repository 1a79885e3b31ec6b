"""CPU time of whole commands with a cold cache, against another checkout in the same run.

python benchmarks/speedup.py OTHER_CHECKOUT SYSTEM FOLDER [--train ROWS] [--code ROWS | --archive ROWS]
"""

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import pandas as pd
from common import DATA, FOLDERS, NEWSCODER, print_table, run_cold
from scaling import Bench


def seconds(checkout: Path, system: str, train: Path, test: Path) -> list[float]:
    compileall.compile_dir(checkout / "src", quiet=1)  # as an install does
    os.environ["PYTHONPATH"] = str(checkout.resolve() / "src")
    with tempfile.TemporaryDirectory() as scratch:
        model, coded = Path(scratch, "model"), Path(scratch, "coded.csv")
        evidence = ["--evidence"] if system == "auto" else []
        commands = [
            ["train", train, "--system", system, "--out", model],
            ["code", model, test, *evidence, "--out", coded],
        ]
        return [run_cold(*NEWSCODER, *command).cpu_seconds for command in commands]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path)
    parser.add_argument("system")
    parser.add_argument("folder", choices=FOLDERS)
    parser.add_argument("--train", type=int, help="learn from only so many rows")
    parser.add_argument("--code", type=int, help="code only so many rows")
    parser.add_argument("--archive", type=int, help="code so many generated articles, and not test.csv")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "train.csv"), Path(folder, "test.csv")]
        for file, rows in zip(files, (given.train, given.code), strict=True):
            pd.read_csv(DATA / given.folder / file.name, dtype=str, nrows=rows).to_csv(file, index=False)
        if given.archive:
            files[1] = Bench(Path(folder), 1).archive(given.archive)
        theirs, ours = (
            seconds(root, given.system, *files) for root in (given.other, Path(__file__).parents[1])
        )
    rows = zip(["train", "code"], theirs, ours, strict=True)
    print_table(
        [f"{given.system}, {given.folder}", "the other, CPU s", "this one, CPU s", "times as fast"],
        [[name, f"{other:.1f}", f"{own:.1f}", other / own] for name, other, own in rows],
    )
