"""From scores for sentences to the passage that speaks most for a code."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TextLike
from newscoder.core.variable import Variable
from newscoder.systems.base import Fitted


def with_evidence(
    prediction: Prediction, variable: Variable, texts: Sequence[TextLike], scores: np.ndarray, length: int = 1
) -> Prediction:
    """Add evidence from `scores`, which has a row for each sentence of each text and a column per code.

    It is the best run of `length` sentences.
    """
    spans, start = [], 0
    for text, given in zip(texts, prediction.codes, strict=True):
        code = given if variable.positive_index is None else variable.positive_index
        merits, run = scores[start : start + len(text.spans), code], min(length, len(text.spans))
        first = int((merits if run == 1 else np.convolve(merits, np.ones(run), "valid")).argmax())
        spans.append((text.spans[first][0], text.spans[first + run - 1][1]))
        start += len(text.spans)
    return replace(prediction, evidence=spans)


def by_single_sentences(
    fitted: Fitted, variables: Sequence[Variable], texts: Sequence[TextLike], context: Context
) -> dict[str, Prediction]:
    """Predict with evidence, for a system that has none of its own: each sentence is coded alone."""
    passages = [text.rewritten(passage) for text in texts for passage in text.passages]
    whole, alone = (fitted.predict(batch, context, evidence=False) for batch in (texts, passages))
    return {v.name: with_evidence(whole[v.name], v, texts, alone[v.name].probabilities) for v in variables}
