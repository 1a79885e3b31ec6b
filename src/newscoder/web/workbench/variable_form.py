"""From the fields of the codebook's form to a variable."""

from dataclasses import replace

from pydantic import BaseModel

from newscoder.core.codes import as_number
from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Kind, Level, Per, Variable, code_key
from newscoder.values.numbers import parse_number


class VariableForm(BaseModel):
    name: str = ""
    old_name: str = ""
    is_new: bool = False
    version: int = 0
    """The one that the form was filled from."""
    kind: Kind = "category"
    per: Per = "item"
    label: str = ""
    definition: str = ""
    notes: str = ""
    level: Level = "nominal"
    multiple: bool = False
    only_if: str = ""
    positive: str = ""
    keywords: str = ""
    missing: str = ""
    recode: str = ""
    blank: str = ""
    tolerance: str = ""
    vague: str = ""
    code: list[str] = []
    code_was: list[str] = []
    """What each row's code was when the form was filled."""
    code_label: list[str] = []
    code_definition: list[str] = []
    code_examples: list[str] = []

    def variable(self, old: Variable | None) -> Variable:
        """The form has the fields of every kind, and only those of the chosen one count."""
        uncodable = dict(_pairs(self.missing))
        variable = Variable(
            " ".join(self.name.split()),
            (),
            kind=self.kind,
            per=self.per,
            label=self.label.strip(),
            definition=plain(self.definition),
            multiple=self.multiple and self.kind != "passage",
            only_if=self.only_if.strip(),
            keywords=_listed(self.keywords),
            missing=tuple(uncodable),
            uncodable=uncodable,
            blank=self.blank.strip(),
        )
        if old and old.kind == self.kind:  # the form has no fields for these
            examples = {} if old.codes else old.examples
            variable = replace(variable, decimal=old.decimal, groups=old.groups, examples=examples)
        if self.kind == "category":
            return self._with_codes(variable)
        if self.kind == "number":
            variable = replace(variable, vague=self._vague_numbers())
        return self._with_tolerance(variable) if self.kind in ("number", "date", "place") else variable

    def earlier_codes(self) -> dict[str, str]:
        rows = zip(self.code, self.code_label, self.code_was, strict=False)
        return {_code(code, label): was for code, label, was in rows if was}

    def _with_codes(self, variable: Variable) -> Variable:
        cells = zip(self.code, self.code_label, self.code_definition, self.code_examples, strict=False)
        rows = [[cell.strip() for cell in row] for row in cells if any(map(str.strip, row))]
        codes = [_code(code, label) for code, label, _, _ in rows]
        if len(codes) < 2 or not all(codes):
            raise NewscoderError("A variable needs at least two codes, and each row needs its code.")
        if len(set(map(code_key, codes))) < len(codes):
            raise NewscoderError("A code is listed twice. Letter case does not count.")
        if self.multiple and any(";" in code for code in codes):
            raise NewscoderError("Where several codes can be chosen, none may hold a semicolon.")

        def column(place: int) -> dict[str, str]:
            return {code: row[place] for code, row in zip(codes, rows, strict=True) if row[place]}

        return replace(
            variable,
            codes=tuple(codes),
            positive=self.positive.strip() or None,
            code_labels=column(1),
            code_definitions={code: plain(text) for code, text in column(2).items()},
            examples={
                code: tuple(filter(None, map(str.strip, text.splitlines())))
                for code, text in column(3).items()
            },
            level=self.level,
            recode=dict(_pairs(self.recode)),
        )

    def _vague_numbers(self) -> dict[str, tuple[float, float]]:
        found = {}
        for line in filter(str.strip, self.vague.splitlines()):
            words, _, limits = line.partition("=")
            if not (words.strip() and (number := parse_number(limits.replace(" ", "")))):
                raise NewscoderError(f'Cannot read "{line[:60]}". Write it as in: hundreds = 200..999')
            found[words.strip()] = number.low, number.high
        return found

    def _with_tolerance(self, variable: Variable) -> Variable:
        typed = self.tolerance.strip()
        number, is_share = as_number(typed.removesuffix("%") or "0"), typed.endswith("%")
        if number is None or number < 0 or (is_share and self.kind != "number"):
            raise NewscoderError("The tolerance is a number such as 2 or, for numbers, a share such as 10%.")
        return (
            replace(variable, relative_tolerance=number / 100)
            if is_share
            else replace(variable, tolerance=number)
        )


def _code(code: str, label: str) -> str:
    return " ".join(code.split() or label.split())


def plain(text: str) -> str:
    """A browser sends a line break as two characters."""
    return text.replace("\r\n", "\n").strip()


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.replace("\n", ",").split(","))))


def _pairs(text: str) -> list[tuple[str, str]]:
    """Read "3=2, 4=2". What follows a label's comma belongs to that label."""
    pairs: list[tuple[str, str]] = []
    for line in text.splitlines():
        for place, part in enumerate(_listed(line)):
            key, sign, value = part.partition("=")
            if place and not sign and pairs[-1][1] and as_number(key) is None:
                pairs[-1] = pairs[-1][0], f"{pairs[-1][1]}, {key}"
            else:
                pairs.append((key.strip(), value.strip()))
    return pairs
