import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

import newscoder
from newscoder.core.variable import Variable
from newscoder.stats.agreement import coder_agreement, paired
from newscoder.stats.disagreement import alpha, coincidences
from newscoder.stats.suspects import suspects

OREGON = {
    "MF02_01": (50, 0.90, 0.7899, 0.7919),
    "ID05_01": (49, 1, 1, 1),
    "MF02_03": (50, 0.66, 0.2370, 0.1826),
    "AU01_01": (50, 0.52, 0.1914, 0.0435),
    "CS02_01": (50, 0.92, 0.4681, 0.4620),
    "MF02_12": (50, 0.92, 0.7290, 0.7317),
    "PO01_01": (50, 0.96, 0.8113, 0.8125),
    "PR01_01": (50, 0.96, 0.7297, 0.7310),
    "PS01": (49, 0.6122, 0.4217, 0.4257),
    "MF01": (50, 0.74, 0.6890, 0.6904),
}
KRIPPENDORFF = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}


def sheet_of(codes_by_coder):
    rows = [
        (f"u{unit}", coder, code.strip("."))
        for coder, codes in codes_by_coder.items()
        for unit, code in enumerate(codes)
    ]
    return pd.DataFrame(rows, columns=["id", "coder", "rating"])


def variable(level="nominal"):
    return Variable("v", ("-1", "0", "2.5", "10"), level=level)


def test_oregon_sheet_gives_the_published_table(cli, shared):
    sheet = shared / "oregon" / "codes.csv"
    found = cli.json("agreement", sheet, "--id-column", "AC01_01", "--coder-column", "CO01")["variables"]
    for name, expected in OREGON.items():
        figures = [found[name][key] for key in ("items", "agreement", "kappa", "alpha")]
        assert figures == pytest.approx(expected, abs=5e-5), name
        low, high = found[name]["alpha_ci"]
        assert low < found[name]["alpha"] <= high


def test_four_coders_with_gaps_give_the_published_alphas(shared):
    frame = newscoder.agreement(shared / "benchmarks" / "climate-frames" / "coders.csv").to_frame()
    assert frame["alpha"].tolist() == pytest.approx([0.4478, 0.4260, 0.4614], abs=5e-5)
    assert set(frame["kappa_kind"]) == {"Fleiss"}
    assert set(frame["items"]) == {428}


@pytest.mark.parametrize(
    ("level", "alpha"), [("nominal", 0.743421), ("ordinal", 0.815388), ("interval", 0.849107)]
)
def test_krippendorffs_own_example(cli, tmp_path, level, alpha):
    sheet_of(KRIPPENDORFF).to_csv(tmp_path / "codes.csv", index=False)
    (tmp_path / "book.toml").write_text(f'[variables.rating]\nlevel = "{level}"', encoding="utf-8")
    found = cli.json("agreement", tmp_path / "codes.csv", "--codebook", tmp_path / "book.toml")
    assert found["variables"]["rating"]["alpha"] == pytest.approx(alpha, abs=1e-6)
    assert [row["id"] for row in found["variables"]["rating"]["disagreements"]] == ["u1", "u5", "u7"]


@given(
    arrays(int, (12, 4), elements=st.integers(-1, 3), fill=st.nothing()),
    st.sampled_from(["nominal", "ordinal", "interval"]),
)
def test_alpha_matches_the_krippendorff_package(positions, level):
    assume(len(set(paired(positions).flat) - {-1}) > 1)
    numbers = np.array([*variable().values, np.nan])[positions]
    expected = krippendorff.alpha(numbers.T, level_of_measurement=level)
    assert alpha(coincidences(positions, 4), variable(level)) == pytest.approx(expected)
    assert coder_agreement(positions, variable(level)).alpha == pytest.approx(expected)


