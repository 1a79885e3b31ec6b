"""Add the fixtures that are missing. Those that exist stand for users' files, and are never rewritten.

python tests/release/make_fixtures.py
"""

import contextlib
import json
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import newscoder
from newscoder.files.study_folder import FORMAT as STUDY_FORMAT
from newscoder.model.folder import FORMAT
from newscoder.systems import SYSTEMS, system_class

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent)]

import tiny_models  # noqa: E402
from release import behaviour, stored  # noqa: E402
from release.surface import surface  # noqa: E402
from support import toy_frame  # noqa: E402

CHOICES = {
    "best": {"system": "best:bert", "settings": {"entailment": "entailment"}},
    "fast": {"system": "fast", "clean": "full"},
    "finetune": {"system": "finetune:bert", "settings": {"epochs": 4, "learning_rate": 3e-3}},
    "cnn": {"system": "cnn:bert", "settings": {"epochs": 4, "max_tokens": 64}},
    "bigru": {"system": "bigru:word2vec", "settings": {"epochs": 2}},
    "multitask": {"system": "multitask:word2vec", "settings": {"epochs": 4}},
    "zeroshot": {"system": "zeroshot:entailment"},
}


def promise(file, lines):
    """Add to a list of promises. Nothing is ever taken out."""
    whole = sorted({*lines, *json.loads(file.read_bytes())})
    file.write_text(json.dumps(whole, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    promise(HERE / "api.json", surface())
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        promise(HERE / "behaviour.json", behaviour.documented([*behaviour.defaults(), *behaviour.outputs()]))

    stored.store(HERE / "fixtures" / f"study-{STUDY_FORMAT}", stored.write_study, stored.read_study)
    stored.store(HERE / "fixtures" / "sheets-1", stored.write_sheets, stored.read_sheets)
    stored.store(HERE / "fixtures" / "answers-1", stored.write_answers, stored.read_answers)

    os.chdir(HERE / "fixtures")
    for name, build in (("bert", tiny_models.tiny_bert), ("entailment", tiny_models.tiny_entailment)):
        if not Path(name).exists():
            build(Path(name))
    study = newscoder.load_study(toy_frame(40), codebook="codebook-1.toml")
    for name in SYSTEMS.keys() - {"llm"}:
        if not (folder := Path(f"format-{FORMAT}", name)).exists():
            rows = study.only(study.variables[:1]) if system_class(name).slow or name == "keywords" else study
            model = newscoder.train(rows, quotes=False, **CHOICES.get(name, {"system": name}))
            model.save(folder)
            stored.keep_only_the_model(folder)
            manifest = folder / "manifest.json"  # as from a colleague, whose folders are not ours
            manifest.write_text(manifest.read_text("utf-8").replace(str(Path.cwd()), "/elsewhere"), "utf-8")
            coded = model.code(pd.read_csv("texts.csv"), evidence=True, probabilities=True)
            coded.to_csv(folder / "expected.csv", index=False)
