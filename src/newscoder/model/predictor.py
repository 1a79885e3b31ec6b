"""A model without its report: all that coding needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from newscoder.core.codebook import for_analysis
from newscoder.core.context import Context
from newscoder.core.document import Document
from newscoder.core.eligibility import eligible, only_eligible
from newscoder.core.hints import Hints
from newscoder.core.prediction import Prediction
from newscoder.core.scores import Scores, Verdict
from newscoder.core.variable import Variable
from newscoder.features.device import chosen_device
from newscoder.marking.extractor import Extractor
from newscoder.marking.marker import Marker
from newscoder.marking.marks import Article, Mark, where_conditions_hold
from newscoder.model.validation import Evaluation
from newscoder.systems import system_class
from newscoder.systems.part import Part
from newscoder.text.profile import Profile
from newscoder.text.text import Text


@dataclass(frozen=True)
class Predictor:
    parts: Sequence[Part]
    scores: Mapping[str, Scores]
    """For every variable of the study, in its order, also those that were skipped."""
    training_hashes: frozenset[str]
    profile: Profile | None
    reads_headlines: bool = True
    """False for a model of format 1, which learned from texts without their headlines."""
    trained_on_headlines: bool = False
    """Its training texts had headlines, so an archive without any gives it less to go on."""
    saved_fingerprint: str | None = None
    """Of a model that was read from a folder. It stays, however we describe its parts by now."""
    marker: Marker | Extractor | None = None
    """For the variables that are no per-item categories."""
    evaluations: Sequence[Evaluation] = ()
    sentence_hashes: Sequence[str] = ()
    """Of coded sentences that it learned from, and that belong to none of its training texts."""

    def text_of(self, document: Document) -> str:
        """Give what this model reads of a document."""
        return document.with_headline if self.reads_headlines else document.text

    @property
    def variables(self) -> list[Variable]:
        """Those that the parts code."""
        coded = {variable.name: variable for part in self.parts for variable in part.variables}
        return [coded[name] for name in self.scores if name in coded]

    @property
    def marked_variables(self) -> Sequence[Variable]:
        return self.marker.variables if self.marker else []

    @property
    def verdicts(self) -> dict[str, Verdict]:
        return {v.name: self.scores[v.name].verdict for v in (*self.variables, *self.marked_variables)}

    @property
    def pace(self) -> float:
        """Roughly how many characters one core codes in a second."""
        paces = [part.pace for part in self.parts]
        return 1 / sum(1 / pace for pace in ([*paces, self.marker.pace] if self.marker else paces))

    def on_gpu(self, context: Context) -> bool:
        wanted = any(system_class(part.recipe.system).uses_device for part in self.parts)
        return wanted and chosen_device(context) != "cpu"

    def predict(
        self,
        texts: Sequence[str],
        context: Context,
        evidence: bool = False,
        hints: Sequence[Hints] | None = None,
    ) -> dict[str, Prediction]:
        """Without `hints`, a part that has a prompt asks through the context."""
        given: Sequence[Hints | None] = hints or [None for _ in texts]
        hinted = list(zip(texts, given, strict=True))
        cleanings = {part.recipe.cleaning for part in self.parts}
        cleaned = {cleaning: [Text(text, cleaning, hint) for text, hint in hinted] for cleaning in cleanings}
        found: dict[str, Prediction] = {}
        for part in self.parts:
            found |= part.predict(cleaned[part.recipe.cleaning], context, evidence)
        return {variable.name: found[variable.name] for variable in self.variables}

    def where_eligible(self, predictions: Mapping[str, Prediction]) -> dict[str, Prediction]:
        """Leave a variable blank where the model's own codes do not meet its `only_if`."""
        kept = zip(self.variables, only_eligible(self.variables, self._codes(predictions)).T, strict=True)
        return {variable.name: replace(predictions[variable.name], codes=codes) for variable, codes in kept}

    def mark(
        self, documents: Sequence[Document], context: Context, codes: Mapping[str, Prediction] | None = None
    ) -> list[list[Mark] | None]:
        """Give each document's marks, or None where there is no answer.

        With the model's `codes` for these documents, a variable is marked only where they meet its `only_if`.
        """
        assert self.marker
        variables = self.marked_variables
        allowed = np.ones((len(documents), len(variables)), dtype=bool)
        for column, variable in enumerate(variables if codes else ()):
            allowed[:, column] = eligible(self._condition(variable), self.variables, self._codes(codes or {}))
        rows = np.flatnonzero(allowed.any(axis=1)).tolist()
        found: list[list[Mark] | None] = [[] for _ in documents]
        for row, marks in zip(
            rows, self.marker.mark([Article.of(documents[n]) for n in rows], context), strict=True
        ):
            found[row] = marks and where_conditions_hold(list(compress(variables, allowed[row])), marks)
        return found

    def _condition(self, variable: Variable) -> Variable:
        """Restate an `only_if` on a variable with several codes, which the model has as one for each code."""
        ticks: dict[str, list[str]] = {}
        for each in (each for each in self.variables if each.choice_of):
            ticks.setdefault(each.choice_of, []).append(each.choice_codes[0])
        written = [Variable(name, tuple(codes), multiple=True) for name, codes in ticks.items()]
        return for_analysis([*written, Variable(variable.name, (), only_if=variable.only_if)])[-1]

    def _codes(self, predictions: Mapping[str, Prediction]) -> np.ndarray:
        columns = [predictions[variable.name].codes for variable in self.variables]
        return np.column_stack(columns) if columns else np.zeros((0, 0), dtype=int)
