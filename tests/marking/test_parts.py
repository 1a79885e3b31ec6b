import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

from newscoder.core.variable import Variable
from newscoder.marking import tagger
from newscoder.marking.linear import Linear, feature_rows
from newscoder.marking.marks import Article, Example, Mark, where_conditions_hold
from newscoder.marking.vectors import word_vectors
from newscoder.marking.words import Words
from newscoder.training.mark_scores import events_f1, score_marks, units_of

SPEAKER = Variable("speaker", (), kind="passage")
FORM = Variable("form", ("march", "strike"), per="event")
SIZE = Variable("size", (), kind="number", per="event", relative_tolerance=0.1)


def test_the_gradients_are_those_of_the_loss():
    random = np.random.default_rng(0)
    vectors, answers = random.normal(size=(2, 11, 5)), random.random((2, 11, 3)) < 0.3
    lesson = tagger.Lesson(vectors[0], answers[0], np.ones((11, 3)))
    weights = {name: w.astype(float) for name, w in tagger._first_weights([lesson], random).items()}

    def loss(weights):
        logits, _ = tagger._forward(weights, vectors)
        return -log_expit(np.where(answers, logits, -logits)).sum()

    logits, states = tagger._forward(weights, vectors)
    for name, gradient in tagger._backward(weights, vectors, states, expit(logits) - answers).items():
        step = 1e-4 * gradient / np.linalg.norm(gradient)
        rise = loss({**weights, name: weights[name] + step}) - loss({**weights, name: weights[name] - step})
        assert rise / 2e-4 == pytest.approx(np.linalg.norm(gradient), rel=0.02)


def test_reading_a_text_in_pieces_changes_no_logit(monkeypatch):
    random = np.random.default_rng(0)
    vectors = random.integers(-50, 50, (130, 5), dtype=np.int8)
    weights = tagger._first_weights([tagger.Lesson(vectors, np.ones((130, 3)), np.ones((130, 3)))], random)
    network = tagger.Tagger({**weights, "centre": np.ones(5, dtype=np.float32)})
    whole = network.logits(vectors)
    monkeypatch.setattr(tagger, "_AT_ONCE", 40)
    assert network.logits(vectors) == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("seen", [(0, 2), (0, 1, 3)])
def test_a_saved_regression_gives_the_chances_of_scikit_learn(seen):
    random = np.random.default_rng(0)
    values, labels = random.normal(size=(80, 3)), random.choice(seen, 80)
    rows = feature_rows([dict(zip("abc", row, strict=True)) for row in values])
    chances = Linear.restore("x", Linear.fit(rows, labels, 4).arrays("x")).chances(rows)
    assert chances[:, seen] == pytest.approx(
        LogisticRegression().fit(values, labels).predict_proba(values), abs=2e-3
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(min_size=1, max_size=60).filter(str.split))
def test_any_text_has_a_vector_for_each_word_and_loses_no_character(text):
    words = Words(Article(text), "en", [SIZE, Variable("day", (), kind="date")])
    assert "".join(words.text(n, n + 1) for n in range(len(words))) == "".join(text.split())
    assert len(word_vectors(words, None)) == len(words)


def test_scores_of_passages_are_those_counted_by_hand():
    def marks(*spans):
        return [Mark("speaker", "", start, end, "abcdefghijklmnopqrst"[start:end]) for start, end in spans]

    example = Example(Article("abcdefghijklmnopqrst"), marks((0, 4), (6, 10), (12, 14)), {"speaker"})
    units = units_of([SPEAKER], [example], [marks((0, 4), (8, 10), (15, 16), (17, 18))])
    scores = score_marks(SPEAKER, units["speaker"], None, 0).marks
    assert (scores.precision, scores.recall, scores.exact_f1) == pytest.approx((2 / 4, 2 / 3, 2 / 7))
    assert scores.characters_f1 == pytest.approx(2 * 6 / (10 + 8))


def event(number, form, size):
    return [Mark("form", number, value=form), Mark("size", number, value=size)]


def test_events_are_paired_before_their_fields_are_scored():
    example = Example(
        Article("x"), [*event("1", "march", "100"), *event("2", "strike", "500")], {"form", "size"}
    )
    found = [*event("1", "strike", "520"), *event("2", "march", "300"), *event("3", "march", "7")]
    assert events_f1([FORM, SIZE], units_of([FORM, SIZE], [example], [found]), None) == 2 * 3 / (4 + 6)


def test_a_field_is_dropped_from_the_events_that_do_not_meet_its_condition():
    size = Variable("size", (), kind="number", per="event", only_if="form=march")
    marks = [*event("1", "march", "100"), *event("2", "strike", "500")]
    assert where_conditions_hold([FORM, size], marks) == marks[:3]
