"""`read` as the way to doccano and to programs for qualitative analysis."""

import json

import pandas as pd
import pytest

import newscoder
from newscoder.files.codebook import read_codebook

TEXTS = pd.DataFrame(
    {
        "id": ["a", "b"],
        "title": ["Ferry 🚢", ""],
        "text": ["Fares rose.\r\nAnn Lee said so.", "Nobody spoke."],
    }
)
MARKS = pd.DataFrame(
    [["a", "speaker", 13, 20], ["b", "", None, None]], columns=["id", "variable", "start", "end"]
)


@pytest.mark.parametrize("name", ["out.qdpx", "out.jsonl"])
def test_marks_go_out_with_their_texts_and_come_back(tmp_path, cli, name):
    TEXTS.to_csv(tmp_path / "texts.csv", index=False, lineterminator="\r\n")
    MARKS.to_csv(tmp_path / "anna.csv", index=False)
    cli.json("read", tmp_path / "texts.csv", "--marks", tmp_path / "anna.csv", "--out", tmp_path / name)
    study = newscoder.load_study(TEXTS, marks=tmp_path / name)
    assert study.marks[["id", "variable", "start", "end", "text"]].to_numpy().tolist() == [
        ["a", "speaker", 13, 20, "Ann Lee"]
    ]
    if name == "out.jsonl":
        assert json.loads((tmp_path / name).read_bytes().splitlines()[0])["coder"] == "anna"


def test_marks_that_would_go_nowhere_are_refused(tmp_path):
    with pytest.raises(newscoder.NewscoderError, match=r"End --out with \.qdpx"):
        newscoder.read(TEXTS, marks=MARKS, out=tmp_path / "out.csv")


@pytest.mark.parametrize("shipped", ["protest", "suicide-reporting"])
def test_codebook_goes_to_refi_qda_and_back(tmp_path, cli, shipped):
    cli.json("read", shipped, "--out", tmp_path / "a.qdc")
    cli.json("read", tmp_path / "a.qdc", "--out", tmp_path / "a.toml")

    def facts(name):
        return [
            (v.name, v.kind, v.multiple, v.only_if, v.definition, v.codes or ("0", "1"))
            for v in read_codebook(name).variables
        ]

    assert facts(tmp_path / "a.toml") == facts(shipped)
