"""Codes for strings, as a table for a notebook."""

import glob
import os
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from newscoder.coding.second_coder import SecondCoder, prompts_of
from newscoder.core.codes import as_number
from newscoder.core.columns import CONFIDENCE, probability_column
from newscoder.core.context import Context
from newscoder.core.document import Document
from newscoder.core.errors import NewscoderError
from newscoder.core.hints import Hints
from newscoder.core.options import ReadOptions
from newscoder.core.prediction import Prediction, joined
from newscoder.core.run import track
from newscoder.core.variable import Variable, code_key
from newscoder.files.sources import Sources, documents_of
from newscoder.llm.options import HintOptions
from newscoder.marking.marks import Mark
from newscoder.marking.table import marks_frame, marks_table
from newscoder.model.predictor import Predictor

_BATCH = 500
_MARKED_AT_ONCE = 50


def predict_in_batches(
    model: Predictor, texts: Sequence[str], context: Context, second: SecondCoder, hints: Sequence[Hints] = ()
) -> dict[str, Prediction]:
    for prompt, share in prompts_of(model).items():
        second.announce(prompt, texts, share)
    starts = track(range(0, len(texts) or 1, _BATCH), "Coding")
    return joined(
        [model.predict(texts[at : at + _BATCH], context, hints=hints[at : at + _BATCH]) for at in starts]
    )


def mark_in_batches(
    model: Predictor, documents: Sequence[Document], context: Context, with_codes: bool
) -> list[list[Mark] | None]:
    """`with_codes` applies each `only_if` by the model's codes."""
    found = []
    for start in track(range(0, len(documents), _MARKED_AT_ONCE), "Marking"):
        batch, codes = documents[start : start + _MARKED_AT_ONCE], None
        if with_codes and model.variables and any(variable.only_if for variable in model.marked_variables):
            codes = model.where_eligible(model.predict(list(map(model.text_of, batch)), context))
        found += model.mark(batch, context, codes)
    return found


def marks_frame_of(model: Predictor, source: Sources, hinting: HintOptions) -> pd.DataFrame:
    if not model.marker:
        raise NewscoderError(
            "This model has only categories, and so gives no marks.", "Call code or predict."
        )
    documents = [document for document in documents_of(source, ReadOptions()) if document.text.strip()]
    with SecondCoder(hinting, model.variables) as second:
        model = second.applied_to(model)
        context = second.context(Context(), prompts_of(model))
        found = mark_in_batches(model, documents, context, with_codes=True)
    return marks_frame(marks_table([document.id for document in documents], found, model.marked_variables))


def prediction_frame(
    model: Predictor, texts: Iterable[str], probabilities: bool, context: Context, hinting: HintOptions
) -> pd.DataFrame:
    """An empty text, an abstention and an item outside a variable's `only_if` are all missing values."""
    if not model.variables:
        raise NewscoderError("This model has no category, so it gives only marks.", "Call mark.")
    series = _as_series(texts)
    filled = np.flatnonzero([isinstance(text, str) and bool(text.strip()) for text in series])
    with SecondCoder(hinting, model.variables) as second:
        model = second.applied_to(model)
        context = second.context(context, prompts_of(model))
        predictions = model.where_eligible(
            predict_in_batches(model, series.iloc[filled].tolist(), context, second)
        )
    columns: dict[str, pd.Series] = {}
    for variable in model.variables:
        prediction = predictions[variable.name]
        coded = prediction.answered
        chances = {variable.name + CONFIDENCE: prediction.confidence}
        if probabilities:
            names = [probability_column(variable.name, code) for code in variable.codes]
            chances |= zip(names, prediction.probabilities.T, strict=True)
        cells = {variable.name: _values(variable)[prediction.codes], **chances}
        columns |= {name: pd.Series(values[coded], filled[coded]) for name, values in cells.items()}
    return pd.DataFrame(columns, index=range(len(series))).set_axis(series.index)


def refuse_strings(source: object) -> None:
    """Point someone who passed texts where files belong to `predict`."""
    first = next(iter(source), None) if isinstance(source, list | tuple | pd.Series) else source
    if not isinstance(first, str) or os.path.splitext(first)[1][1:].isalnum():  # noqa: PTH122
        return
    path = os.path.expanduser(first)  # noqa: PTH111 (`Path` raises for a long text)
    if not os.path.exists(path) and not glob.glob(path, recursive=True):  # noqa: PTH110, PTH207
        raise NewscoderError(
            f'There is no file or folder "{first[:60]}".',
            "code takes files and DataFrames. To code strings, call model.predict(texts).",
        )


def _as_series(texts: Iterable[str]) -> pd.Series:
    if isinstance(texts, pd.DataFrame):
        raise NewscoderError(
            "predict takes strings, and this is a table.",
            'Pass its column, as in frame["text"], or call code.',
        )
    series = (
        texts
        if isinstance(texts, pd.Series)
        else pd.Series([texts] if isinstance(texts, str) else list(texts))
    )
    for label, text in series.dropna().items():
        if not isinstance(text, str):
            raise NewscoderError(f"predict takes strings, and item {label} is of type {type(text).__name__}.")
    return series


def _values(variable: Variable) -> pd.api.extensions.ExtensionArray:
    """Give the codes as pandas would read them from the coding sheet, in types that allow a blank."""
    keys, numbers = list(map(code_key, variable.codes)), list(map(as_number, variable.codes))
    if set(keys) == {"true", "false"}:
        return pd.array([key == "true" for key in keys])
    if None in numbers or len(set(numbers)) < len(numbers):
        return pd.array(list(variable.codes), dtype="string")
    return pd.Series(numbers).convert_dtypes().array
