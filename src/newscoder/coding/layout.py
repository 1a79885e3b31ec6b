"""Which columns a coded archive has, and what they are called."""

import json
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from newscoder.coding.options import CodeOptions
from newscoder.core.coded import Unit
from newscoder.core.columns import CONFIDENCE, EVIDENCE, HUMAN, SOURCE, probability_column
from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import remark
from newscoder.core.sheet import chosen
from newscoder.core.variable import Variable
from newscoder.model.predictor import Predictor


@dataclass(frozen=True, kw_only=True)
class Layout:
    variables: tuple[Variable, ...]
    unit: Unit
    evidence: bool
    probabilities: bool
    with_text: bool
    marked: tuple[Variable, ...] = ()
    """The variables of the table of marks."""

    @classmethod
    def of(cls, model: Predictor, options: CodeOptions, with_marks: bool) -> Self:
        names = [variable.name for variable in (*model.variables, *model.marked_variables)]
        wanted = chosen(options.variables, names, "The model") or names
        marked = tuple(variable for variable in model.marked_variables if variable.name in wanted)
        if with_marks and not marked:
            raise NewscoderError(
                "None of these variables is a passage, number, date, place or event, so there are no marks.",
                "Leave out --marks-out, or train with --marks.",
            )
        if with_marks and options.unit != "document":
            raise NewscoderError("Marks are found in whole documents.", "Leave out --unit or --marks-out.")
        if marked and not with_marks:
            cause = f"The answers for {some(variable.name for variable in marked)} go to a table of marks."
            if options.variables or not model.variables:
                raise NewscoderError(cause, "Name it with --marks-out FILE.")
            remark(f"{cause} Without --marks-out FILE they are left out.")
        return cls(
            variables=tuple(variable for variable in model.variables if variable.name in wanted),
            unit=options.unit,
            evidence=options.evidence,
            probabilities=options.probabilities,
            with_text=options.with_text,
            marked=marked if with_marks else (),
        )

    def __post_init__(self) -> None:
        for name, times in Counter([*self.leading, *self.trailing]).items():
            if times > 1:
                raise NewscoderError(
                    f'Two columns of the output would be called "{name}".',
                    "Choose other variables with -v, or rename that one and train again.",
                )

    @property
    def key(self) -> str:
        """Tell it from any other layout of the same model."""
        key = {**vars(self), "variables": [variable.name for variable in self.variables]}
        if marked := key.pop("marked"):
            key["marked"] = [variable.name for variable in marked]
        return json.dumps(key)

    @property
    def leading(self) -> list[str]:
        """The columns before the metadata."""
        return ["id"] if self.unit == "document" else ["id", self.unit, "start", "end"]

    @property
    def trailing(self) -> list[str]:
        names = ["text"] if self.with_text else []
        for variable in self.variables:
            names += [variable.name, variable.name + CONFIDENCE]
            if self.probabilities:
                names += [probability_column(variable.name, code) for code in variable.codes]
            if self.evidence:
                names.append(variable.name + EVIDENCE)
        return names

    def metadata_names(self, columns: Sequence[str], known: Collection[str]) -> dict[str, str]:
        """Name the source's columns so that none is lost, or mistaken for the model's code.

        `known` are all the model's variables, coded now or not. A source's column of such a name holds
        human codes, unless a confidence beside it shows them to be an earlier model's.
        """
        variables = {name.casefold() for name in known}
        ours = variables | {name.casefold() for name in (*self.leading, *self.trailing)}
        theirs = {column.casefold() for column in columns}
        taken, names = ours | theirs, {}
        for column in columns:
            name = column
            if (key := column.casefold()) in ours:
                name += HUMAN if key in variables and key + CONFIDENCE not in theirs else SOURCE
                while name.casefold() in taken:
                    name += SOURCE
                taken.add(name.casefold())
            names[column] = name
        return names
