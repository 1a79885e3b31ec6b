import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import PROTEST, VARIABLES, toy_training_set
from tiny_models import tiny_bert

from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.core.training_set import Blends, CodedSentences
from newscoder.core.variable import NOT_CODED
from newscoder.features import frozen
from newscoder.features.representation import open_representation
from newscoder.systems.learning import hold_out
from newscoder.systems.networks import BiGru, Cnn, Multitask, sequences
from newscoder.systems.networks.layers import Convolutional, InputLayer
from newscoder.systems.part import Part
from newscoder.text.text import Text

QUICK = {"learning_rate": 0.01, "dropout": 0.1, "epochs": 8, "batch_size": 16}
TEST = toy_training_set(40, seed=1)


def protest_only(rows=90):
    data = toy_training_set(rows)
    return replace(data, variables=VARIABLES[:1], targets=data.targets[:, :1])


def with_sentences(data, code=lambda sentence: sentence in PROTEST):
    found = [(row, sentence) for row, text in enumerate(data.texts) for sentence in text.sentences]
    rows, sentences = zip(*found, strict=True)
    targets = np.array([[int(code(sentence))] for sentence in sentences])
    return replace(data, sentences=CodedSentences(list(map(Text, sentences)), targets, np.array(rows)))


def protest(fitted, texts, evidence=False, context=None):
    return fitted.predict(texts, context or Context(), evidence)["protest"]


@pytest.fixture(scope="module", params=[Cnn, BiGru, Multitask])
def trained(request, glove):
    epochs, rate = {Cnn: (8, 0.003), BiGru: (4, 0.003), Multitask: (8, 0.01)}[request.param]
    system = request.param(glove, max_tokens=60, **QUICK | {"epochs": epochs, "learning_rate": rate})
    return system, system.fit(protest_only(120), Context())


def test_a_network_learns(trained):
    assert np.mean(protest(trained[1], TEST.texts).codes == TEST.targets[:, 0]) >= 0.85


def test_each_variable_has_its_own_network(glove, reloaded):
    system = Multitask(glove, **QUICK)
    predictions = reloaded(system, system.fit(toy_training_set(), Context())).predict(
        TEST.texts, Context(), False
    )
    for column, variable in enumerate(VARIABLES):
        assert np.mean(predictions[variable.name].codes == TEST.targets[:, column]) >= 0.85
        np.testing.assert_allclose(predictions[variable.name].probabilities.sum(axis=1), 1)


def test_a_saved_network_gives_the_same_results(trained, reloaded):
    again = protest(reloaded(*trained), TEST.texts)
    np.testing.assert_allclose(again.probabilities, protest(trained[1], TEST.texts).probabilities, atol=1e-6)


def test_a_text_does_not_depend_on_its_neighbours(trained):
    texts = [Text("Strike."), Text("river " * 500), Text("the", Cleaning(level="light")), *TEST.texts[:3]]
    alone = [protest(trained[1], [text], evidence=True).probabilities[0] for text in texts]
    np.testing.assert_allclose(protest(trained[1], texts).probabilities, alone, atol=1e-4)


def test_evidence_is_the_deciding_sentence(trained):
    texts = [text for text, code in zip(TEST.texts, TEST.targets[:, 0], strict=True) if code]
    spans = protest(trained[1], texts, evidence=True).evidence
    assert (
        np.mean([text.original[a:b] in PROTEST for text, (a, b) in zip(texts, spans, strict=True)]) >= 0.6
    )  # chance: 0.25


def test_windows_read_what_truncation_cuts_off(glove):
    calm = "River school winter budget garden bridge. " * 12
    texts = [Text(calm), Text(calm + PROTEST[1])]
    for long_texts, codes in [("windows", [0, 1]), ("truncate", [0, 0])]:
        fitted = Multitask(glove, max_tokens=27, long_texts=long_texts, **QUICK).fit(
            protest_only(), Context()
        )
        assert protest(fitted, texts).codes.tolist() == codes
        assert "Texts of more than 27 tokens" in fitted.logs["protest"].notes[-1]


@pytest.mark.parametrize("length", [1, 26, 27, 28, 400, 799, 800])
def test_cnn_equals_the_network_that_pads_every_text_to_800(length):
    network = Convolutional(InputLayer((1, 4), 800, 0), 2)
    text = np.random.default_rng(0).normal(size=(length, 1, 4)).astype(np.float32)
    padded = torch.tensor(np.pad(text[:, 0].T, [(0, 0), (0, 800 - length)]))[None]
    torch.testing.assert_close(
        network([text])[:, 0], network.head(network.dense(network.convolutions(padded)))
    )


def test_the_seed_decides_the_result(glove):
    system = Multitask(glove, epochs=2, pooling="last")
    first, again, other = (
        protest(system.fit(protest_only(40), Context(seed=seed)), TEST.texts) for seed in (0, 0, 1)
    )
    np.testing.assert_allclose(first.probabilities, again.probabilities, atol=1e-5)
    assert not np.allclose(first.probabilities, other.probabilities, atol=1e-3)


def test_single_sentences_go_to_the_sentence_head(glove, reloaded):
    """The sentences are coded the other way round here, which shows the head that answers."""
    system = Multitask(glove, **QUICK)
    fitted = reloaded(
        system, system.fit(with_sentences(protest_only(), lambda s: s not in PROTEST), Context())
    )
    texts = [Text(PROTEST[0]), Text(f"River school winter. {PROTEST[0]}")]
    assert protest(fitted, texts).codes.tolist() == [0, 1]


def test_sentences_of_held_out_documents_are_not_trained_on(glove):
    data = with_sentences(protest_only())
    rows, _ = hold_out(data, 0, seed=0)
    notes = Multitask(glove, epochs=1).fit(data, Context()).logs["protest"].notes
    assert f"It also learned from {sum(len(data.texts[row].spans) for row in rows)} coded sentences." in notes


