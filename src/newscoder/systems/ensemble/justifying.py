"""The passages that people marked to justify their codes, as further examples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from newscoder.core.training_set import TextLike, TrainingSet
from newscoder.core.variable import NOT_CODED


def with_justifying(data: TrainingSet) -> TrainingSet:
    """Add a row for the sentences of each passage. It teaches its variable alone, and stays with its text."""
    texts, targets, parents = [], [], []
    for row in np.flatnonzero(data.real).tolist():
        text = data.texts[row]
        for column, variable in enumerate(data.variables):
            for span in text.justifying.get(variable.name, ()):
                touched = _touched(text, span)
                if data.targets[row, column] != NOT_CODED and 0 < len(touched) < len(text.spans):
                    texts.append(text.rewritten(text.original[touched[0][0] : touched[-1][1]]))
                    targets.append(
                        np.where(np.arange(len(data.variables)) == column, data.targets[row], NOT_CODED)
                    )
                    parents.append(row)
    if not texts:
        return data
    return replace(
        data,
        texts=[*data.texts, *texts],
        targets=np.vstack([data.targets, *targets]),
        groups=np.r_[data.groups, data.groups[parents]],
        parents=np.r_[data.parents, parents],
    )


def usual_sentences(texts: Sequence[TextLike], variable: str) -> int:
    """Give the median number of sentences in a variable's justifying passages, or 1 if it has none."""
    lengths = [len(_touched(text, span)) for text in texts for span in text.justifying.get(variable, ())]
    return max(int(np.median(lengths)), 1) if lengths else 1


def _touched(text: TextLike, span: tuple[int, int]) -> list[tuple[int, int]]:
    return [(start, end) for start, end in text.spans if start < span[1] and span[0] < end]
