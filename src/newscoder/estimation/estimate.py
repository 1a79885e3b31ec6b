"""Estimate each code's share and count in a coded archive, corrected by a sample that people checked."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.groups import Factor, group_items
from newscoder.archive.population import Population, read_population
from newscoder.archive.roll_up import read_articles, require_articles
from newscoder.core.api import public
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.numbers import read_numbers
from newscoder.core.run import collecting_warnings, remark, track, warn
from newscoder.core.scores import Verdict
from newscoder.core.sheet import column_key, find_column
from newscoder.dataset.load_study import study_settings
from newscoder.estimation.item_table import ItemTable
from newscoder.estimation.merged_verdicts import merged_verdicts
from newscoder.estimation.methods import methods_paragraph
from newscoder.estimation.options import EstimateOptions, EstimateReading
from newscoder.estimation.result import Findings, VariableFindings
from newscoder.estimation.shares import Estimator
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Sources, listed
from newscoder.files.tables import write_table
from newscoder.stats.prevalence import MIN_CHECKED

_MARKER = "estimates.csv"
_ROWS_AT_ONCE = 50_000
_UNCORRECTED = (
    "Uncorrected: these are raw counts of the model's codes, mistakes included, and no findings yet."
)


@public
def estimate(
    coded: Sources,
    codes: Sources | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    options: EstimateOptions,
    reading: EstimateReading,
) -> Findings:
    """Estimate each code's share and count, and the mean of each scale or number, with 95% intervals.

    Args:
        coded: The output of `code`, of `merge` or of any other classifier, as a path or a DataFrame.
            Without a model, the texts that the sample was drawn from.
        codes: The filled sheets of a random sample of it. Without them, the shares stay raw.
        out: A folder for the report, tables and charts.

    Example:
        >>> findings = newscoder.estimate("coded.csv", "check.xlsx", known="study.xlsx", by="year")
        >>> findings.to_frame()
    """
    if out is not None:
        check_output(Path(out), options.force, _MARKER)
    book, settings = study_settings(options.codebook, reading, [*listed(coded), *listed(codes)])
    with collecting_warnings() as cautions:
        read = read_articles if options.roll_up == "any" else read_population
        metadata = [*options.by, *filter(None, [options.weight])]
        population = read(
            coded,
            codes,
            options.known,
            settings,
            book,
            metadata,
            random=options.random,
            marks=options.marks,
            model_marks=options.model_marks,
        )
        findings = _estimate(population, options)
    findings = replace(findings, cautions=cautions)
    if out is not None:
        _write(findings, Path(out))
    return findings


def _estimate(population: Population, options: EstimateOptions) -> Findings:
    archive, has_sheets = population.archive, population.has_sheets
    if has_sheets:
        population.require_sample()
    variables = population.estimable_variables()
    coded = {
        column_key(name): (variable.name, population.levels(variable))
        for name in options.by
        if population.is_variable(name) and (variable := population.variable(name))
    }
    factors = [Factor(name, list(levels)) for name, levels in coded.values()]
    groups = group_items(archive, options.by, population.kept, factors, complete=True)
    conditions = {
        place: list(coded[key][1].values())
        for place, factor in enumerate(groups.factors)
        if (key := column_key(factor.name)) in coded
    }
    estimator = Estimator(
        population, groups, conditions, _masses(population, options), options.roll_up == "share"
    )
    entries = [estimator.findings(variable) for variable in track(variables, "Estimating")]
    _note_unused(population)
    _caution(entries, population, has_sheets)
    design = population.design.remark or ("People coded every item." if has_sheets else _UNCORRECTED)
    if options.weight:
        design += f" Each item counts by its {options.weight}."
    if alone := [entry.variable.name for entry in entries if not entry.has_model]:
        design += f" No model coded {some(alone, 12)}."
    categories = [variable for variable in variables if not variable.is_marked]
    merged = merged_verdicts(population, categories)
    methods = f"{methods_paragraph(entries, estimator, options)} {merged.methods}".strip()
    items = ItemTable(estimator, categories)
    return Findings(
        archive.name,
        groups.factors,
        entries,
        design,
        methods,
        (),
        items,
        options.roll_up,
        merged,
        options.weight,
    )


def _masses(population: Population, options: EstimateOptions) -> np.ndarray | None:
    """Give what each item counts for: its weight, shared among the units of an article that counts as one."""
    masses = _weights(population, options.weight) if options.weight else None
    if options.roll_up != "share":
        return masses
    require_articles(population.archive)
    articles = np.asarray(population.articles)
    units = np.maximum(np.bincount(articles, population.kept), 1)[articles]
    return np.asarray((1 if masses is None else masses) / units)


def _weights(population: Population, name: str) -> np.ndarray:
    archive, kept = population.archive, population.kept
    if not (column := find_column(name, archive.frame.columns)):
        raise NewscoderError(f'{archive.name} has no column "{name}". {suggest(name, archive.frame.columns)}')
    if population.is_variable(column):
        raise NewscoderError(f'The model coded "{column}", so its mistakes would enter the weights.')
    positions, cells = pd.factorize(archive.frame[column])
    numbers = read_numbers(list(cells), column)
    weights = np.array([numbers.get(cell) for cell in cells], dtype=float)[positions]
    if (unusable := kept & ~(weights >= 0)).any():
        first = int(unusable.argmax())
        raise NewscoderError(
            f'{archive.name} has no number of 0 or more in "{column}" for '
            f"{count(int(unusable.sum()), 'item')} (first in row {archive.frame.index[first]}: "
            f'"{cells[positions[first]]}"). Fill those in.',
            f'Or leave those items out with --where "{column}>=0".',
        )
    if not weights[kept].any():
        raise NewscoderError(f'"{column}" is 0 for every item of {archive.name}, so it cannot weight them.')
    return np.where(kept, weights, 0)


def _note_unused(population: Population) -> None:
    used = [*population.archive.frame, *population.archive.chances]
    used += [name for variable in population.variables for name in (variable.name, variable.choice_of)]
    used += [variable.name for variable in population.marked_variables]
    if population.settings.variables or population.settings.exclude:
        return
    if unused := [column for column in population.coded_columns if not find_column(column, used)]:
        remark(
            f"{population.archive.name} has no codes for these columns of the sheet: {some(unused, 12)}. "
            "Name one with -v for its shares from the sample alone."
        )


def _caution(entries: Sequence[VariableFindings], population: Population, has_sheets: bool) -> None:
    def named(numbers: dict[str, int]) -> str:
        return some((f"{name} {number:,}" for name, number in numbers.items() if number), 10)

    if abstained := named({e.variable.name: e.abstained for e in entries if e.has_model}):
        warn(f"Items without the model's code: {abstained}. They count in an estimate, but in no raw share.")
    if not has_sheets:
        warn(_UNCORRECTED)
        if weak := [
            f"{e.variable.name} ({e.verdict})" for e in entries if e.verdict not in (None, Verdict.RELIABLE)
        ]:
            warn(f"The model is not known to be reliable on {some(weak, 12)}.")
        return
    raw = [entry.variable.name for entry in entries if not entry.corrected]
    if len(raw) == len(entries):
        raise NewscoderError(
            f"{population.given.name} has fewer than {MIN_CHECKED} codes for {some(raw)} among the "
            f"items of the archive{' that are not known' if entries[0].known else ''}. "
            "Fill in the sheet, save it, and run this again."
        )
    if raw:
        warn(f"Uncorrected, for want of {MIN_CHECKED} human codes: {some(raw, 12)}.")
    if gaps := named({entry.variable.name: entry.gaps for entry in entries}):
        warn(
            f"Blanks and ties amid the sample: {gaps}. The intervals were widened to hold however those are "
            "filled. Code or settle them for narrower ones."
        )
    if unfinished := named({entry.variable.name: entry.blank - entry.gaps for entry in entries}):
        remark(f"Rows at the end of the sample that are not coded yet: {unfinished}.")
    grouped = [row for entry in entries if entry.corrected for row in entry.shown(groups=True)]
    if pooled := list(dict.fromkeys(row.group for row in grouped if row.pooled)):
        remark(
            f"{count(len(pooled), 'group')} with fewer than {MIN_CHECKED} checked items rest on pooling with "
            f"the others: {some(map(repr, pooled))}."
        )
    if thin := list(dict.fromkeys(row.group for row in grouped if row.ci is None and row.items)):
        warn(
            f"No share for {count(len(thin), 'group')}, for want of {MIN_CHECKED} checked items that belong "
            f"there: {some(map(repr, thin))}. Check a larger sample."
        )


def _write(findings: Findings, out: Path) -> None:
    from newscoder.estimation.page import write_report

    with replacing_folder(out) as folder:
        write_table(folder / _MARKER, [findings.to_frame()])
        if findings.corrected:
            write_table(folder / "differences.csv", [findings.differences()])
        if findings.corrected and len(counts := findings.counts()):
            write_table(folder / "counts.csv", [counts])
        if len(tests := findings.tests()):
            write_table(folder / "tests.csv", [tests])
        if len(trends := findings.trends()):
            write_table(folder / "trends.csv", [trends])
        if findings.corrected or findings.roll_up:
            items = findings.items()
            starts = range(0, len(items), _ROWS_AT_ONCE)
            write_table(folder / "items.csv", (items.iloc[start : start + _ROWS_AT_ONCE] for start in starts))
        facts = {**findings.to_dict(), "warnings": findings.cautions}
        (folder / "findings.json").write_text(json.dumps(facts), encoding="utf-8")
        write_report(findings, folder)
