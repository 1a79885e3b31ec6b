from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score
from support import FILLER, PROTEST, toy_frame, toy_training_set
from tiny_models import DEFINITIONS, tiny_deberta
from tokenizers import Tokenizer

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.dataset.training_set import training_set
from newscoder.features.encoder import STATIC, Encoder, load_encoder
from newscoder.features.pairs import PairReader, load_pair_reader
from newscoder.systems.best import Best
from newscoder.systems.ensemble.embedding_view import EmbeddingView
from newscoder.systems.ensemble.fitted import Head
from newscoder.systems.ensemble.ridge import ridge
from newscoder.systems.ensemble.stack import Stack, sure_lead
from newscoder.systems.ensemble.system import Auto, Fast
from newscoder.systems.ensemble.task import Task
from newscoder.systems.part import Part
from newscoder.text.text import Text


@pytest.fixture(scope="module")
def auto():
    return Auto().fit(toy_training_set(), Context())


@pytest.fixture
def encoded(monkeypatch):
    """The sentences that reach the encoder's network."""
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, batch: seen.extend(batch) or encode(self, batch))
    return seen


def test_ridge_matches_scikit_learn_with_weights_and_missing_rows():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 8)).astype("f4")
    answers, weights = (features[:, :2] > 0.5).astype("f4"), random.integers(0, 3, (60, 2)).astype("f4")
    task = Task(answers, weights, sparse.eye_array(60, format="csr"), np.zeros(60), 1)
    scores, _ = ridge(features, task, answers, weights, 20.0)
    with_ones = np.c_[features, np.ones(60)]
    for column in range(2):
        exact = Ridge(20, fit_intercept=False).fit(with_ones, 2 * answers[:, column] - 1, weights[:, column])
        assert scores[:, column] == pytest.approx(exact.predict(with_ones), abs=0.05)


def test_a_long_text_is_read_whole_and_its_evidence_is_the_deciding_sentence(auto):
    text = (
        (FILLER.replace("\n", " ").capitalize() + ". ") * 3
        + " ".join(FILLER.split() * 40)
        + ". "
        + PROTEST[1]
    )
    evidence = auto.predict([Text(text)], Context(), evidence=True)["protest"].evidence[0]
    assert text[slice(*evidence)] == PROTEST[1]


def test_a_texts_result_does_not_depend_on_its_neighbours_or_on_evidence(auto):
    texts = [Text(text) for text in [*toy_frame(12, seed=1)["text"], "A crowd rallied.", "?"]]
    together = auto.predict(texts, Context(cache=None), evidence=True)
    for row, text in enumerate(texts):
        for name, alone in auto.predict([Text(text.original)], Context(cache=None), evidence=False).items():
            assert alone.probabilities[0] == pytest.approx(together[name].probabilities[row], abs=1e-6)
            assert alone.codes[0] == together[name].codes[row]


def test_the_cascade_spares_the_encoder_what_the_ngrams_are_sure_of(auto, encoded):
    new = toy_training_set(40, seed=2)
    codes = auto.predict(new.texts, Context(cache=None), evidence=False)["protest"].codes
    assert (codes == new.targets[:, 0]).all()
    assert len(encoded) < 40  # of over 80 distinct sentences


def test_a_close_call_is_encoded_even_if_the_encoder_never_changed_a_code_in_training():
    same = Stack(asked=(1,), weights=(1.0,), biases=(0.0, 0.0), offsets=(0.0, 0.0))
    head = Head(same, same, sure_lead(same, same, np.linspace(-5, 5, 50).reshape(-1, 1, 1), 0.003))
    assert head.unsure(np.reshape([-4, -0.3, 0.3, 4], (-1, 1, 1))).tolist() == [False, True, True, False]


def test_articles_are_read_at_half_depth_and_short_texts_at_full_depth():
    def depths(system, text):
        return [encoder.depths for encoder, _ in system.encoders([Text(text)], Context())]

    assert depths(Auto(), PROTEST[0]) == depths(Auto(skim=False), PROTEST[0] * 50) == [(1.0,)]
    assert depths(Auto(), PROTEST[0] * 50) == [(0.5,)]
    assert depths(Auto(static=True), PROTEST[0] * 50) == [STATIC]