def test_smote_blends_embeddings_of_training_rows_alone(glove):
    data, shapes = protest_only(), []

    def blender(features, targets):
        shapes.append(features.shape)
        rare = np.flatnonzero(targets == 1).repeat(20)
        return Blends(rare, rare[::-1], np.full(len(rare), 0.3))

    plain, blended = (Cnn(glove, epochs=1).fit(replace(data, blender=b), Context()) for b in (None, blender))
    assert shapes == [(len(hold_out(data, 0, seed=0)[0]), 24)]
    assert (
        protest(blended, TEST.texts).probabilities[:, 1].mean()
        > protest(plain, TEST.texts).probabilities[:, 1].mean() + 0.1
    )


def test_class_weights_even_out_codes_that_the_texts_do_not_explain(glove):
    data = replace(protest_only(), texts=[Text("River school.")] * 90)
    for weigh, share in [(False, data.targets.mean()), (True, 0.5)]:
        fitted = Multitask(glove, learning_rate=0.03, dropout=0, batch_size=90).fit(
            replace(data, weigh_classes=weigh), Context()
        )
        assert protest(fitted, data.texts[:1]).probabilities[0, 1] == pytest.approx(share, abs=0.07)


@pytest.mark.parametrize("code", [0, NOT_CODED])
def test_a_fold_without_examples_of_a_code_still_fits(glove, code):
    fitted = Cnn(glove, epochs=2).fit(replace(protest_only(20), targets=np.full((20, 1), code)), Context())
    assert protest(fitted, TEST.texts).probabilities.shape == (40, 2)
    assert fitted.logs["protest"].notes


def test_own_vectors_travel_in_the_model_and_know_real_rows_alone(reloaded):
    data = protest_only(30)
    data = replace(
        data, texts=[*data.texts[:-1], Text("zebra zebra zebra")], parents=np.array([-1] * 29 + [0])
    )
    system = Cnn("word2vec", epochs=1)
    fitted = system.fit(data, Context())
    zebra, unknown, known = protest(
        reloaded(system, fitted), list(map(Text, ["zebra", "okapi", "river"]))
    ).probabilities
    assert zebra == pytest.approx(unknown, abs=1e-7)
    assert zebra != pytest.approx(known, abs=1e-7)


def test_transformer_features_are_computed_once_for_all_networks(bert, tmp_path, monkeypatch):
    data, context = toy_training_set(30), Context(cache=tmp_path)
    Cnn(bert).prepare(data.texts, context)
    monkeypatch.delattr(frozen, "token_vectors")
    for kind in (Cnn, BiGru, Multitask):
        assert len(protest(kind(bert, epochs=1).fit(data, context), data.texts, context=context).codes) == 30


def test_transformer_features_cover_a_sentence_beyond_its_limit(bert):
    model, context = open_representation(bert, Context()), Context(cache=None)
    long, short = model.embed(["river " * 100, "Workers went on strike."], context)
    assert long.shape == (100 + 2 * 2, 1, 32)
    np.testing.assert_allclose(short, model.embed(["Workers went on strike."], context)[0], atol=4e-3)


def test_features_that_outgrow_memory_give_the_same_results(trained, monkeypatch):
    expected = protest(trained[1], TEST.texts).probabilities
    monkeypatch.setattr(sequences, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(sequences, "_CHARACTERS_AT_ONCE", 100)
    np.testing.assert_allclose(protest(trained[1], TEST.texts).probabilities, expected, atol=1e-6)


def test_a_model_names_the_vector_file_that_moved_or_changed(glove, tmp_path, monkeypatch):
    path, elsewhere = tmp_path / "mine.vec", tmp_path / "elsewhere"
    fitted = Cnn(str(shutil.copy(glove, path)), epochs=1).fit(protest_only(20), Context())
    expected = protest(fitted, TEST.texts).probabilities
    elsewhere.mkdir()
    moved = path.rename(elsewhere / path.name)
    with pytest.raises(NewscoderError, match=r"needs .*mine\.vec"):
        protest(fitted, TEST.texts)
    monkeypatch.chdir(elsewhere)
    np.testing.assert_allclose(protest(fitted, TEST.texts).probabilities, expected, atol=1e-6)
    moved.write_bytes(moved.read_bytes().partition(b"\n")[2])
    with pytest.raises(NewscoderError, match=r"different .*mine\.vec"):
        protest(fitted, TEST.texts)


def test_a_model_refuses_another_transformer(tmp_path):
    fitted = Cnn(str(tiny_bert(tmp_path)), epochs=1).fit(protest_only(20), Context())
    tiny_bert(tmp_path, seed=1)
    with pytest.raises(NewscoderError, match="trained with a different"):
        protest(fitted, TEST.texts)


@pytest.mark.parametrize("name", ["glove.txt", "elmo"])
def test_a_missing_file_or_folder_is_not_sought_on_the_network(name):
    with pytest.raises(NewscoderError, match=f"There is no .*{name}"):
        Cnn(name).check(VARIABLES, Context())


def test_vectors_of_another_language_bring_a_warning(tmp_path, caplog):
    (tmp_path / "de.vec").write_text("fluss 1 2\nschule 3 4\n", encoding="utf-8")
    Cnn(str(tmp_path / "de.vec"), epochs=1).fit(protest_only(20), Context())
    assert "no vector for about 100% of the tokens" in caplog.text


def test_no_texts_get_no_codes(trained):
    part = Part(Recipe(), TEST.variables, trained[1])
    assert part.predict([], Context())["protest"].probabilities.shape == (0, 2)
