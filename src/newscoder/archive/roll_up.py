"""Roll sentences or paragraphs up into articles, each with a code if any of its units has it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.joining import read_inputs
from newscoder.archive.population import Population
from newscoder.core.codebook import Codebook
from newscoder.core.coded import CodedMeta
from newscoder.core.columns import BY, MODEL, probability_column
from newscoder.core.draw import WEIGHT, Purpose
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import remark
from newscoder.core.sheet import Sheet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.files.sources import Source, Sources

_MOST_INCOMPLETE = 0.1
"""The short articles are the first to be complete, so only this part of a sample's may be left out."""


def require_articles(archive: Archive) -> pd.Series:
    if archive.article_ids is None:
        raise NewscoderError(
            f'{archive.name} has no units to roll up: it needs a column "group" that names their articles.',
            "Split the texts with read --unit or code --unit.",
        )
    return archive.article_ids


def read_articles(
    coded: Sources,
    codes: Sources | None,
    known: Sources | None,
    settings: StudyOptions,
    codebook: Codebook,
    metadata: Sequence[str],
    *,
    random: bool = False,
    marks: Sources | None = None,
    model_marks: Source | None = None,
    drawing: Purpose | None = None,
) -> Population:
    """Like `read_population`. Sheets may code the articles, or every unit of some articles."""
    archive, sheets = read_inputs(coded, codes, known, settings, codebook, drawing=drawing)
    if marks is not None or model_marks is not None:
        raise NewscoderError("Marks do not roll up.", "Leave out --roll-up.")
    require_articles(archive)
    of_units = archive.find(sheets.pool.rows["id"]) >= 0
    units = Population(archive, sheets.keep(of_units), replace(settings, where=()), codebook, metadata)
    if not (variables := [variable for variable in units.variables if variable.positive]):
        raise NewscoderError(f'Only a variable of two codes rolls up as "any", and {archive.name} has none.')
    if others := [variable.name for variable in units.variables if not variable.positive]:
        remark(f'Left out {some(others, 12)}, since only a variable of two codes rolls up as "any".')
    sheets = sheets.keep(~of_units)
    for name, is_known in (("the known units", True), ("the sampled units", False)):
        if len(frame := _human_codes(units, variables, is_known)):
            sheets = sheets.with_sheet(Sheet(name, frame), is_known)
    chosen = replace(settings, variables=[variable.name for variable in variables], exclude=())
    return Population(
        _articles(units, variables), sheets, chosen, codebook, metadata, random=random, drawing=drawing
    )


def _articles(units: Population, variables: Sequence[Variable]) -> Archive:
    archive, kept = units.archive, units.kept
    names = require_articles(archive)[kept].to_numpy()
    ours = [v.name + suffix for v in units.variables for suffix in ("", BY, MODEL)]
    codes = [column for column in archive.frame if units.is_variable(column)]
    frame = archive.frame[kept].drop(
        columns=[*ours, *codes, "group", "start", "end", archive.unit], errors="ignore"
    )
    frame = frame.assign(id=names)
    alike = (frame.groupby("id").nunique() <= 1).all()  # the other columns describe units
    frame = frame.drop(columns=alike.index[~alike]).drop_duplicates("id")
    chances = {}
    for variable in (v for v in variables if archive.machine_cells(v.name) is not None):
        (machine, eligible, _), place = units.machine(variable), variable.positive_index or 0
        says = pd.Series(machine.codes[kept] == place).groupby(names, sort=False).any()
        frame[variable.name] = np.where(says, variable.codes[place], variable.codes[1 - place])
        chance = (
            pd.Series((eligible * machine.probabilities[:, place])[kept]).groupby(names, sort=False).max()
        )
        chances[probability_column(variable.name, variable.codes[place])] = chance.to_numpy()
    trained = tuple(np.unique(names[archive.trained[kept]]))
    meta = CodedMeta(variables=tuple(variables), verdicts={}, trained_ids=trained, empty_ids=())
    return replace(archive, frame=frame, chances=pd.DataFrame(chances, frame.index), meta=meta, units=archive)


def _human_codes(units: Population, variables: Sequence[Variable], known: bool) -> pd.DataFrame:
    """An article has a code once all its units have one. One known unit with the positive code is enough."""
    sheets, kept = units.sheets, units.kept
    rows = sheets.known if known else sheets.sampled
    if not known and sheets.drawn_at_random().any():
        raise _single_units(sheets.table["sheet"][rows].iloc[0])
    names = require_articles(units.archive)[kept].to_numpy()
    touched = pd.Series(units.archive.mask(sheets.pool.rows["id"][rows])[kept]).groupby(names).any()
    columns = {}
    for variable in variables:
        answers, place = units.answers(variable), variable.positive_index or 0
        codes = pd.Series((answers.known if known else answers.codes)[kept])
        found, whole = (test.groupby(names) for test in (codes == place, codes != NOT_CODED))
        settled = whole.all() | (found.any() & known)
        if not known and (whole.any() & ~settled)[touched].sum() > 1 + _MOST_INCOMPLETE * touched.sum():
            raise _single_units(sheets.table["sheet"][rows].iloc[0])
        spelled = found.any().map({True: variable.codes[place], False: variable.codes[1 - place]})
        columns[variable.name] = spelled.astype(object).where(settled)
    frame = pd.DataFrame(columns, dtype=object)[touched]
    if WEIGHT in sheets.pool.rows and not known:
        drawn = sheets.pool.rows[rows]
        articles = require_articles(units.archive).iloc[units.archive.find(drawn["id"])].to_numpy()
        frame[WEIGHT] = drawn[WEIGHT].fillna("").groupby(articles).first()
    return frame.rename_axis("id").reset_index().astype(object)


def _single_units(sheet: str) -> NewscoderError:
    return NewscoderError(
        f"{sheet} codes single units, which cannot show whether any unit of their article has a code.",
        "Draw whole articles with sample --roll-up any, or use estimate --roll-up share.",
    )
