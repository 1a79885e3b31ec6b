"""The protocol that every system follows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from newscoder.core.context import Context
from newscoder.core.prediction import Prediction
from newscoder.core.training_set import TextLike, TrainingLog, TrainingSet
from newscoder.core.variable import Variable


@dataclass(frozen=True)
class State:
    """A fitted system as plain data: JSON and numeric arrays, with no training text."""

    facts: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)


class Fitted(Protocol):
    @property
    def logs(self) -> Mapping[str, TrainingLog]:
        """By variable, for the report. They need not survive saving."""

    def predict(self, texts: Sequence[TextLike], context: Context, evidence: bool) -> dict[str, Prediction]:
        """Code one or more texts, by variable. A text's result does not depend on the others."""

    def state(self) -> State: ...


@runtime_checkable
class CrossFitted(Protocol):
    @property
    def out_of_fold(self) -> Mapping[str, Prediction]:
        """By variable, for every training row, from scores that the row had no part in."""


class System(ABC):
    """A way to learn variables.

    A system is a frozen dataclass. Its fields are its settings, and `model` takes the MODEL of NAME:MODEL.
    """

    slow: ClassVar[bool] = False
    """Fitting takes so long that `train` scores one held-out part, and not every fold."""
    learns: ClassVar[bool] = True
    """False for a system that needs no coded examples."""
    blends: ClassVar[bool] = False
    """It applies `TrainingSet.blender`, so SMOTE works with it."""
    uses_keywords: ClassVar[bool] = False
    """It takes `Variable.keywords` as features."""
    uses_sentences: ClassVar[bool] = False
    """It learns from `TrainingSet.sentences`."""
    uses_uncoded: ClassVar[bool] = False
    """It learns from `TrainingSet.uncoded`."""
    asks: ClassVar[bool] = False
    """Its codes are the answers to `Recipe.prompt`."""
    pace: ClassVar[float] = 4e6
    """Roughly how many characters one core codes in a second. It sizes the shards of an archive."""
    uses_device: ClassVar[bool] = False
    """It runs on a GPU where there is one."""

    def check(self, variables: Sequence[Variable], context: Context) -> None:  # noqa: B027
        """Raise now what would stop `fit` later, and fetch any pretrained model."""

    def prepare(self, texts: Sequence[TextLike], context: Context) -> None:  # noqa: B027
        """Do once the work on these texts that needs no codes, before several fits share it."""

    def seconds_to_prepare(self, texts: Sequence[TextLike], context: Context) -> float:
        """Guess the time of `prepare` with an empty cache."""
        return 0

    @abstractmethod
    def describe(self) -> str:
        """Name the method in a noun phrase, for the methods paragraph of a paper."""

    @abstractmethod
    def seconds(self, data: TrainingSet, context: Context) -> float:
        """Guess the time of one `fit`, to within a factor of three."""

    @abstractmethod
    def fit(self, data: TrainingSet, context: Context) -> Fitted:
        """Learn every variable of `data` from its coded rows. In a fold, a code may have no example."""

    @abstractmethod
    def restore(self, variables: Sequence[Variable], state: State) -> Fitted:
        """Undo `Fitted.state`."""
