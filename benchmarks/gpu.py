"""Each system that can use a GPU: its time there and on the CPU, and whether both give the same codes.

python benchmarks/gpu.py [--device cuda] [--threads 2]

The networks have the size of BERT-base and random weights, so nothing is downloaded and no accuracy is
measured. The texts are the demo's.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import numpy as np
import transformers
from common import print_table

import newscoder
from newscoder.core.context import Context
from newscoder.core.recipe import Recipe
from newscoder.dataset.study import Study
from newscoder.training.fitting import fit

DEMO = Path(str(files("newscoder") / "data" / "demo"))
VARIABLE = "protest_event"


def recipes(folder: Path, texts: list[str]) -> Iterator[Recipe]:
    tokenizer = transformers.BertTokenizer(model_max_length=512).train_new_from_iterator(texts, 3000)
    labels = {0: "entailment", 1: "not_entailment"}
    shape = {
        "hidden_size": 768,
        "num_hidden_layers": 12,
        "num_attention_heads": 12,
        "intermediate_size": 3072,
    }
    config = transformers.DebertaV2Config(vocab_size=len(tokenizer), id2label=labels, **shape)
    encoder, judge = folder / "encoder", folder / "judge"
    transformers.BertModel(transformers.BertConfig(vocab_size=len(tokenizer))).save_pretrained(encoder)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(judge)
    tokenizer.save_pretrained(encoder)
    tokenizer.save_pretrained(judge)
    yield Recipe(system=f"auto:{encoder}")
    yield Recipe(system=f"zeroshot:{judge}", system_settings={"encoder": str(encoder)})
    yield Recipe(system=f"finetune:{encoder}", system_settings={"epochs": 1})
    for network in ("cnn", "bigru", "multitask"):
        yield Recipe(system=f"{network}:{encoder}", system_settings={"epochs": 5})


def measure(recipe: Recipe, study: Study, device: str, threads: int) -> list[object]:
    """The model that the GPU trained also codes on the CPU, as it would on a colleague's laptop."""
    cpu, gpu = (Context(device=name, threads=threads, cache=None) for name in ("cpu", device))
    training, coding, found = [], [], []
    for context in (cpu, gpu):
        start = time.perf_counter()
        model = fit(study, recipe, context)
        training.append(f"{time.perf_counter() - start:.1f}")
    for context in (cpu, gpu):
        start = time.perf_counter()
        found.append(model.predict(study.texts, context)[VARIABLE])
        coding.append(f"{time.perf_counter() - start:.1f}")
    gap = np.abs(found[0].probabilities - found[1].probabilities).max()
    differing = (found[0].codes != found[1].codes).sum()
    return [recipe.system.partition(":")[0], *training, *coding, f"{gap:.4f}", differing]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--threads", type=int, default=2)
    given = parser.parse_args()
    demo = newscoder.load_study(DEMO / "items.jsonl", codebook=DEMO / "codebook.toml", variables=[VARIABLE])
    headers = ["system", "training, CPU s", "GPU s", "coding, CPU s", "GPU s", "largest gap", "other codes"]
    with tempfile.TemporaryDirectory() as scratch:
        chosen = recipes(Path(scratch), list(demo.texts))
        print_table(headers, (measure(recipe, demo, given.device, given.threads) for recipe in chosen))
