"""One member that counts the codebook's keywords."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.core.context import Context
from newscoder.core.training_set import TextLike
from newscoder.core.variable import Variable
from newscoder.systems.ensemble.task import question_slices
from newscoder.text.words import keyword_counts


@dataclass(frozen=True)
class KeywordView:
    """Keywords speak for the positive code, so they say nothing of a variable with more than two."""

    variables: Sequence[Variable]

    def scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        return self._scores([text.article for text in texts])

    def sentence_scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        return self._scores([passage for text in texts for passage in text.passages])

    def arrays(self) -> dict[str, np.ndarray]:
        return {}

    def _scores(self, strings: Sequence[str]) -> np.ndarray:
        questions = question_slices(self.variables)
        hits = np.zeros((len(strings), questions[-1].stop, 1))
        for variable, asked in zip(self.variables, questions, strict=True):
            if variable.keywords and variable.positive is not None:
                hits[:, asked.start, 0] = keyword_counts(variable.keywords, strings)
        return np.log1p(hits)
