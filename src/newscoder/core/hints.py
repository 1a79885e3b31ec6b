"""A second machine coder: what it is asked, what it answers, and what is noted of that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self


@dataclass(frozen=True, slots=True)
class Hint:
    """Another machine's answer for one variable of one text."""

    code: str
    probabilities: Mapping[str, float] = field(default_factory=dict)
    """Its own, for the codes of which it tells. The other codes share the rest."""
    evidence: tuple[int, int] = (0, 0)
    """Where its quotation was found in the text."""

    def distribution(self, codes: Sequence[str]) -> list[float] | None:
        if not self.probabilities:
            return None
        rest = max(1 - sum(self.probabilities.values()), 0) / max(len(codes) - len(self.probabilities), 1)
        return [self.probabilities.get(code, rest) for code in codes]


Hints = Mapping[str, Hint]
"""For one text, by variable. An abstention has no entry."""


@dataclass(frozen=True)
class HintQuestion:
    """A variable whose answers a language model is to find in a text."""

    name: str
    definition: str = ""
    many: bool = True
    """False if there is at most one answer."""
    per_event: bool = False
    codes: tuple[str, ...] = ()
    """If given, the answers are among these, and are no words of the text."""


@dataclass(frozen=True)
class Passage:
    """One answer to a `HintQuestion`: words that were found in the text, or a code."""

    variable: str
    event: int | None = None
    """From 1."""
    span: tuple[int, int] | None = None
    code: str = ""


@dataclass(frozen=True)
class Prompt:
    """All that a language model is asked, apart from the text. It is saved, and so holds no address."""

    model: str
    instructions: str
    codes: Mapping[str, tuple[str, ...]] = field(hash=False)
    """By variable."""
    quotes: bool = False
    """It is asked for a quotation beside each code."""
    questions: tuple[HintQuestion, ...] = ()
    """A prompt for passages and events has these, and no `codes`."""


@dataclass(frozen=True)
class Usage:
    """The answers that a result rests on, whether they were paid for now or earlier."""

    texts: int = 0
    shortened: int = 0
    """Texts that were too long for the server, and of which it read chosen passages."""
    abstained: int = 0
    """Texts for which a code is missing after the second try."""
    served: tuple[str, ...] = ()
    """The server's own names for the model."""
    dates: tuple[str, ...] = ()
    temperatures: tuple[str, ...] = ()
    with_logprobs: int = 0
    filtered: int = 0
    """Of the abstentions, those that a content filter caused."""

    def __add__(self, other: Self) -> "Usage":
        return Usage(
            self.texts + other.texts,
            self.shortened + other.shortened,
            self.abstained + other.abstained,
            tuple(sorted({*self.served, *other.served})),
            tuple(sorted({*self.dates, *other.dates})),
            tuple(sorted({*self.temperatures, *other.temperatures})),
            self.with_logprobs + other.with_logprobs,
            self.filtered + other.filtered,
        )


@dataclass(frozen=True)
class Coder:
    """Who gave the answers. Nothing is known of the coder behind a table from elsewhere."""

    model: str = ""
    prompt_digest: str = ""
    usage: Usage = Usage()


@dataclass(frozen=True)
class AskedModel(Coder):
    """A language model that a result rests on."""

    prompt: str = ""
    gives_hints: bool = False
    """If not, the codes are its own."""


@dataclass(frozen=True)
class HintScores:
    """The coder that a variable's scores were measured with, and what its hints did for them."""

    coder: Coder
    share: float = 1
    """The setting of the gate."""
    asked: float = 1
    """The share of the scored texts that the gate let through."""
    lacking: float = 0
    """The share of those that had no hint."""
    shares: tuple[float, ...] = ()
    """Settings of the gate, from 0. The last is 1 if every text was asked about."""
    macro_f1: tuple[float | None, ...] = ()
    alpha: tuple[float | None, ...] = ()
    """For each of `shares`."""
    hints_macro_f1: float | None = None
    hints_alpha: float | None = None
    """Of the hints alone, if every text was asked about."""


class Asker(Protocol):
    """Gets a language model's answers. `newscoder.llm.session.Session` is the implementation."""

    def ask(self, prompt: Prompt, texts: Sequence[str]) -> list[Hints]: ...

    def find(self, prompt: Prompt, texts: Sequence[str]) -> list[tuple[Passage, ...] | None]:
        """Give each text's answers to `Prompt.questions`, or None for an abstention."""

    def take_usage(self) -> dict[str, Usage]:
        """Give, by model and prompt, what was answered since the last call of this."""
