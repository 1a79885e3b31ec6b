from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.svm import LinearSVC
from support import PROTEST, toy_frame, toy_training_set

from newscoder.core.context import Context
from newscoder.core.recipe import Recipe
from newscoder.core.variable import NOT_CODED
from newscoder.model.parts import read_part, write_part
from newscoder.systems.part import fit_part
from newscoder.systems.svm import search
from newscoder.systems.svm.solver import SvmProblem
from newscoder.systems.svm.terms import TOKEN, TermFrequencies, count_terms
from newscoder.text.text import Text

SMALL = {"ngrams": 2, "max_features": "all", "c": 1.0}


def fit(data, system="tfidf", settings=SMALL, **recipe):
    return fit_part(Recipe(system=system, system_settings=settings, **recipe), data, Context())


@pytest.mark.parametrize(("idf", "kind"), [(True, TfidfVectorizer), (False, CountVectorizer)])
def test_features_equal_those_of_scikit_learn(idf, kind):
    train, test = list(toy_frame(40)["text"]), [*toy_frame(9, seed=1)["text"], "", "unseen words only"]
    vocabulary = TermFrequencies(count_terms(train, 3, False, "en")).vocabulary(3, None, idf)
    ours = [vocabulary.features(count_terms(texts, 3, False, "en")) for texts in (train, test)]
    peer = kind(token_pattern=TOKEN.pattern, ngram_range=(1, 3)).fit(train)
    assert len(vocabulary.terms) == len(peer.vocabulary_)
    expected = (peer.transform(test) @ peer.transform(train).T).toarray()
    np.testing.assert_allclose((ours[1] @ ours[0].T).toarray(), expected, atol=1e-5)


def test_a_limit_keeps_the_commonest_terms_and_stop_words_can_go():
    counts = count_terms(["the riot, the riot, the fire", "the bill"], 1, True, "en")
    vocabulary = TermFrequencies(counts).vocabulary(1, 1, idf=False)
    assert len(counts.terms) == 3
    assert vocabulary.features(counts).toarray().tolist() == [[2], [0]]


@pytest.mark.parametrize("penalty", ["l1", "l2"])
@pytest.mark.parametrize("balanced", [False, True])
def test_the_shortcuts_reach_the_optimum_of_the_whole_problem(penalty, balanced):
    frame = toy_frame(120)
    counts = count_terms(list(frame["text"]), 3, False, "en")
    features = TermFrequencies(counts).vocabulary(3, None, True).features(counts)
    targets = frame["protest"].to_numpy() ^ (np.arange(120) % 9 == 0)
    weights, intercepts = SvmProblem(features, targets, 2).solve(penalty, 1.0, balanced)
    peer = LinearSVC(penalty=penalty, class_weight="balanced" if balanced else None, tol=1e-7, max_iter=10**5)
    expected = peer.fit(features.toarray(), targets).decision_function(features.toarray())
    np.testing.assert_allclose(features @ weights[:, 1] + intercepts[1], expected, atol=0.02)


@pytest.mark.parametrize("system", ["bow", "tfidf"])
def test_the_whole_search_learns_and_shows_its_choice(system):
    part, test = fit(toy_training_set(), system, {}), toy_training_set(40, seed=1)
    found = part.predict(test.texts, Context(), evidence=True)
    for column, name in enumerate(("protest", "topic")):
        assert (found[name].codes == test.targets[:, column]).mean() > 0.9
        np.testing.assert_allclose(found[name].probabilities.sum(axis=1), 1)
        assert set(part.logs[name].chosen) == set(search.SettingsGrid._fields)
    positives = np.flatnonzero(test.targets[:, 0])
    assert {test.texts[row].original[slice(*found["protest"].evidence[row])] for row in positives} <= set(
        PROTEST
    )


def test_on_random_codes_the_probabilities_stay_near_the_prevalence():
    data = toy_training_set(300)
    data.targets[:, 0] = np.random.default_rng(0).random(300) < 0.2
    found = fit(data, balance="weights").predict(toy_training_set(100, seed=1).texts, Context())
    assert np.abs(found["protest"].probabilities[:, 1] - 0.2).mean() < 0.07


def test_the_search_never_scores_a_row_whose_copy_it_trained_on(monkeypatch):
    original, splits = search.GridSearch._fits, []

    def spy(task, grid, held):
        splits.append((set(task.groups[held]), set(task.groups[~held])))
        return original(task, grid, held)

    monkeypatch.setattr(search.GridSearch, "_fits", spy)
    fit(toy_training_set(), balance="oversample", balance_settings={"amount": 1})
    assert any(held for held, _ in splits)
    assert not any(held & trained for held, trained in splits)


@pytest.mark.parametrize("system", ["majority", "bow", "tfidf"])
def test_a_saved_fit_codes_the_same_and_holds_no_words(system, tmp_path):
    data = toy_training_set()
    part = fit(data, system, {} if system == "majority" else SMALL)
    write_part(part, tmp_path)
    before, after = (p.predict(data.texts, Context())["topic"] for p in (part, read_part(tmp_path)))
    np.testing.assert_array_equal(before.probabilities, after.probabilities)
    assert not any(b"hospital" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("system", ["majority", "tfidf"])
def test_a_fold_without_a_code_or_without_words_does_not_crash(system):
    data = toy_training_set(20)
    data.targets[:, 0], data.targets[:, 1] = 1, NOT_CODED
    for texts in (data.texts, [Text("")] * 20):
        part = fit(replace(data, texts=texts), system, {} if system == "majority" else SMALL)
        found = part.predict([Text(""), Text("Workers went on strike.")], Context(), evidence=True)
        assert found["protest"].codes.tolist() == [1, 1]
        assert np.isfinite(found["topic"].probabilities).all()


def test_keywords_catch_a_word_that_training_never_saw():
    data = toy_training_set()
    words = ("protesters", "strike", "demonstrators", "hartal")
    data = replace(data, variables=[replace(data.variables[0], keywords=words), data.variables[1]])
    text = [Text("The council met. A hartal began.")]
    codes = {
        use: fit(data, keywords=use).predict(text, Context())["protest"].codes[0]
        for use in ("off", "features")
    }
    assert codes == {"off": 0, "features": 1}