def test_the_layers_read_only_doubtful_articles_even_for_evidence(reloaded, monkeypatch):
    def articles(number, seed):
        data, filler = (
            toy_training_set(number, seed=seed),
            "The river runs past the old town to the sea. " * 20,
        )
        return replace(data, texts=[Text(filler + text.original) for text in data.texts])

    fitted, new, read = reloaded(Auto(), Auto().fit(articles(100, 0), Context())), articles(50, 3), set()
    vectors = EmbeddingView._vectors

    def noting(view, texts, context):
        if view.encoder.depths != STATIC:
            read.update(texts)
        return vectors(view, texts, context)

    monkeypatch.setattr(EmbeddingView, "_vectors", noting)
    found = fitted.predict(new.texts, Context(cache=None), evidence=True)["protest"]
    assert len(read) < 20 and (found.codes == new.targets[:, 0]).all()
    fitted.predict([vague := Text("Nothing was settled. " * 50)], Context(cache=None), evidence=False)
    assert vague in read
    for text, code, span in zip(new.texts, found.codes, found.evidence, strict=True):
        assert not code or text.original[slice(*span)] in PROTEST


def test_a_large_encoder_reads_the_deciding_sentences_of_articles_and_few_others(bert, reloaded):
    def articles(number, seed):
        data = toy_training_set(number, seed=seed)
        filler = "The river runs past the old town and on to the sea, as it always did. " * 12
        return replace(data, texts=[Text(filler + text.original) for text in data.texts])

    system, new = Best(bert, entailment="none"), articles(20, seed=3)
    fitted = system.fit(articles(80, seed=0), Context())
    chosen = fitted.costly["encoder1"].shortlist.choose(new.texts)
    for text, places in zip(new.texts, chosen, strict=True):
        assert len(places) < len(text.sentences) / 2
        assert set(PROTEST) & set(text.sentences) <= {text.sentences[place] for place in places}
    together = fitted.predict(new.texts, Context(), evidence=True)["protest"]
    assert (together.codes == new.targets[:, 0]).all()
    again = reloaded(system, fitted)
    for row, text in enumerate(new.texts[:4]):
        alone = again.predict([Text(text.original)], Context(cache=None), evidence=True)["protest"]
        assert alone.probabilities[0] == pytest.approx(together.probabilities[row], abs=1e-6)
        assert alone.evidence[0] == together.evidence[row]


