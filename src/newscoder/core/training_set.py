"""What a system learns from, and what it says of its learning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from newscoder.core.hints import Hints
from newscoder.core.recipe import Setting
from newscoder.core.variable import NOT_CODED, Variable


class TextLike(Protocol):
    """A text as systems see it. `newscoder.text.text.Text` is the implementation."""

    @property
    def original(self) -> str: ...
    @property
    def article(self) -> str:
        """The original, less what a publisher appended if the cleaning strips that."""

    @property
    def passages(self) -> Sequence[str]:
        """Its sentences as they stand in the original."""

    @property
    def content(self) -> str:
        """The whole text, cleaned."""

    @property
    def sentences(self) -> Sequence[str]:
        """Its sentences, cleaned. There is at least one, which may be empty."""

    @property
    def spans(self) -> Sequence[tuple[int, int]]:
        """Where each sentence lies in the original."""

    @property
    def hints(self) -> Hints | None:
        """A second coder's answers, or None if it was not asked."""

    @property
    def justifying(self) -> Mapping[str, Sequence[tuple[int, int]]]:
        """By variable, the passages of the original that people marked to justify its code."""

    def rewritten(self, original: str) -> Self:
        """Make another text with the same cleaning, and no hints."""

    def hinted(self, hints: Hints) -> Self: ...


@dataclass(frozen=True)
class Blends:
    """Synthetic rows in feature space: `(1 - share) * features[first] + share * features[second]`."""

    first: np.ndarray
    second: np.ndarray
    share: np.ndarray


class Blender(Protocol):
    def __call__(self, features: object, targets: np.ndarray) -> Blends:
        """Plan rows for one variable from a dense or sparse matrix. Each has the code of its `first`."""


@dataclass(frozen=True)
class CodedSentences:
    """Sentence codes for the same variables as the documents."""

    texts: Sequence[TextLike]
    targets: np.ndarray
    documents: np.ndarray
    """The row of each sentence's document, or -1 for a sentence of a separate set."""


@dataclass(frozen=True)
class TrainingSet:
    texts: Sequence[TextLike]
    variables: Sequence[Variable]
    targets: np.ndarray
    """Rows x variables: the position of the code, or `NOT_CODED`."""
    groups: np.ndarray
    """Rows with one number stay on one side of every split. A synthetic row has its parent's."""
    parents: np.ndarray
    """The row that each synthetic row was made from, and -1 for a real one. Only real rows may score."""
    weigh_classes: bool = False
    """Set by `--balance weights`: give every code the same total weight."""
    blender: Blender | None = None
    """Set by `--balance smote`, for the system to apply to its own features."""
    sentences: CodedSentences | None = None
    uncoded: Sequence[TextLike] = ()
    """Texts of the archive without codes. None is a copy of a coded text, or in its group."""

    @property
    def real(self) -> np.ndarray:
        return self.parents < 0

    def coded_rows(self, column: int) -> np.ndarray:
        return np.flatnonzero(self.targets[:, column] != NOT_CODED)

    def take(self, rows: np.ndarray) -> Self:
        """Keep these rows, in whole groups, and the sentences that belong to no other."""
        position = np.full(len(self.texts) + 1, -1)  # the extra place maps -1 to -1
        position[rows] = np.arange(len(rows))
        sentences = self.sentences
        if sentences is not None:
            documents = position[sentences.documents]
            kept = np.flatnonzero((sentences.documents < 0) | (documents >= 0))
            texts = [sentences.texts[row] for row in kept.tolist()]
            sentences = CodedSentences(texts, sentences.targets[kept], documents[kept])
        return replace(
            self,
            texts=[self.texts[row] for row in rows],
            targets=self.targets[rows],
            groups=self.groups[rows],
            parents=position[self.parents[rows]],
            sentences=sentences,
        )


@dataclass(frozen=True)
class Curve:
    """A chart for the report, such as the loss by epoch."""

    title: str
    x_label: str
    x: Sequence[float]
    lines: Mapping[str, Sequence[float]]
    log_x: bool = False


@dataclass(frozen=True)
class TrainingLog:
    """What the report shows of how one variable was learned."""

    chosen: Mapping[str, Setting] = field(default_factory=dict)
    curves: Sequence[Curve] = ()
    notes: Sequence[str] = ()
    synthetic: Sequence[tuple[str, str]] = ()
    """A few originals, each beside a text made from it."""
