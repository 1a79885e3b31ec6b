import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from support import PROTEST, toy_frame
from tiny_models import tiny_bert, tiny_onnx

import newscoder
from newscoder.core.context import Context
from newscoder.features.encoder import DEFAULT_ENCODER, Encoder, load_encoder, reload_encoder

SENTENCES = [*PROTEST, "a b", "a " * 30]


def test_a_sentence_is_encoded_once_within_and_across_runs(tmp_path, monkeypatch):
    seen, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, batch: seen.extend(batch) or encode(self, batch))
    for _ in range(2):
        load_encoder().embed(["One thing.", "Another.", "One thing."], Context(cache=tmp_path))
    assert sorted(seen) == ["Another.", "One thing."]


def test_the_encoder_cuts_nothing_off():
    first, second = load_encoder().encode(
        ["river " * 300 + ending * 100 for ending in ("strike ", "garden ")]
    )
    assert first @ second < 0.99


def test_torch_and_onnx_give_the_same_embeddings():
    sentences = [*PROTEST, "word " * 400]
    twin = load_encoder("sentence-transformers/all-MiniLM-L6-v2").encode(sentences)
    assert load_encoder(DEFAULT_ENCODER).encode(sentences) == pytest.approx(twin, abs=1e-4)


def test_eight_bits_stay_close_and_give_the_same_bits_in_any_batch():
    encoder = load_encoder("sentence-transformers/all-MiniLM-L6-v2", quantized=True)
    sentences = [*PROTEST, *(f"The {noun} was shut." for noun in ("school", "road", "mine", "port", "bank"))]
    together = encoder.encode(sentences)
    assert (together * load_encoder().encode(sentences)).sum(axis=1).min() > 0.98
    assert (np.vstack([encoder.encode([sentence]) for sentence in sentences]) == together).all()


@pytest.mark.parametrize("kind", ["Bert", "XLMRoberta", "MPNet"])
def test_the_eight_bit_graph_computes_what_transformers_does(tmp_path, kind):
    folder = tiny_bert(tmp_path)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = getattr(transformers, f"{kind}Config")(vocab_size=300, initializer_range=0.2, **sizes)
    getattr(transformers, f"{kind}Model")(config).save_pretrained(folder)
    exact, rounded = (load_encoder(str(folder), None, (0.5, 1.0), quantized) for quantized in (False, True))
    ids = np.random.default_rng(0).integers(5, 300, (2, 120))
    for ours, theirs in zip(rounded._network(ids), exact._network(ids), strict=True):
        assert np.abs(ours - theirs).mean() < 0.04


def saved(folder, *after, window=None, **options):
    reader = modules.Transformer(str(tiny_bert(folder / "bert")), max_seq_length=window)
    model = SentenceTransformer(modules=[reader, *after], device="cpu", **options)
    model.save(str(folder / "encoder"), create_model_card=False)
    return model, folder / "encoder"


@pytest.mark.parametrize("mode", ["mean", "cls", "max", "lasttoken", "weightedmean"])
def test_a_folders_pooling_dense_layers_and_prompt_give_sentence_transformers_vectors(tmp_path, mode):
    dense = [modules.Dense(32, 16), modules.Normalize(), modules.Dense(16, 8, False, torch.nn.Identity())]
    model, folder = saved(
        tmp_path, modules.Pooling(32, mode), *dense, prompts={"q": "x y "}, default_prompt_name="q"
    )
    expected = model.encode(SENTENCES, normalize_embeddings=True)
    assert load_encoder(str(folder)).encode(SENTENCES) == pytest.approx(expected, abs=1e-5)


