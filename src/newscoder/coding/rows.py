"""The one function that codes a shard, the same in this process, in a worker and on a cluster."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from itertools import compress

import numpy as np
import pyarrow as pa

from newscoder.coding.layout import Layout
from newscoder.coding.shards import Shard
from newscoder.coding.totals import EXAMPLES, Totals
from newscoder.core.columns import CONFIDENCE, EVIDENCE, probability_column
from newscoder.core.context import Context
from newscoder.core.document import text_hash
from newscoder.core.prediction import Prediction
from newscoder.core.settings import adapter
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.marking.marks import events_of
from newscoder.marking.table import marks_table
from newscoder.model.predictor import Predictor
from newscoder.text.cleaning import clean
from newscoder.text.text import Text
from newscoder.text.units import unit_spans

DECIMALS = 4
"""Beyond them, a probability can show which other texts shared its batch."""
METADATA = "\x1f"
"""Starts the name of a source's column in a coded shard, which keeps it apart from the model's."""


def code_shard(model: Predictor, layout: Layout, shard: Shard, context: Context) -> bytes:
    """Code a shard, and give its rows and their totals as an Arrow file."""
    places = np.array(list(_places(shard, layout, model)))
    owners = places[:, 0]
    texts = [shard.texts[owner][start:end] for owner, _, start, end in places.tolist()]
    filled = np.array([bool(text.strip()) for text in texts])
    read = list(compress(map(model.text_of, shard.documents) if layout.unit == "document" else texts, filled))
    hints = list(compress(shard.hints or (), filled))
    answers = model.predict(read, context, layout.evidence, hints)
    predictions = model.where_eligible(answers)

    names = list(dict.fromkeys(name for row in shard.metadata for name in row))
    columns = {"id": _strings(shard.ids).take(owners)}
    columns |= {name: pa.array(places[:, at]) for at, name in enumerate(layout.leading) if at}
    for name in names:
        columns[METADATA + name] = _strings([row.get(name, "") for row in shard.metadata]).take(owners)
    if layout.with_text:
        columns["text"] = _strings(texts)
    empty = [shard.ids[owner] for owner in owners[~filled]]
    totals = Totals(
        documents=len(shard.ids),
        rows=len(texts),
        empty=len(empty),
        first_empty=empty[:EXAMPLES],
        empty_ids=empty,
        cleaned_away=_cleaned_away(model, read),
        trained_ids=_trained_ids(model, shard, owners, texts),
        metadata=names,
    )
    for variable in layout.variables:
        prediction = predictions[variable.name]
        given = prediction.codes[prediction.answered]
        totals.codes[variable.name] = np.bincount(given, minlength=len(variable.codes)).tolist()
        totals.abstained[variable.name] = int((~answers[variable.name].answered).sum())
        if trace := prediction.trace:
            totals.asked[variable.name] = int(trace.asked.sum())
            totals.unhinted[variable.name] = int((trace.hints[trace.asked] == NOT_CODED).sum())
        has_code = filled.copy()
        has_code[filled] = prediction.answered
        among_read = pa.array(filled.cumsum() - 1, mask=~has_code)
        for name, column in _columns(variable, prediction, read, layout).items():
            columns[name] = column.take(among_read)
    attached = {"documents": np.array(shard.document_digests(), dtype="<u8").tobytes()}
    if layout.marked:
        attached["marks"] = _packed(_marks(model, layout, shard, filled, predictions, context, totals))
    totals.usage = context.asker.take_usage() if context.asker else {}
    return _packed(pa.table(columns, metadata={"tally": json.dumps(asdict(totals)), **attached}))


def _marks(
    model: Predictor,
    layout: Layout,
    shard: Shard,
    filled: np.ndarray,
    predictions: Mapping[str, Prediction],
    context: Context,
    totals: Totals,
) -> pa.Table:
    """Give the shard's table of marks, and count them in `totals`."""
    documents, names = list(compress(shard.documents, filled)), {variable.name for variable in layout.marked}
    found = [
        marks and [mark for mark in marks if mark.variable in names]
        for marks in model.mark(documents, context, predictions)
    ]
    totals.marks = dict(Counter(mark.variable for marks in found for mark in marks or ()))
    totals.events = sum(len(events_of(marks or ())) for marks in found)
    totals.abstained |= dict.fromkeys(sorted(names), found.count(None))
    return marks_table([document.id for document in documents], found, layout.marked)


