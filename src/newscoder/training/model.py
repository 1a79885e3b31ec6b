"""The public face of a model."""

import io
import json
import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from newscoder.coding.code import code
from newscoder.coding.result import Coded
from newscoder.core.context import Context
from newscoder.core.document import text_hash
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import Variable
from newscoder.dataset.sentence_codes import holds_any
from newscoder.dataset.study import Study
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.record import current_record, read_record
from newscoder.files.sources import Sources
from newscoder.llm.options import HintOptions
from newscoder.model.folder import MANIFEST, fingerprint, read_predictor, write_predictor
from newscoder.model.parts import damaged
from newscoder.model.predictor import Predictor
from newscoder.model.prompts import examples_folder, quoting_prompts, write_prompts
from newscoder.model.validation import EVALUATIONS, VALIDATION, Evaluation, write_evaluations
from newscoder.text.duplicates import near_copies, sketches_of
from newscoder.training.predicting import marks_frame_of, prediction_frame, refuse_strings
from newscoder.training.report import Report, VariableReport

_SKETCHES = "training-sketches.npz"


class Model:
    """What was learned for all variables of a study. `train`, `compare` and `load_model` give one.

    It holds all that it needs, so it stays the same whatever happens to its folder.
    """

    def __init__(
        self,
        predictor: Predictor,
        report: Report | None = None,
        sketches: np.ndarray | None = None,
        folder: Path | None = None,
    ) -> None:
        self._predictor, self._report, self._sketches, self._folder = predictor, report, sketches, folder
        self._record = _without_examples(current_record() if folder is None else _record_in(folder))

    @property
    def variables(self) -> Sequence[Variable]:
        """Those with one code for each text."""
        return self._predictor.variables

    @property
    def marked_variables(self) -> Sequence[Variable]:
        """The passages, numbers, dates and places, and all that is asked for each event."""
        return self._predictor.marked_variables

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return self._predictor.verdicts

    @property
    def report(self) -> Report:
        """The report of its training. A model that was passed on without one still has its scores."""
        report, scores = self._report, self._predictor.scores
        if report is None or set(report.variables) != set(scores):
            variables = (*self.variables, *self.marked_variables)
            return Report("train", {v.name: VariableReport(v, scores[v.name]) for v in variables})
        entries = {name: replace(entry, scores=scores[name]) for name, entry in report.variables.items()}
        return replace(report, variables=entries)

    @property
    def files_read(self) -> tuple[Path, ...]:
        """The file by which a result's record names this model, if it has a folder."""
        return () if self._folder is None else (self._folder / MANIFEST,)

    def predict(
        self,
        texts: Iterable[str],
        *,
        probabilities: bool = False,
        device: str = "auto",
        endpoint: str | None = None,
        send_texts: bool = False,
        ask: float | None = None,
    ) -> pd.DataFrame:
        """Code strings, and give a row for each, with the columns `VAR` and `VAR_confidence`.

        Codes that are numbers come as numbers. Where there is no code, the value is missing.

        Args:
            texts: A list, or a Series, whose index the result keeps. Put a headline before its text.
            probabilities: Add a column `VAR_p_CODE` for each code.
            device: auto, cpu, cuda or mps.
            endpoint: The server, for a model that asks a language model.
            send_texts: Allow an endpoint that is not this machine.
            ask: For such a model, the share of texts to ask about. With 0, it codes alone.

        Example:
            >>> articles.join(model.predict(articles["text"])).groupby("year")["protest"].sum()
        """
        hinting = HintOptions(endpoint=endpoint, send_texts=send_texts, ask=ask)
        return prediction_frame(self._predictor, texts, probabilities, Context(device=device), hinting)

    def code(self, source: Sources, **options: Any) -> pd.DataFrame | Coded:
        """Code an archive of files or a DataFrame, with the options of `newscoder.code`."""
        refuse_strings(source)
        return code(self, source, **options)

    def mark(self, source: Sources, *, endpoint: str | None = None, send_texts: bool = False) -> pd.DataFrame:
        """Find passages, numbers, dates, places and events, and give the table of marks.

        Args:
            source: A file, folder, glob or DataFrame. Days are counted from its column `date`.
            endpoint: The server, for a model that asks a language model.
            send_texts: Allow an endpoint that is not this machine.

        Example:
            >>> model.mark(articles).query("variable == 'speaker'")["text"].value_counts()
        """
        refuse_strings(source)
        return marks_frame_of(self._predictor, source, HintOptions(endpoint=endpoint, send_texts=send_texts))

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the model's folder with its report. An old one stays whole until the new one is.

        The folder quotes no text. The report with its examples goes beside it, into `PATH-examples`.

        Args:
            path: The folder.
            force: Replace a model that is there.
        """
        check_model_output(Path(path), force)
        with replacing_folder(Path(path), self._record) as folder:
            write_model(self, folder)
        settle_in(self, Path(path))

    def __repr__(self) -> str:
        return f"<Model of {', '.join(f'{name} ({verdict})' for name, verdict in self.verdicts.items())}>"

    def _repr_html_(self) -> str:
        return self.report._repr_html_()


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a model's folder. This runs no code from it.

    Args:
        path: A folder that `train`, `compare` or `Model.save` wrote.

    Example:
        >>> newscoder.load_model("model").predict(["Dockers walked out on Monday."])
    """
    folder, report = Path(path).expanduser(), None
    predictor = read_predictor(folder)
    with suppress(OSError, ValueError, KeyError, TypeError):
        report = Report.from_dict(json.loads((folder / "report.json").read_bytes()))
    return Model(predictor, report, _read_sketches(folder / _SKETCHES), folder.absolute())


