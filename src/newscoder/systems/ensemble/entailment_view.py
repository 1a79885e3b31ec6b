"""Two members that read the codebook, through a model that judges whether a text entails a definition.

One is that model's verdict. The other is a ridge regression on its inner states, which learns what the
people take the definition to mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from newscoder.core.context import Context
from newscoder.core.training_set import TextLike
from newscoder.core.variable import Variable
from newscoder.features.encoder import EncoderId, reload_encoder
from newscoder.features.pairs import LAYERS_READ, PairReaderId, reload_pair_reader
from newscoder.systems.ensemble.embedding_view import even_scale, sentence_vectors
from newscoder.systems.ensemble.ridge import ridge
from newscoder.systems.ensemble.task import Task, asked_codes

_PENALTY = 1.5
_PREMISE = 450
"""Characters. Of a longer text, the sentences nearest to the definition are judged."""
_MOST_SENTENCES = 3


def definitions_of(variable: Variable) -> dict[int, str]:
    """Give the sentences to judge, by the position of their code. A variable may have none."""
    by_code = {n: variable.code_definitions.get(code, "").strip() for n, code in enumerate(variable.codes)}
    if (positive := variable.positive_index) is not None:
        by_code = {positive: variable.definition.strip() or by_code[positive]}
    return {code: definition for code, definition in by_code.items() if definition}


@dataclass(frozen=True)
class Readers:
    judge: PairReaderId
    finder: EncoderId
    """It finds the sentences that are nearest to a definition."""

    def read(self, variable: Variable, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        """Give texts x definitions x (verdict and states)."""
        definitions = list(definitions_of(variable).values())
        wanted = reload_encoder(self.finder, context).encode(definitions)
        sentence_vectors(self.finder, [text for text in texts if len(text.article) > _PREMISE], context)
        pairs = [
            (self._premise(text, vector, context), definition)
            for text in texts
            for definition, vector in zip(definitions, wanted, strict=True)
        ]
        found = reload_pair_reader(self.judge, context).read(pairs, context)
        return found.reshape(len(texts), len(definitions), found.shape[1])

    def _premise(self, text: TextLike, wanted: np.ndarray, context: Context) -> str:
        if len(text.article) <= _PREMISE:
            return text.article.strip()
        nearness = sentence_vectors(self.finder, [text], context).astype(float) @ wanted
        nearest, passages = np.argsort(-nearness, kind="stable")[:_MOST_SENTENCES], text.passages
        fitting = np.cumsum([len(passages[place]) for place in nearest]) <= _PREMISE
        return " ".join(passages[place] for place in sorted(nearest[: max(1, fitting.sum())]))


@dataclass(frozen=True)
class EntailmentView:
    """For one variable."""

    readers: Readers
    variable: Variable
    coefficients: np.ndarray
    """(states + intercept) x questions."""

    @classmethod
    def fit(
        cls, readers: Readers, variable: Variable, texts: Sequence[TextLike], task: Task, context: Context
    ) -> tuple[Self, np.ndarray]:
        """Also give the out-of-fold scores, for the coded texts. `task` has this variable's questions."""
        coded = np.flatnonzero(task.weights[: task.texts].any(axis=1))
        found = readers.read(variable, [texts[row] for row in coded.tolist()], context)
        states = _states(found, np.float32)
        centre = states.mean(axis=0)
        scale = even_scale(states - centre, LAYERS_READ * found.shape[1])
        features = np.zeros((task.texts, len(centre)), dtype=np.float32)
        features[coded] = (states - centre) * scale
        learned, fitted = task.cross_fit(
            lambda answers, weights: ridge(features, task, answers, weights, _PENALTY)
        )
        slopes = fitted[:-1] * scale[:, None]
        view = cls(readers, variable, np.vstack([slopes, fitted[-1] - centre @ slopes]))
        verdicts = np.zeros_like(learned)
        verdicts[coded] = view._verdicts(found)
        return view, np.stack([verdicts, learned], axis=-1)

    def scores(self, texts: Sequence[TextLike], context: Context) -> np.ndarray:
        found = self.readers.read(self.variable, texts, context)
        learned = _states(found, np.float64) @ self.coefficients[:-1] + self.coefficients[-1]
        return np.stack([self._verdicts(found), learned], axis=-1)

    def _verdicts(self, found: np.ndarray) -> np.ndarray:
        by_code = np.zeros((len(found), len(self.variable.codes)))
        by_code[:, list(definitions_of(self.variable))] = found[..., 0]
        return by_code[:, asked_codes(self.variable)]


def _states(found: np.ndarray, kind: type[np.floating]) -> np.ndarray:
    return found[..., 1:].reshape(len(found), found.shape[1] * (found.shape[2] - 1)).astype(kind)
