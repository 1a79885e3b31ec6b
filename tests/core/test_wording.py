"""A printed alpha never contradicts the verdict beside it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newscoder.core.scores import verdict
from newscoder.core.wording import alpha_figure


@pytest.mark.parametrize(
    ("alpha", "shown"),
    [(0.799, "0.799"), (0.8, "0.80"), (0.804, "0.80"), (0.666, "0.666"), (2 / 3, "0.6667"), (0.667, "0.67")],
)
def test_an_alpha_gets_the_digits_that_its_verdict_needs(alpha, shown):
    assert alpha_figure(alpha) == shown


@given(st.integers(660_000, 810_000))
def test_the_printed_alpha_has_the_verdict_of_the_exact_one(millionths):
    assert verdict(float(alpha_figure(millionths / 1e6))) == verdict(millionths / 1e6)
