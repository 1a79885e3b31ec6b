import pandas as pd
import pytest
from support import load_sheets

from newscoder.core.errors import NewscoderError
from newscoder.dataset.load_study import load_study
from newscoder.files.codebook import read_codebook, write_codebook

SHEET = pd.DataFrame({"id": list("abcd"), "TONE": ["High", "low", "99", "mid"], "v": [0, 1, 1, 1]})


@pytest.fixture
def codebook(tmp_path):
    def write(text):
        (tmp_path / "codebook.toml").write_text(text, encoding="utf-8")
        return tmp_path / "codebook.toml"

    return write


def test_shipped_codebook_is_found_by_name_and_survives_writing(tmp_path):
    shipped = read_codebook("suicide-reporting")
    write_codebook(shipped, tmp_path / "copy.toml")
    copy = read_codebook(tmp_path / "copy.toml")
    assert len(shipped.defined_variables()) == 10
    assert (copy.variables, copy.notes) == (shipped.variables, shipped.notes)


def test_codebook_gives_order_spelling_and_missing_codes(codebook):
    study = load_sheets(
        SHEET, codebook('[variables.tone]\nlevel="ordinal"\ncodes=["low","mid","high"]\nmissing=99')
    )
    assert [(variable.name, variable.codes) for variable in study.variables] == [
        ("tone", ("low", "mid", "high"))
    ]
    assert study.targets[:, 0].tolist() == [2, 0, -1, 1]
    assert study.summary.left_out == {"v": "it is not in the codebook"}


def test_a_choice_holds_in_any_letter_case(codebook):
    book = codebook('[variables.tone]\nlabel="Tone"\nlevel="Ordinal"\ncodes=["low","mid","high"]')
    (variable,) = read_codebook(book).defined_variables()
    assert (variable.level, variable.label) == ("ordinal", "Tone")


def test_a_code_beyond_the_codebook_is_refused_with_its_cell(codebook):
    with pytest.raises(
        NewscoderError, match=r'row \d: "tone" has ".+", which is none of its codes: low, high'
    ):
        load_sheets(SHEET, codebook('[variables.tone]\ncodes=["low","high"]\npositive="high"'))


def test_label_in_the_sheet_stands_for_its_code(codebook):
    sheet = SHEET.assign(v=["Yes", "no", "1", "NA"])
    study = load_sheets(sheet, codebook('[variables.v]\ncodes={0="no", 1="yes"}\npositive=0'))
    assert (study.targets[:, 0].tolist(), study.variables[0].positive) == ([1, 0, 1, -1], "0")


def test_listed_code_is_not_missing_by_default(codebook):
    study = load_sheets(SHEET.assign(v=["NA", "EU", "NA", ""]), codebook('[variables.v]\ncodes=["EU","NA"]'))
    assert study.targets[:, 0].tolist() == [1, 0, 1, -1]


def test_study_table_holds_the_settings_and_flags_override_it(codebook, tmp_path):
    SHEET.rename(columns={"id": "item"}).to_csv(tmp_path / "codes.csv", index=False)
    path = codebook('format=1\n[study]\ncodes="codes.csv"\nid-column="item"\nwhere="v=1"\nvariables=["tone"]')
    texts = pd.DataFrame({"id": list("abcd"), "text": list("wxyz")})
    assert load_study(texts, codebook=path).texts == list("xyz")
    assert load_study(texts, codebook=path, where="v=0").texts == ["w"]


def test_settings_for_the_first_sheet_do_not_bar_a_filled_sample(codebook):
    path = codebook('[study]\nid_column="item"\ncoder_column="who"\nwhere=["keep=1"]\nvariables=["v"]')
    assert len(load_sheets(SHEET.assign(sample_purpose="validation"), path).documents) == 4
    with pytest.raises(NewscoderError, match='no column "who"'):
        load_sheets(SHEET, path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = 2\nnovelty = 1", "has format 2.*upgrade"),
        ("[variables.v\n", "line 1"),
        ("[variable.v]", 'Did you mean "variables"'),
        ('[variables.v]\nlable = "x"', 'Did you mean "label"'),
        ('[study]\nid_colum = "x"', 'Did you mean "id_column"'),
        ('[variables.v]\nlevel = "ratio"', "ordinal"),
        ("[variables.v]\ncodes = [0, 1]\npositive = 2", 'no code "2"'),
        ("[variables.v]\npositive = 2", 'positive code "2"'),
        ('[variables.v]\ncodes = ["a", "A"]', "twice"),
        ('[variables.tone]\nlevel = "ordinal"', "order"),
        ("[variables.tones]", 'Did you mean "TONE"'),
    ],
)
def test_mistake_in_the_codebook_is_named(codebook, text, message):
    with pytest.raises(NewscoderError, match=message):
        load_sheets(SHEET, codebook(text))


def test_unknown_codebook_names_the_shipped_ones():
    with pytest.raises(NewscoderError, match="suicide-reporting"):
        read_codebook("nowhere.toml")
