"""Read and write a person's answers, in the spelling of a version of the codebook."""

from collections.abc import Iterable, Mapping, Sequence

from newscoder.project import codebooks
from newscoder.project.project import Project
from newscoder.study.store.cells import TAKEN_BACK, decode, encode, spelled
from newscoder.study.store.cells import StoredMark as Mark
from newscoder.study.store.database import now

__all__ = ["ITEM", "Cells", "Mark", "append", "codes_of", "of_codes", "read", "write"]

ITEM = 0
"""In place of an event's number: the item itself."""

Cells = Mapping[tuple[int, str], Sequence[Mark]]
"""By event and variable. No mark takes an answer back, and an empty one says "nothing here"."""


def read(project: Project, assignment: int, version: int | None = None) -> dict[tuple[int, str], list[Mark]]:
    """Leave out what this version cannot say, such as a code that it does not have."""
    book = codebooks.latest(project) if version is None else codebooks.at(project, version)
    variables = {variable.identity: variable for variable in book.variables}
    rows = project.all("SELECT event, variable, cell FROM answers WHERE assignment_id = ?", [assignment])
    return {
        (event, variables[identity].name): marks
        for event, identity, cell in rows
        if identity in variables and (marks := decode(variables[identity], cell))
    }


def write(project: Project, assignment: int, cells: Cells, version: int, note: str = "") -> None:
    """Add a coding for each cell that is new. The same answer under a newer codebook is new."""
    variables = {variable.name: variable for variable in codebooks.at(project, version).variables}
    rows = project.all("SELECT * FROM answers WHERE assignment_id = ?", [assignment])
    stored = {(row["event"], row["variable"]): (row["cell"], row["version"]) for row in rows}
    new = []
    for (event, name), marks in cells.items():
        identity, cell = variables[name].identity, encode(variables[name], marks)
        old_cell, old_version = stored.get((event, identity), (TAKEN_BACK, version))
        if cell != old_cell or version > old_version:
            new.append((assignment, event, identity, cell, version))
    append(project, new, note)


def append(project: Project, codings: Iterable[tuple[int, int, str, str, int]], note: str = "") -> None:
    """Add codings as they are stored: assignment, event, the variable's identity, cell and version."""
    time = now()
    project.run_many(
        """INSERT INTO codings (assignment_id, event, variable, cell, version, time, note)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [(*coding, time, note) for coding in codings],
    )


def codes_of(project: Project, assignment: int, version: int | None = None) -> dict[str, str]:
    """Give the item's categories as a sheet has them."""
    book = codebooks.latest(project) if version is None else codebooks.at(project, version)
    categories = {variable.name: variable for variable in book.variables if not variable.is_marked}
    return {
        name: spelled(categories[name], marks)
        for (_, name), marks in read(project, assignment, version).items()
        if name in categories
    }


def of_codes(project: Project, codes: Mapping[str, str], version: int) -> dict[tuple[int, str], list[Mark]]:
    """Turn an item's codes into cells. An empty code takes the answer back."""
    multiple = {variable.name for variable in codebooks.at(project, version).variables if variable.multiple}
    return {
        (ITEM, name): [Mark(one) for one in (code.split("; ") if name in multiple else [code]) if one]
        for name, code in codes.items()
    }
