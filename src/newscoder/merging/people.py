"""People's settled codes for the items of an archive, as `merge` writes them."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from newscoder.archive.coded_sheets import CodedSheets
from newscoder.core.document import id_key
from newscoder.core.eligibility import eligible
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import warn
from newscoder.core.variable import Variable, code_key
from newscoder.study.records import Records
from newscoder.study.settling import settle


class PeoplesCodes:
    """Each matrix is items x variables."""

    def __init__(self, sheets: CodedSheets, records: Records, variables: Sequence[Variable]) -> None:
        self._sheets, self._records, self._asked = sheets, records, {v.name: v for v in variables}
        self.settled = settled = settle(records, variables)
        self.ids, self.variables = settled.ids, settled.variables
        self.keys = list(map(id_key, self.ids))
        undecided = settled.disputed & ~settled.decided & ~settled.ruled_out
        for place, variable in enumerate(self.variables):
            disagree = f'The sheets disagree in "{variable.name}"'
            for items, cause, consequence in (
                (undecided & ~settled.tied, disagree, "The majority's code counts."),
                (settled.tied, disagree, "With no majority, the archive's code stays. Settle them first."),
                (
                    settled.violations,
                    f'"{variable.name}" has a code although {variable.only_if} does not hold',
                    "It is left blank there.",
                ),
            ):
                if ids := settled.ids_where(items[:, place]):
                    warn(f"{cause} on {count(len(ids), 'item')}: {some(ids, 10)}. {consequence}")

    @cached_property
    def cells(self) -> np.ndarray:
        """The code as it is written, the one for "cannot be coded", or ""."""
        settled = self.settled
        cells = np.full(settled.codes.shape, "", dtype=object)
        for place, variable in enumerate(self.variables):
            cells[:, place] = np.array([*variable.codes, ""], dtype=object)[settled.codes[:, place]]
            if (uncodable := settled.uncodable[:, place] & ~settled.ruled_out[:, place]).any():
                answers = settled.ballots.answers(*filter(None, [variable.name, variable.choice_of]))
                source = self._records.variable(variable.choice_of or variable.name) or variable
                answers = answers[answers["value"].isin(source.uncodable)]
                items = settled.ballots.item[answers["ballot"]]
                cells[items[uncodable[items]], place] = answers["value"].to_numpy()[uncodable[items]]
        return cells

    @cached_property
    def ruled_in(self) -> np.ndarray:
        """Mark where by the people's codes a variable's `only_if` holds."""
        columns = [eligible(v, self.variables, self.settled.codes) & bool(v.only_if) for v in self.variables]
        return np.array(columns, dtype=bool).reshape(self.settled.codes.shape[::-1]).T

    def check_codes(self, variable: Variable, model_codes: Collection[str]) -> None:
        """Refuse a code that is neither listed nor ever given by another classifier.

        It is most likely a slip, but one that gave a single code has not shown the others.
        """
        given = set(map(code_key, [*model_codes, *self._asked[variable.name].codes]))
        unknown = [code for code in variable.codes if code_key(code) not in given]
        known = [code for code in variable.codes if code not in unknown]
        if unknown and len(known) > 1 and variable.level != "interval":
            annotations = self._records.annotations.iloc[self._records.rows_of(variable.name)]
            reading = int(annotations["reading"][annotations["value"] == unknown[0]].iloc[0])
            others = f", and elsewhere {some(unknown[1:])}" if len(unknown) > 1 else ""
            raise NewscoderError(
                f'{self._sheets.place(reading)}: "{variable.name}" has the unknown code '
                f"{unknown[0]}{others}. Its codes are {some(known, 12)}. Correct the sheet.",
                'Name a code that means "not coded" with --missing, or list a new one in a --codebook.',
            )
