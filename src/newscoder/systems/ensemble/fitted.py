"""A fitted ensemble, with the cascade that spares the encoder what the n-grams are sure of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.core.settings import adapter
from newscoder.core.training_set import TextLike, TrainingLog
from newscoder.core.variable import Variable
from newscoder.features.encoder import STATIC
from newscoder.systems.base import State
from newscoder.systems.ensemble.embedding_view import EmbeddingView
from newscoder.systems.ensemble.entailment_view import EntailmentView
from newscoder.systems.ensemble.stack import Stack, quick_losses, sure_lead
from newscoder.systems.ensemble.task import question_slices
from newscoder.systems.ensemble.view import View
from newscoder.systems.evidence import with_evidence

TABLE = "table"
"""The quick view that reads articles by an encoder's table of tokens."""
UNCODED = "uncoded"
"""The fact that says how many uncoded texts taught the members."""
_DOUBTFUL_ARTICLES = (0.1, 0.2, 0.3, 0.4, 0.5)
_LEAST_DOUBTFUL_CODES = 0.03
_EVIDENCE_SAMPLE = 100
_CASCADE_TOLERANCE = 0.003


@dataclass(frozen=True)
class Head:
    """How one variable is decided."""

    quick: Stack
    """Over the members of the quick views."""
    full: Stack | None = None
    """Over all members, if there are costly views."""
    sure_lead: float | None = None
    """From this lead the quick stack decides alone. None means never."""
    judged: Stack | None = None
    """Over all those members, and the two that read the codebook."""
    judged_lead: float | None = None
    """Up to this lead of the full stack, a text is judged by the codebook. None means always."""
    evidence_sentences: int = 1
    """How many the people's justifying passages usually have."""

    @classmethod
    def fit(
        cls,
        variable: Variable,
        scores: np.ndarray,
        quick_members: int,
        human: np.ndarray,
        cascade: bool,
        articles: bool,
    ) -> Self:
        quick = Stack.fit(variable, scores[..., :quick_members], human, articles)
        if scores.shape[2] == quick_members:
            return cls(quick)
        full = Stack.fit(variable, scores, human, articles)
        return cls(quick, full, sure_lead(quick, full, scores, _CASCADE_TOLERANCE) if cascade else None)

    def doubtful(self, full_scores: np.ndarray) -> np.ndarray:
        assert self.full
        return self.full.decide(full_scores)[2] <= (np.inf if self.judged_lead is None else self.judged_lead)

    def with_judged(self, prediction: Prediction, rows: np.ndarray, scores: np.ndarray) -> Prediction:
        """`scores` has all members, for each of these rows."""
        assert self.judged
        probabilities, codes = prediction.probabilities.copy(), prediction.codes.copy()
        probabilities[rows], codes[rows], _ = self.judged.decide(scores)
        return Prediction(probabilities, codes)

    def unsure(self, quick_scores: np.ndarray) -> np.ndarray:
        if self.full is None or self.sure_lead is None:
            return np.full(len(quick_scores), self.full is not None)
        return self.quick.decide(quick_scores)[2] <= self.sure_lead

    def decide(self, quick_scores: np.ndarray, unsure: np.ndarray, full_scores: np.ndarray) -> Prediction:
        """`full_scores` has a row for each text that is `unsure`."""
        probabilities, codes, _ = self.quick.decide(quick_scores)
        if self.full and unsure.any():
            probabilities[unsure], codes[unsure], _ = self.full.decide(full_scores)
        return Prediction(probabilities, codes)