def test_a_static_vector_is_the_direction_of_its_tokens_rows_in_any_batch():
    encoder = load_encoder(Auto().small_encoder, depths=STATIC)
    sentences = ["Police  arrested\nZoë's unconstitutionalists.", "", "北京 🚓 rally", "word " * 900]
    table = load_file(encoder.folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    tokenizer = Tokenizer.from_file(str(encoder.folder / "tokenizer.json"))
    tokenizer.no_padding()
    for sentence, vector in zip(sentences, encoder.encode(sentences), strict=True):
        total = table[tokenizer.encode(sentence, add_special_tokens=False).ids].sum(axis=0)
        assert vector == pytest.approx(total / max(np.linalg.norm(total), 1e-9), abs=1e-5)
        assert (encoder.encode([sentence])[0] == vector).all()


def test_deberta_in_8_bits_agrees_with_torch_also_between_distant_tokens(tmp_path):
    exact = load_pair_reader(str(tiny_deberta(tmp_path)), Context(), quantize=True)
    rounded = replace(exact, id=replace(exact.id, quantized=True))
    pairs = [(premise, DEFINITIONS["protest"]) for premise in [*PROTEST, FILLER, ""]]
    wanted, found = (reader.read(pairs, Context(cache=None)).astype(float) for reader in (exact, rounded))
    assert np.abs(found - wanted).mean() < 0.08 * wanted.std(axis=0).mean()
    assert (rounded.read(pairs[:1], Context(cache=None)) == found[:1]).all()


def test_best_judges_the_doubtful_texts_by_the_definitions_and_says_so(bert, reloaded, tmp_path, monkeypatch):
    data, new = toy_training_set(80), toy_training_set(60, seed=3)
    protest, topic = data.variables
    definitions = {code: DEFINITIONS[code] for code in topic.codes}
    data = replace(data, variables=[protest, replace(topic, code_definitions=definitions)])
    system = Best(bert, entailment=str(tiny_deberta(tmp_path)))
    fitted = system.fit(data, Context())
    assert "definitions of topic" in Part(Recipe(system="best"), data.variables, fitted).describe()

    seen, read = [], PairReader.read
    monkeypatch.setattr(
        PairReader, "read", lambda self, pairs, context: seen.extend(pairs) or read(self, pairs, context)
    )
    together = fitted.predict(new.texts, Context(), evidence=False)["topic"]
    assert {definition for _, definition in seen} == set(definitions.values())
    assert len(seen) < 0.6 * 3 * len(new.texts)
    assert (together.codes == new.targets[:, 1]).all()
    again = reloaded(system, fitted)
    for row in (together.confidence.argmin(), together.confidence.argmax()):
        alone = again.predict([Text(new.texts[row].original)], Context(), evidence=False)["topic"]
        assert alone.probabilities[0] == pytest.approx(together.probabilities[row], abs=1e-6)


def test_justifying_passages_tell_the_cause_from_what_goes_with_it():
    """Every protest in the study comes with rain, and only the marked passages say which of them matters."""
    data, cause = toy_training_set(60), f"{PROTEST[0]} {PROTEST[1]}"
    rain = "Heavy rain fell on the valley all through the long cold night. Heavy rain fell again."
    texts = [
        Text(
            f"{rain} {cause} It was late.", justifying={"protest": [(len(rain) + 3, len(rain) + len(cause))]}
        )
        if code
        else text
        for text, code in zip(data.texts, data.targets[:, 0], strict=True)
    ]
    fitted, new = Fast().fit(replace(data, texts=texts), Context()), Text(f"It was late. {cause} {rain}")
    found = fitted.predict([new, Text(cause), Text(rain)], Context(), evidence=True)["protest"]
    assert new.original[slice(*found.evidence[0])] == cause
    assert found.probabilities[1, 1] > found.probabilities[2, 1]
    assert len(fitted.out_of_fold["protest"].codes) == len(texts)


def test_a_studys_justifying_passages_reach_the_systems_past_the_headline():
    frame = toy_frame(30).assign(title="Monday's news")
    first = frame[frame["protest"] == 1].iloc[0]
    start, end = Text(first["text"]).spans[-1]
    marks = pd.DataFrame([{"id": first["id"], "variable": "protest", "start": start, "end": end}])
    study = replace(newscoder.load_study(frame), marks=marks)
    (text,) = [text for text in training_set(study, Cleaning(), np.arange(30)).texts if text.justifying]
    assert text.original[slice(*text.justifying["protest"][0])] == first["text"][start:end]


def test_a_fit_keeps_predictions_from_scores_that_never_saw_the_row():
    data = toy_training_set()
    noise = np.random.default_rng(0).permutation(data.targets[:, 0])
    assert (Fast().fit(data, Context()).out_of_fold["protest"].codes == data.targets[:, 0]).mean() > 0.95
    shuffled = replace(data, targets=np.c_[noise, data.targets[:, 1:]])
    assert (Fast().fit(shuffled, Context()).out_of_fold["protest"].codes == noise).mean() < 0.75


def test_auto_keeps_its_floor_on_real_headlines(shared):
    """With these 400 headlines it scores .825, and `fast` .786."""
    folder = shared / "benchmarks" / "gun-frames"
    data = training_set(
        newscoder.load_study(pd.read_csv(folder / "train.csv", nrows=400)), Cleaning(), np.arange(400)
    )
    test = pd.read_csv(folder / "test.csv")
    coded = Auto().fit(data, Context()).predict([Text(text) for text in test["text"]], Context(), False)
    scores = [f1_score(test[name], prediction.codes, average="macro") for name, prediction in coded.items()]
    assert np.mean(scores) > 0.81
