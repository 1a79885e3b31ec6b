"""The people's codes behind the outputs, as plain sheets, from files or from a study's rounds."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newscoder.appendices.closing import codebook_of, options_of
from newscoder.appendices.outputs import Output
from newscoder.appendices.pseudonyms import Pseudonyms
from newscoder.core.codebook import Codebook
from newscoder.core.draw import PURPOSE, PURPOSES, Draw
from newscoder.core.errors import NewscoderError
from newscoder.core.run import filtering
from newscoder.core.sheet import Sheet, find_column
from newscoder.dataset.load_study import load_codes
from newscoder.files.study_folder import is_study
from newscoder.files.tables import is_table
from newscoder.sheets.export import codes_sheet, marks_tables
from newscoder.sheets.marks import is_table_of_marks
from newscoder.sheets.sources import expanded, read_sheets
from newscoder.study.records import READ, Records
from newscoder.study.store import read_records


@dataclass(frozen=True)
class CodedSheet:
    sheet: Sheet
    purpose: str
    """What its items were drawn for, or else "codes"."""
    draws: Sequence[Draw] = ()

    @property
    def is_marks(self) -> bool:
        return is_table_of_marks(self.sheet)


class HumanCodes:
    """Reads each source once."""

    def __init__(self, outputs: Sequence[Output], codebook: Codebook | None) -> None:
        self._codebook = codebook
        self._archive = [path for each in outputs if each.command == "code" for path in each.named("source")]
        self._sheets: dict[Path, list[CodedSheet]] = {}
        self._records: dict[Path, Records] = {}
        with filtering(lambda message: False):  # all was said when the files were used
            self.pseudonyms = Pseudonyms(name for output in outputs for name in self._coders(output))

    def records(self, study: Path) -> Records:
        if study not in self._records:
            self._records[study] = read_records(study)
        return self._records[study]

    def sheets(self, path: Path, reader: Output) -> list[CodedSheet]:
        """Read a source as the command that made `reader` did."""
        if not path.exists():
            raise NewscoderError("one of its sheets is no longer where it was")
        if path not in self._sheets:
            found = _rounds(self.records(path), str(path)) if is_study(path) else self._files(path, reader)
            self._sheets[path] = list(found)
        return self._sheets[path]

    def _files(self, path: Path, reader: Output) -> Iterator[CodedSheet]:
        """Words such as "Monday" mean nothing without their article, so a sheet is given as it was read."""
        options, book = options_of(reader), codebook_of(reader)
        if self._codebook and not book:  # the command knew the variables from the archive
            book = Codebook.of(self._codebook.variables)
        marked = [variable.name for variable in book.marked_variables] if book else []
        texts = reader.named("source") or reader.named("study") or self._archive
        for source in expanded([path]):
            sheets = read_sheets([source], options)
            if any(find_column(name, sheet.frame.columns) for sheet in sheets for name in marked):
                others = [each for each in texts if each != source and each.exists()]
                _, settled, _ = load_codes(source, book, options, source=others)
                yield from _rounds(settled.ballots.records, str(source))
            else:
                yield from map(_with_purpose, sheets)

    def _coders(self, output: Output) -> Iterator[str]:
        """In `agreement`, a sheet without a column of coders is named after its coder."""
        named = output.arguments.get("coders") or ()
        yield from [named] if isinstance(named, str) else named
        paths = [p for name in ("sheets", "codes", "known", "marks", "links") for p in output.named(name)]
        paths += [p for name in ("study", "source") for p in output.named(name) if is_study(p)]
        if output.command in ("train", "compare", "evaluate"):
            paths += [path for path in output.named("study") if is_table(path)]
        for path in paths:
            with suppress(NewscoderError):
                for sheet in (each.sheet for each in self.sheets(path, output)):
                    for name in sheet.frame["coder"].unique() if "coder" in sheet.frame else [sheet.name]:
                        if not Path(name).is_absolute():
                            yield name
                        elif output.command == "agreement":
                            yield Path(name).stem


def _with_purpose(sheet: Sheet) -> CodedSheet:
    stated = set(sheet.frame.get(PURPOSE, ())) & set(PURPOSES)
    return CodedSheet(sheet, stated.pop() if len(stated) == 1 else "codes")


def _rounds(records: Records, source: str) -> Iterator[CodedSheet]:
    """Give a sheet for each round that has codes, and the tables of marks of each."""
    whole, rounds = codes_sheet(records), records.readings["round"].to_numpy()
    is_read = (records.readings["state"] == READ).to_numpy()
    for number in np.unique(rounds[is_read]):
        each, among = records.rounds[number], rounds == number
        frame = whole[among & is_read if each.purpose not in ("pilot", "validation") else among]
        frame = frame[[name for name in frame if name in ("id", "coder") or (frame[name] != "").any()]]
        purpose = each.purpose if each.purpose in PURPOSES else "codes"
        yield CodedSheet(Sheet(f"{source}, round {number}", frame), purpose, [each.draw] if each.draw else [])
        for place, table in enumerate(marks_tables(records, among)):
            cells = table.astype(object).where(table.notna(), "").astype(str)
            yield CodedSheet(Sheet(f"{source}, round {number}, marks {place}", cells), purpose)
