"""These have moved to `newscoder.study.store.database`."""

from newscoder.files.study_folder import DATABASE
from newscoder.study.store.database import Database, StorageError, now

__all__ = ["DATABASE", "Database", "StorageError", "now"]
