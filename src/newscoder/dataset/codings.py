"""The sheets' answers one by one, for a study that goes on in a database."""

from newscoder.core.coding import Coding
from newscoder.core.document import COMMENT
from newscoder.core.options import StudyOptions
from newscoder.dataset.load_study import CodebookLike, study_settings
from newscoder.files.sources import Sources, listed
from newscoder.sheets.export import codes_sheet
from newscoder.sheets.importing import read_records
from newscoder.sheets.sources import open_codes


def read_codings(
    sheets: Sources, codebook: CodebookLike = None, options: StudyOptions | None = None
) -> list[Coding]:
    """Give each coder's last answers in the codebook's spelling. A comment is the variable `comment`."""
    book, settings = study_settings(codebook, options or StudyOptions(), listed(sheets))
    records = read_records(open_codes(sheets, settings, book), book.variables)
    rows = codes_sheet(records).to_dict("records")
    names = [*(variable.name for variable in records.variables), COMMENT]
    found = [
        Coding(row["id"], name, row[name], row["coder"], bool(is_machine))
        for row, is_machine in zip(rows, records.is_machine, strict=True)
        for name in names
        if row.get(name)
    ]
    return list(dict.fromkeys(found))
