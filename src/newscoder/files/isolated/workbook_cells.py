"""The cells of a workbook, as Python's values."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from newscoder.files.isolated.errors import DamagedError, ProtectedError, StrayCellError

TypedRow = tuple[int, list[Any]]

_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


@contextmanager
def _opened(data: bytes) -> Iterator[CalamineWorkbook]:
    try:
        yield CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        if "Cell limit exceeded" in str(error):
            raise StrayCellError from None
        raise (
            ProtectedError if isinstance(error, PasswordError) or _ENCRYPTED in data else DamagedError
        ) from None


def worksheets(data: bytes) -> Iterator[tuple[str, bool]]:
    """Give each one's name, and whether it is shown."""
    with _opened(data) as book:
        for sheet in book.sheets_metadata:
            yield (
                sheet.name,
                sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible,
            )


def rows(data: bytes, names: list[str], most: int | None) -> Iterator[tuple[str, list[TypedRow]]]:
    """Give the filled rows of some worksheets with their numbers, a few at a time."""
    with _opened(data) as book:
        for name in names:
            sheet = book.get_sheet_by_name(name)
            numbered = enumerate(sheet.iter_rows(), 1) if sheet.start else iter(())
            filled = islice((row for row in numbered if row[1].count("") < len(row[1])), most)
            while chunk := list(islice(filled, 200)):
                yield name, chunk