def check_model_output(folder: Path, force: bool) -> None:
    """The examples of an earlier model always give way."""
    check_output(folder, force, MANIFEST)
    check_output(examples_folder(folder), True, "report.html")


def write_model(model: Model, folder: Path) -> None:
    from newscoder.training.publish import write_report  # Matplotlib is slow to import

    write_predictor(model._predictor, folder)
    if model._sketches is not None:
        np.savez(folder / _SKETCHES, sketches=model._sketches)
    write_report(model.report.without_quotes(), folder)


def settle_in(model: Model, folder: Path, pages: Mapping[str, str] | None = None) -> None:
    """Finish a model's new folder, and put its examples beside it, with further `pages` by file name."""
    from newscoder.training.publish import write_page, write_suspects

    folder, predictor = folder.expanduser(), model._predictor
    model._folder = model._folder or folder.absolute()
    for name in (VALIDATION, EVALUATIONS):  # an earlier model's
        (folder / name).unlink(missing_ok=True)
    if predictor.evaluations:
        write_evaluations(folder, predictor.evaluations, fingerprint(predictor))
    report, examples = model.report, examples_folder(folder)
    if pages or report.has_quotes or quoting_prompts(predictor.parts) or examples.exists():
        with replacing_folder(examples, _as_examples(model._record)) as new:
            write_page(report, new)
            write_suspects(report, new)
            write_prompts(predictor.parts, new)
            for name, page in (pages or {}).items():
                (new / name).write_text(page, encoding="utf-8")


def _as_examples(record: Mapping[str, Any] | None) -> dict[str, Any]:
    """They are no second result of the command that made the model."""
    return {**(record or current_record()), "command": "examples"}


def adopt_scores(model: Model, scores: Mapping[str, Scores], evaluations: Sequence[Evaluation]) -> None:
    scores = {**model._predictor.scores, **scores}
    model._predictor = replace(model._predictor, scores=scores, evaluations=evaluations)


def trained_on(model: Model, study: Study) -> np.ndarray:
    """Mark the documents that the model learned from, and their near copies.

    A model without sketches knows a near copy only if the study holds the very text too.
    """
    hashes, sketches = model._predictor.training_hashes, sketches_of(study.texts)
    same = np.array([bool({text_hash(d.text), text_hash(d.with_headline)} & hashes) for d in study.documents])
    same |= holds_any(study.texts, model._predictor.sentence_hashes)
    return same | near_copies(sketches, sketches[same] if model._sketches is None else model._sketches)


def _read_sketches(file: Path) -> np.ndarray | None:
    if not file.exists():
        return None
    try:
        with np.load(io.BytesIO(file.read_bytes())) as arrays:
            return np.asarray(arrays["sketches"])
    except Exception as error:  # a broken archive can fail in zipfile or NumPy
        raise damaged(file, "it cannot be read") from error


def _without_examples(record: dict[str, Any] | None) -> dict[str, Any] | None:
    """A record holds the codebook's text, whose examples are often passages of licensed articles."""
    text = ((record or {}).get("codebook") or {}).get("text") or ""
    if not record or "examples" not in text:
        return record
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError:  # it came from another tool
        return {**record, "codebook": {**record["codebook"], "text": None}}
    for entry in content.get("variables", {}).values():
        entry.pop("examples", None)
    return {**record, "codebook": {**record["codebook"], "text": tomli_w.dumps(content)}}


def _record_in(folder: Path) -> dict[str, Any] | None:
    record = read_record(folder)
    return record and {**record, "working_folder": os.path.normpath(folder / record["working_folder"])}
