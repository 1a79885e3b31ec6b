"""What is lost by learning policy topics in one language and coding them in another.

python benchmarks/transfer.py [SYSTEM]
"""

import sys

import pandas as pd
from accuracy import code_test, macro_f1, read
from common import print_table

import newscoder

FOLDERS = ("fr-topics", "es-topics")

if __name__ == "__main__":
    system = sys.argv[1] if sys.argv[1:] else "auto"
    shared = set.intersection(*(set(read(folder, "train")["topic"]) for folder in FOLDERS))
    train, test = (
        {folder: read(folder, part).loc[lambda rows: rows["topic"].isin(shared)] for folder in FOLDERS}
        for part in ("train", "test")
    )
    train["both"] = pd.concat(train.values(), ignore_index=True).drop(columns="id")
    archive = pd.concat([rows.assign(id=folder) for folder, rows in test.items()], ignore_index=True)
    table = []
    for name, study in train.items():
        coded = code_test(system, newscoder.load_study(study), archive, one_fit=True)
        table.append([name, *(macro_f1(coded[coded["id"] == folder]) for folder in FOLDERS)])
    print(f"{system}, on the {len(shared)} topics that both have\n")
    print_table(["learned from", *FOLDERS], table)
