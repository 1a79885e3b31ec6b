"""`read` for other programs: texts with their marks for doccano or REFI-QDA, and codebooks to and from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from newscoder.core.codebook import Codebook
from newscoder.core.document import Document, id_key
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import column_key
from newscoder.corpus.options import CorpusOptions
from newscoder.files import refi
from newscoder.files.codebook import read_codebook, write_codebook
from newscoder.files.output import check_output, replacing, write_sidecar
from newscoder.files.sources import Sources, listed
from newscoder.files.spans import write_spans
from newscoder.sheets.export import marks_tables
from newscoder.sheets.importing import read_records
from newscoder.sheets.marks import guessed_variable
from newscoder.sheets.sources import open_codes

CODEBOOKS = (".qdc", ".toml")


@dataclass(frozen=True)
class WrittenCodebook:
    """What `read` made of a codebook."""

    out: Path
    variables: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"out": str(self.out), "variables": self.variables}


def convert_codebook(source: Sources, out: Path, force: bool) -> WrittenCodebook:
    first, *others = listed(source)
    if others or isinstance(first, pd.DataFrame):
        raise NewscoderError(f"{out.name} is a codebook, so give one codebook or .qdpx project to read.")
    codebook = read_codebook(str(first))
    if not codebook.variables:
        raise NewscoderError(f"{first} has no variables to write. Add a [variables.NAME] table for each.")
    check_output(out, force)
    with replacing(out) as new:
        if out.suffix.lower() == ".qdc":
            refi.write_codebook(new, codebook.variables, codebook.notes)
        else:
            write_codebook(Codebook(codebook.variables, notes=codebook.notes), new)
    write_sidecar(out, {})
    return WrittenCodebook(out, [variable.name for variable in codebook.variables])


def is_export(out: Path | None, options: CorpusOptions) -> bool:
    """Is `out` for another program? Refuse marks and a codebook that would go nowhere."""
    suffix, has_marks = out.suffix.lower() if out else "", bool(listed(options.marks))
    if suffix == ".qdpx" or (suffix == ".jsonl" and has_marks):
        if has_marks and options.unit != "document":
            raise NewscoderError("Marks belong to whole texts.", "Leave out --unit, or --marks.")
        return True
    if has_marks or options.codebook:
        raise NewscoderError(
            "Marks and a codebook go only into an export for another program.",
            "End --out with .qdpx for MAXQDA, NVivo or ATLAS.ti, or give --marks and .jsonl for doccano.",
        )
    return False


def write_export(path: Path, frames: Iterable[pd.DataFrame], options: CorpusOptions) -> None:
    rows = (row for frame in frames for row in frame.to_dict("records"))
    documents = {id_key(row["id"]): Document(row["id"], row["text"], row) for row in rows}
    codebook = read_codebook(options.codebook) if options.codebook else Codebook()
    variables, marks = list(codebook.variables), pd.DataFrame(columns=["coder"])
    if sources := listed(options.marks):
        pool = open_codes(None, StudyOptions(), codebook, marks=sources, texts=documents.values)
        if not (is_kept := pd.Series(pool.keys).isin(documents).to_numpy()).any():
            raise NewscoderError(
                f"The texts and {pool.name} have no id in common. Give the texts that were marked."
            )
        pool = pool.keep(is_kept)
        listed_names = {column_key(variable.name) for variable in variables}
        variables += [
            guessed_variable(pool, name) for name in pool.marked_names if column_key(name) not in listed_names
        ]
        marks = pd.concat([marks, *marks_tables(read_records(pool, variables, documents))])
    if len(marks):  # a table without coders has its path for one
        stems = {name: PurePath(name).stem for name in pool.rows.index.get_level_values(0).unique()}
        marks["coder"] = marks["coder"].replace(stems)
    write_spans(path, list(documents.values()), marks, variables)