def texts_read(model: Predictor, layout: Layout, shard: Shard) -> list[str]:
    """Give what the model will read of a shard."""
    if layout.unit == "document":
        return [model.text_of(document) for document in shard.documents if document.text.strip()]
    return [shard.texts[owner][start:end] for owner, _, start, end in _places(shard, layout, model)]


def totals_of(coded: bytes) -> Totals:
    totals: Totals = adapter(Totals).validate_json(pa.ipc.open_file(coded).schema.metadata[b"tally"])
    return totals


def documents_of(coded: bytes) -> list[int]:
    """Give the digests of a shard's documents. Earlier releases noted none."""
    digests: list[int] = np.frombuffer(
        pa.ipc.open_file(coded).schema.metadata.get(b"documents", b""), "<u8"
    ).tolist()
    return digests


def marks_of(coded: bytes) -> pa.Table:
    return table_of(pa.ipc.open_file(coded).schema.metadata[b"marks"])


def table_of(coded: bytes) -> pa.Table:
    return pa.ipc.open_file(coded).read_all()


def _places(shard: Shard, layout: Layout, model: Predictor) -> Iterator[tuple[int, int, int, int]]:
    """Give each row's document, its number within that, and its start and end."""
    language = model.parts[0].recipe.cleaning.language if model.parts else "en"
    for owner, text in enumerate(shard.texts):
        for number, span in enumerate(unit_spans(text, layout.unit, language), start=1):
            yield owner, number, *span


def _columns(
    variable: Variable, prediction: Prediction, texts: list[str], layout: Layout
) -> dict[str, pa.Array]:
    name = variable.name
    columns = {
        name: _strings(list(variable.codes)).take(pa.array(prediction.codes, mask=~prediction.answered)),
        name + CONFIDENCE: _rounded(prediction.confidence),
    }
    if layout.probabilities:
        for code, probabilities in zip(variable.codes, prediction.probabilities.T, strict=True):
            columns[probability_column(name, code)] = _rounded(probabilities)
    if layout.evidence:
        spans = zip(texts, prediction.evidence or (), strict=True)
        columns[name + EVIDENCE] = _strings([text[start:end] for text, (start, end) in spans])
    return columns


def _cleaned_away(model: Predictor, texts: list[str]) -> int:
    cleanings = {part.recipe.cleaning for part in model.parts if part.recipe.cleaning.level != "none"}
    # Its first words clear nearly every text, and spare cleaning it twice.
    return sum(
        any(not clean(text[:100], how) and not Text(text, how).content for how in cleanings) for text in texts
    )


def _trained_ids(model: Predictor, shard: Shard, owners: np.ndarray, texts: list[str]) -> list[str]:
    """The model learned from a document if it learned from it whole, or from most of its units."""
    learned = Counter[int]()
    if len(texts) > len(shard.texts):
        for owner, text in zip(owners.tolist(), texts, strict=True):
            learned[owner] += len(text) if text_hash(text) in model.training_hashes else -len(text)
    return [
        name
        for owner, (name, text) in enumerate(zip(shard.ids, shard.texts, strict=True))
        if learned[owner] > 0 or (text_hash(text) in model.training_hashes and text.strip())
    ]


def _strings(cells: list[str]) -> pa.Array:
    return pa.array(cells, pa.large_string())


def _rounded(probabilities: np.ndarray) -> pa.Array:
    return pa.array(probabilities.astype(np.float64).round(DECIMALS), from_pandas=True)  # NaN is a blank


def _packed(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_file(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    packed: bytes = sink.getvalue().to_pybytes()
    return packed
