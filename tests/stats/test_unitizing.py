"""Krippendorff's alpha for passages and for values."""

import numpy as np
import pytest

from newscoder.core.variable import Variable
from newscoder.stats.agreement import coder_agreement
from newscoder.stats.unitizing import alpha_from, unitizing_disagreement
from newscoder.study.mark_agreement import marks_alpha
from newscoder.study.pairing import CoderMark

PASSAGE = Variable("speaker", (), kind="passage")


@pytest.mark.parametrize(
    ("first", "second", "observed", "expected", "alpha"),
    [
        ([(225, 295), (370, 400)], [(220, 300), (355, 375), (400, 420)], 0.0144, 0.0532, 0.7286),
        ([(180, 240), (300, 350)], [(180, 240), (300, 350)], 0, 0.0490, 1),
    ],
)
def test_krippendorffs_example(first, second, observed, expected, alpha):
    """Content Analysis (2004), p. 254, whose continuum runs from 150 to 450."""
    text = {coder: [(a - 150, b - 150) for a, b in own] for coder, own in enumerate([first, second])}
    found = unitizing_disagreement([text], [300])
    assert [part.sum() / (2 * 300**2) for part in found] == pytest.approx([observed, expected], abs=1e-4)
    assert alpha_from(*found)[0] == pytest.approx(alpha, abs=1e-4)


def random_passages(random, length=100):
    edges = np.sort(random.choice(length, 2 * random.integers(4), replace=False)).reshape(-1, 2)
    return [CoderMark(start=int(start), end=int(end)) for start, end in edges]


def test_texts_give_the_alpha_of_one_text_that_joins_them_and_chance_gives_about_0():
    random = np.random.default_rng(0)
    items = [[random_passages(random) for _ in range(3)] for _ in range(150)]
    joined = [
        [
            CoderMark(start=m.start + 100 * n, end=m.end + 100 * n)
            for n, item in enumerate(items)
            for m in item[coder]
        ]
        for coder in range(3)
    ]
    found = marks_alpha(PASSAGE, items, [100] * 150)
    assert found.alpha == pytest.approx(marks_alpha(PASSAGE, [joined], [15_000]).alpha)
    assert abs(found.alpha) < 0.1


def test_numbers_without_a_tolerance_give_the_nominal_alpha_and_a_like_interval():
    random = np.random.default_rng(1)
    truth = random.integers(5, size=(120, 1))
    codes = np.where(random.random((120, 3)) < 0.8, truth, random.integers(5, size=(120, 3)))
    codes[random.random(codes.shape) < 0.2] = -1
    items = [[None if code < 0 else [CoderMark(str(code))] for code in row] for row in codes]
    found = marks_alpha(Variable("age", (), kind="number"), items)
    nominal = coder_agreement(codes, Variable("age", tuple("01234")))
    assert (found.items, found.alpha) == (nominal.items, pytest.approx(nominal.alpha))
    assert found.alpha_ci == pytest.approx(nominal.alpha_ci, abs=0.02)
