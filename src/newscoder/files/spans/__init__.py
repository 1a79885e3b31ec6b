"""The passages that people marked in other programs, to and from a table of marks."""

from newscoder.files.spans.reading import read_spans
from newscoder.files.spans.writing import write_spans

__all__ = ["read_spans", "write_spans"]
