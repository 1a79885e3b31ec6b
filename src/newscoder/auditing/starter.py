"""A codebook to start from."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from newscoder.auditing.structure import listing_several
from newscoder.core.api import given
from newscoder.core.codebook import Codebook
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import column_key
from newscoder.core.variable import MISSING, Variable
from newscoder.dataset.study import Study
from newscoder.files.sources import Source


def starter(study: Study, book: Codebook, settings: StudyOptions, sheets: Sequence[Source]) -> Codebook:
    """It names the variables, so it needs no setting that chooses them."""
    general, written = settings.missing or MISSING, {column_key(v.name): v for v in book.variables}
    variables: dict[str, Variable] = {}
    for variable in study.variables:
        name = variable.choice_of or variable.group_of or variable.name
        entry = written.get(column_key(name))
        if entry and (entry.multiple or entry.recode or entry.groups):
            variable = entry
        gaps = tuple(gap for gap in variable.missing if gap not in general)
        variables[name] = replace(variable, missing=gaps)
    variables |= {v.name: written.get(column_key(v.name), v) for v in study.marked_variables}
    for name in listing_several(study):
        plain = variables.get(name, Variable(name, ()))
        variables[name] = replace(plain, codes=(), positive=None, multiple=True)
    kept = {key: value for key, value in given(settings).items() if key not in ("variables", "exclude")}
    paths = [str(sheet) for sheet in sheets if not isinstance(sheet, pd.DataFrame)]
    return Codebook(list(variables.values()), kept, paths if len(paths) == len(sheets) else [], book.notes)


def seen_from(folder: Path, book: Codebook) -> Codebook:
    """A codebook's paths are relative to its folder."""

    def relative(path: str) -> str:
        target = Path(path).expanduser().resolve()
        with suppress(ValueError):  # Windows has no way from one drive to another
            target = Path(os.path.relpath(target, folder.resolve()))
        return target.as_posix()

    settings = {key: relative(value) if key == "metadata" else value for key, value in book.settings.items()}
    return replace(book, settings=settings, sheets=list(map(relative, book.sheets)))
