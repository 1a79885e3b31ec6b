"""Tiny transformers, built in a folder, that know the words of `support.toy_frame`."""

import re
import string

import numpy as np
import onnx
import torch
import transformers
from support import FILLER, PROTEST, TOPICS

DEFINITIONS = {
    "protest": "This text reports a protest.",
    "health": "This text is about health.",
    "money": "This text is about money.",
    "sport": "This text is about sport.",
}
"""The hypotheses that the tiny entailment model can judge."""


def tiny_bert(folder, seed=0):
    """Save an untrained BERT that reads 64 tokens at once, and give its folder."""
    tokenizer = _tokenizer()
    torch.manual_seed(seed)
    return _save(folder, tokenizer, transformers.BertModel(_config(tokenizer)))


def tiny_onnx(folder, seed=0):
    """Add to a tiny BERT an ONNX graph that looks up 16 numbers for each token, in a file beside it."""
    table = np.random.default_rng(seed).normal(size=(len(_tokenizer()), 16)).astype("f4")
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["": 17]>
        encoder (int64[rows, tokens] input_ids) => (float[rows, tokens, 16] states)
        { states = Gather(table, input_ids) }"""
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    (tiny_bert(folder, seed) / "onnx").mkdir()
    onnx.save(
        model, str(folder / "onnx" / "model.onnx"), save_as_external_data=True, location="model.onnx_data"
    )
    return folder


def tiny_entailment(folder, labels=("contradiction", "neutral", "entailment")):
    """Save a BERT that has learned which toy sentences entail which `DEFINITIONS`, and give its folder."""
    tokenizer = _tokenizer()
    torch.manual_seed(0)
    config = _config(tokenizer, id2label=dict(enumerate(labels)))
    model = transformers.BertForSequenceClassification(config).eval()
    random, yes = np.random.default_rng(0), [label.lower() for label in labels].index("entailment")
    facts = dict.fromkeys(PROTEST, "protest") | {text: code for code, text in TOPICS.items()}
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3, fused=True)
    for _ in range(300):
        fillers = [" ".join(random.choice(FILLER.split(), 7)) + "." for _ in range(2)]
        pairs = [(premise, code) for premise in [*facts, *fillers] for code in DEFINITIONS]
        true = torch.tensor([facts.get(premise) == code for premise, code in pairs])
        batch = tokenizer([(p, DEFINITIONS[code]) for p, code in pairs], padding=True, return_tensors="pt")
        targets = torch.where(true, yes, (yes + 1) % len(labels))
        losses = torch.nn.functional.cross_entropy(model(**batch).logits, targets, reduction="none")
        if losses.max() < 0.02:
            break
        optimizer.zero_grad()
        (losses * torch.where(true, 4, 1)).mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
    return _save(folder, tokenizer, model)


def tiny_deberta(folder):
    """Save an untrained DeBERTa-v3 for entailment, whose distances grow coarser from four tokens."""
    tokenizer = _tokenizer()
    torch.manual_seed(0)
    config = transformers.DebertaV2Config(
        vocab_size=len(tokenizer),
        hidden_size=32,
        pooler_hidden_size=32,
        num_hidden_layers=4,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.15,
        relative_attention=True,
        position_buckets=8,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
        id2label={0: "entailment", 1: "not_entailment"},
    )
    return _save(folder, tokenizer, transformers.DebertaV2ForSequenceClassification(config))


def _tokenizer():
    text = " ".join([FILLER, *PROTEST, *TOPICS.values(), *DEFINITIONS.values()]).lower()
    words = sorted({*re.findall(r"\w+|\.", text), *string.ascii_lowercase})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    return transformers.BertTokenizer(vocab={token: n for n, token in enumerate(tokens)}, model_max_length=64)


def _config(tokenizer, **more):
    return transformers.BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
        initializer_range=0.1,
        **more,
    )


def _save(folder, tokenizer, model):
    transformers.logging.disable_progress_bar()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return folder
