from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import FILLER, VARIABLES

from newscoder.core.coded import CodedMeta
from newscoder.core.scores import Verdict
from newscoder.core.settings import adapter
from newscoder.files.record import sidecar_path


@dataclass
class World:
    """A coded archive whose true codes are known. Protest rises by year, and the model overcounts it."""

    folder: Path
    coded: pd.DataFrame
    truth: pd.DataFrame

    @property
    def path(self):
        return self.save(self.coded, "coded.csv")

    def save(self, frame, name):
        frame.to_csv(self.folder / name, index=False)
        return self.folder / name

    def record(self, **facts):
        verdicts = {"protest": Verdict.RELIABLE, "topic": Verdict.NOT_VALIDATED}
        meta = CodedMeta(variables=tuple(VARIABLES), verdicts=verdicts, **facts)
        sidecar_path(self.path).write_bytes(adapter(CodedMeta).dump_json(meta))

    def filled(self, sheet):
        codes = self.truth.set_index("id").loc[sheet["id"]]
        return sheet.assign(**{name: codes[name].to_numpy() for name in codes if name in sheet})

    @staticmethod
    def share(findings, variable="protest", code="1", group=None):
        rows = findings.to_dict()["estimates"]
        return next(r for r in rows if (r["variable"], r["code"], r["group"]) == (variable, code, group))

    def covers(self, findings, true=None, **which):
        low, high = self.share(findings, **which)["ci"]
        return low < (self.truth["protest"].mean() if true is None else true) < high

    def random_sheet(self, size=200, seed=0):
        return self.truth.sample(size, random_state=seed).reset_index(drop=True).assign(sample_weight=1)


@pytest.fixture
def world(tmp_path):
    random, size = np.random.default_rng(0), 2000
    year = random.integers(2018, 2021, size)
    protest = random.random(size) < 0.05 + 0.15 * (year - 2018)
    chance = (1 / (1 + np.exp(1.5 - 5 * protest - 1.5 * random.normal(size=size)))).round(4)
    topic = random.choice(VARIABLES[1].codes, size, p=[0.6, 0.3, 0.1])
    ids = [f"A{row:04}" for row in range(size)]
    coded = {
        "id": ids,
        "date": [f"{y}-{month:02}-15" for y, month in zip(year, random.integers(1, 13, size), strict=True)],
        "state": random.choice(["Oregon", "Washington"], size, p=[0.9, 0.1]),
        "text": [" ".join(words) for words in random.choice(FILLER.split(), (size, 8))],
        "protest": (chance > 0.5).astype(int),
        "protest_confidence": np.maximum(chance, 1 - chance),
        "topic": np.where(random.random(size) < 0.25, "sport", topic),
        "topic_confidence": 0.8,
    }
    truth = pd.DataFrame({"id": ids, "protest": protest.astype(int), "topic": topic})
    return World(tmp_path, pd.DataFrame(coded), truth)