@given(arrays(int, (15, 3), elements=st.integers(0, 3), fill=st.nothing()))
def test_kappas_match_scikit_learn_and_statsmodels(positions):
    assume(len(set(positions[:, :2].flat)) > 1)
    cohen = cohen_kappa_score(positions[:, 0], positions[:, 1])
    assert coder_agreement(positions[:, :2], variable()).kappa == pytest.approx(cohen)
    fleiss = fleiss_kappa(aggregate_raters(positions)[0])
    assert coder_agreement(positions, variable()).kappa == pytest.approx(fleiss)


@pytest.mark.parametrize(("shares", "care"), [([0.5, 0.5], 0.8), ([0.9, 0.1], 0.9), ([0.25] * 4, 0.97)])
def test_interval_covers_the_true_alpha(shares, care):
    """Each coder gives the true code or else guesses by the shares, so alpha is `care` squared."""
    random, covered = np.random.default_rng(0), 0
    for _ in range(150):
        codes = random.choice(len(shares), (50, 3), p=shares)
        positions = np.where(random.random((50, 2)) < care, codes[:, :1], codes[:, 1:])
        low, high = coder_agreement(positions, variable()).alpha_ci or (-1, 1)
        covered += low <= care**2 <= high
    assert covered / 150 >= 0.9


def test_one_code_throughout_has_no_alpha(cli, tmp_path):
    sheet_of({"A": "1112", "B": "111."}).to_csv(tmp_path / "codes.csv", index=False)
    found = cli.json("agreement", tmp_path / "codes.csv")["variables"]["rating"]
    assert [found[key] for key in ("items", "agreement", "kappa", "alpha")] == [3, 1, None, None]


def test_a_sheet_from_each_coder_and_final_left_out():
    sheets = [sheet_of({"A": "1122"}), sheet_of({"B": "1222"})]
    result = newscoder.agreement([*(s.drop(columns="coder") for s in sheets), sheet_of({"final": ".1.."})])
    assert result.to_frame()[["items", "agreement", "coders"]].to_numpy().tolist() == [[4, 0.75, 2]]
    assert result.disagreements().to_numpy().tolist() == [["u1", "rating", "1", "2"]]


def test_out_is_a_folder_or_a_table_and_is_not_overwritten(cli, tmp_path):
    sheet_of(KRIPPENDORFF).to_csv(sheet := tmp_path / "codes.csv", index=False)
    cli("agreement", sheet, "--out", tmp_path / "out")
    cli("agreement", sheet, "--out", tmp_path / "list.csv")
    assert (tmp_path / "list.csv").read_bytes() == (tmp_path / "out" / "disagreements.csv").read_bytes()
    assert pd.read_csv(tmp_path / "out" / "agreement.csv")["items"].tolist() == [11]
    assert "--force" in cli.error("agreement", sheet, "--out", tmp_path / "out")


def test_unnamed_coder_column_is_explained(cli, tmp_path):
    sheet_of(KRIPPENDORFF).rename(columns={"coder": "who"}).to_csv(tmp_path / "codes.csv", index=False)
    assert "--coder-column" in cli.error("agreement", tmp_path / "codes.csv")


def test_suspects_are_confident_contradictions_likeliest_first():
    chances = np.array([0.9, 0.55, 0.99, 0.01, 0.95])
    human = np.array([0, 0, -1, 1, 1])
    assert suspects(human, np.column_stack([1 - chances, chances])).tolist() == [3, 0]


def test_the_page_does_not_call_a_wide_interval_reliable(tmp_path):
    sheet = pd.DataFrame({"id": list("abcd") * 2, "coder": list("xxxxyyyy"), "v": [0, 1, 0, 1] * 2})
    entry = newscoder.agreement(sheet, out=tmp_path / "out").variables["v"]
    page = (tmp_path / "out" / "agreement.html").read_text(encoding="utf-8")
    assert (entry.scores.alpha, entry.is_unsure) == (1, True)
    assert "perhaps reliable" in page and 'class="verdict reliable"' not in page
