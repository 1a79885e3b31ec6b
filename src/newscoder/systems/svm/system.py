"""The two systems, and what they keep of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, PositiveInt

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.core.run import track
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable
from newscoder.systems.base import State, System
from newscoder.systems.evidence import with_evidence
from newscoder.systems.svm.search import Choice, GridSearch, SettingsGrid, Svm, log_probabilities
from newscoder.systems.svm.terms import TermCounts, TermVocabulary, count_terms
from newscoder.text.words import keyword_counts, stop_words


@dataclass(frozen=True)
class _Head:
    choice: Choice
    svm: Svm
    calibration: np.ndarray


@dataclass(frozen=True)
class _Fitted:
    variables: Sequence[Variable]
    heads: Sequence[_Head]
    language: str
    logs: Mapping[str, TrainingLog] = field(default_factory=dict)

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        predictions = {}
        scores = self._scores([text.content for text in texts], [text.article for text in texts])
        for variable, head, found in zip(self.variables, self.heads, scores, strict=True):
            probabilities = np.exp(log_probabilities(found, head.calibration))
            predictions[variable.name] = Prediction(probabilities, found.argmax(axis=1))
        if not evidence:
            return predictions
        by_sentence = self._scores(
            [sentence for text in texts for sentence in text.sentences],
            [passage for text in texts for passage in text.passages],
        )
        return {
            variable.name: with_evidence(predictions[variable.name], variable, texts, found)
            for variable, found in zip(self.variables, by_sentence, strict=True)
        }

    def _scores(self, cleaned: Sequence[str], originals: Sequence[str]) -> list[np.ndarray]:
        longest = max(head.choice.ngrams for head in self.heads)
        counts = cache(partial(count_terms, cleaned, longest, language=self.language))
        return [
            head.svm.scores(counts(head.choice.drop_stop_words), _keyword_feature(variable, originals))
            for variable, head in zip(self.variables, self.heads, strict=True)
        ]

    def state(self) -> State:
        arrays: dict[str, np.ndarray] = {}
        for number, head in enumerate(self.heads):
            svm = head.svm
            stored = {"terms": svm.vocabulary.terms, "idf": svm.vocabulary.idf, "weights": svm.weights}
            stored |= {"intercepts": svm.intercepts, "calibration": head.calibration}
            arrays |= {f"{name}{number}": array for name, array in stored.items() if array is not None}
        return State({"choices": [head.choice._asdict() for head in self.heads]}, arrays)


@dataclass(frozen=True)
class TfIdf(System):
    """A setting that is given is fixed, and the others are searched."""

    blends: ClassVar[bool] = True
    uses_keywords: ClassVar[bool] = True
    idf: ClassVar[bool] = True

    drop_stop_words: bool | None = None
    """And punctuation with them."""
    ngrams: Literal[1, 2, 3] | None = None
    max_features: PositiveInt | Literal["all"] | None = None
    penalty: Literal["l1", "l2"] | None = None
    class_weights: bool | None = None
    c: Annotated[float, Field(gt=0, le=1000)] | None = None
    language: str = "en"

    def check(self, variables: Sequence[Variable], context: Context) -> None:
        if self.drop_stop_words is not False:
            stop_words(self.language)

    def describe(self) -> str:
        weights = "tf-idf weights" if self.idf else "counts"
        return f"a linear support vector machine on {weights} of word n-grams, tuned by a grid search"

    def seconds(self, data: TrainingSet, context: Context) -> float:
        characters = sum(len(text.original) for text in data.texts)
        fits = np.prod([len(values) for values in self._grid(data)]) + 30
        problems = sum(1 if len(variable.codes) == 2 else len(variable.codes) for variable in data.variables)
        return float(problems * fits * (0.003 + characters * (1.5e-8 if self.idf else 2e-7)))

    def fit(self, data: TrainingSet, context: Context) -> _Fitted:
        grid, contents = self._grid(data), [text.content for text in data.texts]
        counts = {
            drop: count_terms(contents, max(grid.ngrams), drop, self.language)
            for drop in grid.drop_stop_words
        }
        heads, logs = [], {}
        for column, variable in track(list(enumerate(data.variables)), "Searching settings"):
            rows = data.coded_rows(column)
            search = GridSearch(
                counts={drop: TermCounts(each.terms, each.matrix[rows]) for drop, each in counts.items()},
                keywords=_keyword_feature(variable, [data.texts[row].article for row in rows]),
                targets=data.targets[rows, column].astype(int),
                groups=np.unique(data.groups[rows], return_inverse=True)[1],
                real=data.real[rows],
                codes=len(variable.codes),
                idf=self.idf,
                blender=data.blender,
            )
            choice, svm, calibration = search.learn(grid, context.seed)
            compact = Svm(svm.vocabulary, svm.weights.astype(np.float32), svm.intercepts)
            heads.append(_Head(choice, compact, calibration))
            logs[variable.name] = TrainingLog(
                choice._asdict() | {"max_features": choice.max_features or "all"}
            )
        return _Fitted(data.variables, heads, self.language, logs)

    def restore(self, variables: Sequence[Variable], state: State) -> _Fitted:
        heads, arrays = [], state.arrays
        for n, choice in enumerate(state.facts["choices"]):
            vocabulary = TermVocabulary(arrays[f"terms{n}"], arrays.get(f"idf{n}"))
            svm = Svm(vocabulary, arrays[f"weights{n}"], arrays[f"intercepts{n}"])
            heads.append(_Head(Choice(**choice), svm, arrays[f"calibration{n}"]))
        return _Fitted(variables, heads, self.language)

    def _grid(self, data: TrainingSet) -> SettingsGrid:
        given = {name: getattr(self, name) for name in SettingsGrid._fields}
        if data.weigh_classes:
            given["class_weights"] = True
        fixed: Any = {name: [None if v == "all" else v] for name, v in given.items() if v is not None}
        return SettingsGrid(**fixed)


@dataclass(frozen=True)
class BagOfWords(TfIdf):
    idf: ClassVar[bool] = False


def _keyword_feature(variable: Variable, texts: Sequence[str]) -> np.ndarray:
    return np.log1p(keyword_counts(variable.keywords, texts))
