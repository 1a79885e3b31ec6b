"""REFI-QDA, the exchange format of MAXQDA, NVivo and ATLAS.ti: projects (.qdpx) and codebooks (.qdc).

A code without subcodes is a variable of 0 and 1, and one with subcodes a variable that takes several of them.
What the format has no place for, such as a variable's kind, travels in the last line of a description.
"""

from newscoder.files.refi.reading import SUFFIXES, RefiProject, as_codebook, read_codebook, read_project
from newscoder.files.refi.writing import write_codebook, write_project

__all__ = [
    "SUFFIXES",
    "RefiProject",
    "as_codebook",
    "read_codebook",
    "read_project",
    "write_codebook",
    "write_project",
]
