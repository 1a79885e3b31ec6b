"""Tables of every format: read as batches of text, and written from batches."""

from newscoder.files.tables.reading import is_table, read_sheet, read_table, reconciled
from newscoder.files.tables.writing import check_table_path, write_table

__all__ = ["check_table_path", "is_table", "read_sheet", "read_table", "reconciled", "write_table"]
