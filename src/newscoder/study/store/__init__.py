"""A study's SQLite database: the connection, its cells, and reading it as records."""

from newscoder.study.store.reading import read_records

__all__ = ["read_records"]