def test_an_older_folders_switches_are_read_and_a_released_model_goes_on_ignoring_them(tmp_path):
    model, folder = saved(tmp_path, modules.Pooling(32, "max"))
    switches = {"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(switches), "utf-8")
    encoder = load_encoder(str(folder))
    assert encoder.encode(PROTEST) == pytest.approx(
        model.encode(PROTEST, normalize_embeddings=True), abs=1e-5
    )
    released = reload_encoder(replace(encoder.id, modules=None), Context())
    assert released.encode(PROTEST) == pytest.approx(load_encoder(str(tmp_path / "bert")).encode(PROTEST))


def test_a_sentence_beyond_max_seq_length_is_read_in_windows_of_that_length(tmp_path):
    model, folder = saved(tmp_path, modules.Pooling(32))
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 6}', "utf-8")
    halves = model.encode(["a b c d", "e f g h"]).mean(axis=0)
    found = load_encoder(str(folder)).encode(["a b c d e f g h"])[0]
    assert found == pytest.approx(halves / np.linalg.norm(halves), abs=1e-5)


@pytest.mark.parametrize(
    ("after", "named"),
    [
        (lambda: [modules.Pooling(32), modules.LayerNorm(32)], "LayerNorm"),
        (lambda: [modules.Pooling(32, ("mean", "max"))], "mean and max"),
        (lambda: [modules.Pooling(32), modules.Dense(32, 8, True, torch.nn.GELU())], "GELU"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, after, named):
    with pytest.raises(newscoder.NewscoderError, match=named):
        load_encoder(str(saved(tmp_path, *after())[1]))


def test_weights_beside_the_onnx_graph_are_read_and_checked(tmp_path):
    folder = tiny_onnx(tmp_path / "encoder")
    encoder = load_encoder(str(folder))
    assert encoder.encode(PROTEST).shape == (len(PROTEST), 16)
    shutil.copy(tiny_onnx(tmp_path / "other", seed=1) / "onnx" / "model.onnx_data", folder / "onnx")
    with pytest.raises(newscoder.NewscoderError, match="different encoder"):
        reload_encoder(encoder.id, Context())
    (folder / "onnx" / "model.onnx_data").unlink()
    with pytest.raises(newscoder.NewscoderError, match=r"lacks onnx/model\.onnx_data"):
        load_encoder(str(folder))


def test_a_changed_encoder_is_refused_by_name(tmp_path):
    encoder = tiny_bert(tmp_path / "encoder")
    newscoder.train(
        toy_frame(60)[["id", "text", "protest"]], system=f"auto:{encoder}", out=tmp_path / "model"
    )
    shutil.copy(tiny_bert(tmp_path / "other", seed=1) / "model.safetensors", encoder)
    with pytest.raises(newscoder.NewscoderError, match=r"different encoder.*encoder"):
        newscoder.load_model(tmp_path / "model")


def test_without_onnxruntime_auto_says_what_to_do_and_fast_works(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(newscoder.NewscoderError, match=r"Visual C\+\+.*--system fast"):
        newscoder.train(toy_frame(60))
    assert len(newscoder.train(toy_frame(60), system="fast").code(toy_frame(5))) == 5


def test_the_encoders_runtime_starts_no_telemetry(tmp_path):
    """With telemetry on, it leaves a device id in the user's folders."""
    script = "import sys, newscoder.features.encoder as e; e.load_encoder(sys.argv[1]).encode(['A strike.'])"
    folder = load_encoder().folder
    environment = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("ORT_DISABLE_TELEMETRY", "CI")
    }
    subprocess.run([sys.executable, "-c", script, folder], env=inherited | environment, check=True)
    assert not list(tmp_path.iterdir())


def test_token_vectors_cover_a_long_sentence_and_do_not_depend_on_the_others():
    encoder = load_encoder("sentence-transformers/all-MiniLM-L6-v2", depths=(0.5,), quantized=True)
    sentences = ["Police 🚓 arrested Ann.", "", "word " * 400]
    (spans, vectors), (_, nothing), (long_spans, long_vectors) = encoder.token_vectors(sentences)
    assert [sentences[0][start:end] for start, end in spans] == ["Police", "🚓", "arrested", "Ann", "."]
    assert (nothing.shape, long_vectors.shape, long_spans[-1].tolist()) == (
        (0, 384),
        (400, 384),
        [1995, 1999],
    )
    assert (encoder.token_vectors(sentences[:1])[0][1] == vectors).all()
