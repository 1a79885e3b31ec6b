"""A saved model of format 3 marks as it did when it was saved. Never regenerate these fixtures."""

from pathlib import Path

import pandas as pd
import pytest

import newscoder

FIXTURES = Path(__file__).parents[1] / "release" / "fixtures"


@pytest.mark.parametrize("name", ["words", "encoder"])
def test_a_saved_model_still_gives_its_marks(name, monkeypatch):
    monkeypatch.chdir(FIXTURES)  # where its tiny encoder is found
    folder = FIXTURES / "marks-3" / name
    found = newscoder.load_model(folder).mark(pd.read_csv(FIXTURES / "marks-3" / "texts.csv", dtype=str))
    expected = pd.read_csv(folder / "expected.csv", dtype=str, keep_default_na=False)
    for column in ("id", "event", "variable", "text", "value"):
        assert found[column].tolist() == expected[column].tolist()
    assert found["confidence"].tolist() == pytest.approx(
        expected["confidence"].astype(float).tolist(), abs=0.03
    )