@dataclass(frozen=True)
class Ensemble:
    variables: Sequence[Variable]
    quick: Mapping[str, View]
    costly: Mapping[str, EmbeddingView]
    heads: Sequence[Head]
    evidence_weights: np.ndarray
    """Questions x members."""
    facts: Mapping[str, Any]
    """What the system needs, beside the arrays, to restore the views."""
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)
    out_of_fold: Mapping[str, Prediction] = field(default_factory=dict)
    """By variable, for every row of the training set, from scores that the row had no part in. Not saved."""
    judges: Mapping[str, EntailmentView] = field(default_factory=dict)
    """By variable."""

    @property
    def is_static(self) -> bool:
        """No network runs."""
        return all(view.encoder.depths == STATIC for view in self.costly.values())

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        """Each variable has its own gate, so its code is the same whichever others needed the encoder."""
        questions = question_slices(self.variables)
        quick = np.dstack([view.scores(texts, context) for view in self.quick.values()])
        unsure = np.array(
            [head.unsure(quick[:, asked]) for head, asked in zip(self.heads, questions, strict=True)]
        )
        read = np.flatnonzero(unsure.any(axis=0))
        closely = [texts[row] for row in read.tolist()]
        full = np.dstack(
            [quick[read], *(view.scores(closely, context) for view in self.costly.values() if closely)]
        )
        predictions = {}
        for variable, head, asked, doubts in zip(self.variables, self.heads, questions, unsure, strict=True):
            scores = full[doubts[read], asked]
            prediction = head.decide(quick[:, asked], doubts, scores)
            if (judge := self.judges.get(variable.name)) and len(scores):
                doubtful = head.doubtful(scores)
                rows = np.flatnonzero(doubts)[doubtful]
                judged = judge.scores([texts[row] for row in rows.tolist()], context)
                prediction = head.with_judged(prediction, rows, np.dstack([scores[doubtful], judged]))
            predictions[variable.name] = prediction
        return self._with_evidence(predictions, texts, context) if evidence else predictions

    def state(self) -> State:
        views = {**self.quick, **self.costly}
        arrays = {
            f"{name}/{key}": array for name, view in views.items() for key, array in view.arrays().items()
        }
        for number, variable in enumerate(self.variables):
            if judge := self.judges.get(variable.name):
                arrays[f"entailment/{number}"] = judge.coefficients
        arrays["evidence_weights"] = self.evidence_weights
        return State(
            {**self.facts, "heads": adapter(list[Head]).dump_python(list(self.heads), mode="json")}, arrays
        )

    def _with_evidence(
        self, predictions: Mapping[str, Prediction], texts: Sequence[TextLike], context: Context
    ) -> dict[str, Prediction]:
        views = evidence_views(self.quick, self.costly)
        merits = (sentence_scores(views, texts, context) * self.evidence_weights).sum(axis=-1)
        found = {}
        for variable, head, asked in zip(
            self.variables, self.heads, question_slices(self.variables), strict=True
        ):
            by_code = np.broadcast_to(merits[:, asked], (len(merits), len(variable.codes)))
            found[variable.name] = with_evidence(
                predictions[variable.name], variable, texts, by_code, head.evidence_sentences
            )
        return found


def with_shared_gate(heads: Sequence[Head], variables: Sequence[Variable], scores: np.ndarray) -> list[Head]:
    """Give all variables one gate, which the most doubtful articles pass.

    It is wider where the layers add much to the quick members, and where there are very many variables.
    """
    leads, curves = [], []
    for head, asked in zip(heads, question_slices(variables), strict=True):
        assert head.full
        lead, curve = quick_losses(head.quick, head.full, scores[:, asked])
        leads.append(lead)
        curves.append(curve)
    for gate in np.quantile(np.min(leads, axis=0), _DOUBTFUL_ARTICLES):
        loss = np.mean([curve[(lead > gate).sum()] for lead, curve in zip(leads, curves, strict=True)])
        if loss <= _CASCADE_TOLERANCE:
            break
    gate = max(gate, np.quantile(leads, _LEAST_DOUBTFUL_CODES))
    return [replace(head, sure_lead=float(gate)) for head in heads]


def evidence_views(quick: Mapping[str, View], costly: Mapping[str, View]) -> list[View]:
    """The table of tokens finds evidence as well as the encoder's layers do, so it spares them."""
    return [*quick.values()] if TABLE in quick else [*quick.values(), *costly.values()]


def sentence_scores(views: Sequence[View], texts: Sequence[TextLike], context: Context) -> np.ndarray:
    return np.dstack([view.sentence_scores(texts, context) for view in views])


def equal_voices(views: Sequence[View], texts: Sequence[TextLike], context: Context) -> np.ndarray:
    """Weigh the members alike in the choice of evidence. Their weights for whole texts choose it worse."""
    spreads = sentence_scores(views, texts[:: len(texts) // _EVIDENCE_SAMPLE + 1], context).std(axis=0)
    return np.asarray((spreads > 1e-9) / (spreads + 1e-9))


def arrays_of(state: State, view: str) -> dict[str, np.ndarray]:
    return {key.partition("/")[2]: array for key, array in state.arrays.items() if key.startswith(f"{view}/")}
