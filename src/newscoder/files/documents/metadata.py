"""`--metadata`: a table of more columns, joined to the documents by id."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.core.document import RESERVED_COLUMNS, Document, id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.sheet import find_column
from newscoder.files.tables import read_table


class Metadata:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        self._rows: dict[str, dict[str, str]] = {}
        self._blank: dict[str, str] = {}
        self._joined = 0
        self._lacking: list[str] = []
        # --worksheet and --text-column speak of the source.
        for frame in read_table(path, replace(options, worksheet=None, text_column=None)):
            if "id" not in frame:
                raise NewscoderError(
                    f'{path} has no column "id" to join it by. It has: {some(frame.columns, 12)}.',
                    "Rename the column of ids, or name it with --id-column.",
                )
            columns = [column for column in frame.columns if column not in ("id", "text")]
            self._blank |= dict.fromkeys(columns, "")
            for line, identifier, cells in zip(
                frame.index, frame["id"], frame[columns].to_numpy(), strict=True
            ):
                row = {column: cell for column, cell in zip(columns, cells, strict=True) if cell}
                if identifier.strip() and self._rows.setdefault(id_key(identifier), row) != row:
                    raise NewscoderError(
                        f'{path}, row {line}: the id "{identifier}" has an earlier row with other values. '
                        "Keep one row for each id."
                    )

    def join(self, document: Document) -> Document:
        """A filled cell of the table replaces what the reader found."""
        return replace(document, meta={**self._blank, **document.meta, **self._row(document.id)})

    def join_rows(self, coded: pd.DataFrame) -> None:
        """Add the columns to a coded table. It keeps those that it has, which may hold a machine's codes."""
        rows = [self._row(name) for name in coded["id"].tolist()]
        for column in self._blank:
            if column in RESERVED_COLUMNS or not find_column(column, coded.columns):
                cells = coded[column].tolist() if column in coded else [""] * len(rows)
                coded[column] = [row.get(column, cell) for row, cell in zip(rows, cells, strict=True)]

    def _row(self, name: str) -> dict[str, str]:
        row = self._rows.get(id_key(name))
        if row is None:
            self._lacking.append(name)
        self._joined += row is not None
        return row or {}

    def report(self) -> None:
        if self._lacking and not self._joined:
            raise NewscoderError(
                f"No id in {self._path} is that of a document. It has {some(self._rows, 3)}, and the "
                f"documents have {some(self._lacking, 3)}. Spell them alike, without a file's extension."
            )
        if self._lacking:
            warn(
                f"{self._path} has no row for {count(len(self._lacking), 'document')}: "
                f"{some(self._lacking)}. Add them, or their cells stay blank."
            )
