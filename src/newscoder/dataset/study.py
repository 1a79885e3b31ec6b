"""Documents joined with their codes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from newscoder.core.codes import meant_codes
from newscoder.core.document import Document
from newscoder.core.eligibility import only_eligible
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.scores import Agreement
from newscoder.core.sheet import column_key
from newscoder.core.variable import MIN_EXAMPLES, NOT_CODED, Variable, code_key
from newscoder.sheets.ambiguity import Doubt
from newscoder.study.marks import MARK_COLUMNS
from newscoder.study.records import new_spellings
from newscoder.study.settling import SharedItems


@dataclass(frozen=True)
class Summary:
    """What was taken as what, and what was left out and why."""

    lines: tuple[str, ...] = ()
    """The whole account, as sentences for the user."""
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Columns that are no variables, each with the reason."""
    texts_without_codes: tuple[str, ...] = ()
    codes_without_text: tuple[str, ...] = ()
    empty_texts: tuple[str, ...] = ()
    ties: Mapping[str, int] = field(default_factory=dict)
    repeats: tuple[str, ...] = ()
    """Ids that one coder entered more than once."""
    violations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By variable, the ids at which a coder gave a code although its `only_if` was not met."""
    doubts: Sequence[Doubt] = ()
    """What can be read in two ways. Only `audit` goes on where there is any."""


@dataclass(frozen=True)
class Study:
    documents: Sequence[Document]
    """Those with a text and a row of codes. Their metadata holds the sheets' other columns too."""
    variables: Sequence[Variable]
    """Those with one code for each item."""
    targets: np.ndarray
    """Documents x variables: the position of the human code in `Variable.codes`, or `NOT_CODED`."""
    summary: Summary = field(default_factory=Summary)
    codings: SharedItems | None = None
    weights: np.ndarray | None = None
    """Each document's `sample_weight`, where the sheet has them."""
    machine_targets: np.ndarray | None = None
    """Like `targets`, for the codes that a machine gave. They may teach, but never give a score."""
    files_read: tuple[Path, ...] = ()
    marked_variables: Sequence[Variable] = ()
    """Passages, numbers, dates, places and free text, and all that is asked for each event."""
    marks: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=MARK_COLUMNS))
    """People's settled marks for those, and the passages that justify codes."""
    read: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Documents x marked variables: whether people read it for that. Then no mark means "nothing here"."""
    marks_agreement: Mapping[str, Agreement] = field(default_factory=dict)
    """People against each other, for each marked variable that several of them read."""
    uncoded: Sequence[Document] = ()
    """A sample of the source's texts that no sheet has."""

    @property
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each item, with its metadata, its text and the people's code for each variable."""
        codes = {
            variable.name: np.array([*variable.codes, None], dtype=object)[column]
            for variable, column in zip(self.variables, self.targets.T, strict=True)
        }
        rows = [{"id": each.id, **each.meta, "text": each.text} for each in self.documents]
        return pd.concat(
            [pd.DataFrame(rows).drop(columns=list(codes), errors="ignore"), pd.DataFrame(codes)], axis=1
        )

    def __repr__(self) -> str:
        names = [variable.name for variable in (*self.variables, *self.marked_variables)]
        return f"<Study of {count(len(self.documents), 'item')}: {some(names, 12)}>"

    def _repr_html_(self) -> str:
        rows = [
            (
                v.name,
                counts.sum(),
                some((f"{v.describe(c)}: {n:,}" for c, n in zip(v.codes, counts, strict=True)), 12),
            )
            for v in self.variables
            for counts in [self.counts(v)]
        ]
        with pd.option_context("display.max_colwidth", None):
            table = pd.DataFrame(rows, columns=["variable", "coded", "items by code"]).to_html(index=False)
        return "".join(f"<p>{escape(line)}</p>" for line in self.summary.lines) + table

    def counts(self, variable: Variable) -> np.ndarray:
        """Count the examples of each code."""
        column = self.targets[:, self.variables.index(variable)]
        return np.bincount(column[column != NOT_CODED], minlength=len(variable.codes))

    def is_learnable(self, variable: Variable) -> bool:
        return int((self.counts(variable) >= MIN_EXAMPLES).sum()) >= 2

    def column(self, name: str) -> list[str]:
        """Give a column of metadata, named in any letter case."""
        known = {key.casefold(): key for document in self.documents for key in document.meta}
        if (key := known.get(name.casefold())) is None:
            advice = suggest(name, known.values()) if known else "It has only texts and codes."
            raise NewscoderError(f'The study has no column "{name}". {advice}')
        return [document.meta.get(key, "") for document in self.documents]

    def counterpart(self, variable: Variable) -> Variable | None:
        """Find the study's variable of that identity or name, whose codes may differ."""
        same = [ours for ours in self.variables if ours.identity == variable.identity]
        named = [ours for ours in self.variables if column_key(ours.name) == column_key(variable.name)]
        return next(iter(same + named), None)

    def codes_in_use(self, variable: Variable) -> list[str]:
        """Give the codes that people used, each as `variable` would have it."""
        if not (ours := self.counterpart(variable)):
            return []
        meant = _meant(ours, variable)
        spelling = {
            code_key(code): code for code in (*ours.codes, *variable.recode.values(), *variable.codes)
        }
        used = (meant[code] for code, n in zip(ours.codes, self.counts(ours), strict=True) if n)
        return [spelling.get(key, key) for key in dict.fromkeys(used)]

    def recoded(self, variables: Sequence[Variable]) -> Self:
        """Take another study's or a model's variables, and number the codes as those do."""

        def renumber(codes: np.ndarray) -> np.ndarray:
            targets = np.full((len(self.documents), len(variables)), NOT_CODED)
            for column, variable in enumerate(variables):
                if ours := self.counterpart(variable):
                    position = {code_key(code): place for place, code in enumerate(variable.codes)}
                    places = [position.get(key, NOT_CODED) for key in _meant(ours, variable).values()]
                    targets[:, column] = np.array([*places, NOT_CODED])[codes[:, self.variables.index(ours)]]
            return only_eligible(variables, targets, unknown=True)

        return self._with_codes(renumber, variables=list(variables))

    def take(self, rows: np.ndarray) -> Self:
        """Keep the documents at these positions."""
        documents = [self.documents[row] for row in rows]
        return self._with_codes(
            lambda codes: codes[rows],
            documents=documents,
            marks=self.marks[self.marks["id"].isin([document.id for document in documents])],
            read=self.read.iloc[rows] if len(self.read) else self.read,
            weights=None if self.weights is None else self.weights[rows],
        )

    def only(self, variables: Sequence[Variable]) -> Self:
        columns = [self.variables.index(variable) for variable in variables]
        return self._with_codes(lambda codes: codes[:, columns], variables=list(variables))

    def _with_codes(self, change: Callable[[np.ndarray], np.ndarray], **changes: Any) -> Self:
        machines = None if self.machine_targets is None else change(self.machine_targets)
        return replace(self, targets=change(self.targets), machine_targets=machines, **changes)


def _meant(ours: Variable, theirs: Variable) -> dict[str, str]:
    """Give the key of what each of our codes is among theirs, which may be from before a renumbering."""
    spelled = [new_spellings(ours, theirs).get(code, code) for code in ours.codes]
    meant = meant_codes(spelled, theirs)
    return {code: meant[spelling] for code, spelling in zip(ours.codes, spelled, strict=True)}
