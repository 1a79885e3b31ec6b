"""Estimate each code's share in a coded archive, corrected by a sample that people checked."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from newscoder.archive.groups import group_items
from newscoder.archive.options import EstimateOptions, EstimateReading
from newscoder.archive.population import Population, read_population
from newscoder.archive.roll_up import read_articles, require_articles
from newscoder.core.api import public
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import collecting_warnings, remark, track, warn
from newscoder.core.scores import Verdict
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable
from newscoder.dataset.conditions import parse_condition
from newscoder.dataset.load_study import study_settings
from newscoder.estimation.item_table import ItemTable
from newscoder.estimation.merged_verdicts import merged_verdicts
from newscoder.estimation.methods import methods_paragraph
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
    """Estimate the share of each code and the mean of each scale, with 95% intervals.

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
        findings = _estimate(read(coded, codes, options.known, settings, book, options.by), options)
    findings = replace(findings, cautions=cautions)
    if out is not None:
        _write(findings, Path(out))
    return findings


def _estimate(population: Population, options: EstimateOptions) -> Findings:
    archive, has_sheets = population.archive, bool(len(population.given.pool.rows))
    if has_sheets:
        population.require_sample()
    variables = population.variables
    factors = [population.variable(name) for name in options.by if population.is_variable(name)]
    coded = [
        population.measure(v)
        for v in {v.name: v for v in factors}.values()
        if population.answers(v).in_sheets
    ]
    _warn_of_model_codes(population, [v for v in factors if not population.answers(v).in_sheets])
    groups = group_items(archive, options.by, population.kept, [measure.variable for measure in coded])
    estimator = Estimator(
        population, groups, coded, _masses(population) if options.roll_up == "share" else None
    )
    entries = [estimator.findings(estimator.base(variable)) for variable in track(variables, "Estimating")]
    _note_unused(population)
    _caution(entries, population, has_sheets)
    design = population.design.remark or ("People coded every item." if has_sheets else _UNCORRECTED)
    if alone := [entry.variable.name for entry in entries if not entry.has_model]:
        design += f" No model coded {some(alone, 12)}."
    merged = merged_verdicts(population, variables)
    methods = f"{methods_paragraph(entries, estimator, options.roll_up)} {merged.methods}".strip()
    items = ItemTable(estimator, variables)
    return Findings(
        archive.name, groups.factors, entries, design, methods, (), items, options.roll_up, merged
    )


def _masses(population: Population) -> np.ndarray:
    """Let the units of each article count for 1 together."""
    require_articles(population.archive)
    articles = np.asarray(population.articles)
    return np.asarray(1 / np.maximum(np.bincount(articles, population.kept), 1)[articles])


def _warn_of_model_codes(population: Population, factors: Sequence[Variable]) -> None:
    for variable in factors:
        warn(f'The groups follow the predicted code in "{variable.name}", whose mistakes stay uncorrected.')
    for column in (parse_condition(text).column for text in population.where):
        if population.is_variable(column):
            warn(
                f'--where follows the predicted code in "{column}", whose mistakes stay uncorrected. '
                f'For corrected shares within each of its codes, use --by "{column}".'
            )


def _note_unused(population: Population) -> None:
    used = [*population.archive.frame, *population.archive.chances]
    used += [name for variable in population.variables for name in (variable.name, variable.choice_of)]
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
            f"{population.given.pool.name} has fewer than {MIN_CHECKED} codes for {some(raw)} among the "
            f"items of the archive{' that are not known' * any(entry.known for entry in entries)}. "
            "Fill in the sheet, save it, and run this again."
        )
    if raw:
        warn(f"Uncorrected, for want of {MIN_CHECKED} human codes: {some(raw, 12)}.")
    if blank := named({entry.variable.name: entry.blank for entry in entries}):
        warn(
            f"Rows left blank: {blank}. The weights of the others were adjusted, which holds unless the "
            'blanks are of one kind, such as the hard items or those that meant "no".'
        )
    grouped = [row for entry in entries if entry.corrected for row in entry.shown(groups=True)]
    if thin := list(dict.fromkeys(row.group for row in grouped if row.ci is None)):
        warn(
            f"No estimate for {count(len(thin), 'group')} with fewer than {MIN_CHECKED} checked items: "
            f"{some(f'{group!r}' for group in thin)}. Take larger groups, or draw more with sample --by."
        )


def _write(findings: Findings, out: Path) -> None:
    from newscoder.estimation.page import write_report

    with replacing_folder(out) as folder:
        write_table(folder / _MARKER, [findings.to_frame()])
        if findings.corrected:
            write_table(folder / "differences.csv", [findings.differences()])
        if len(trends := findings.trends()):
            write_table(folder / "trends.csv", [trends])
        if findings.corrected or findings.roll_up:
            items = findings.items()
            starts = range(0, len(items), _ROWS_AT_ONCE)
            write_table(folder / "items.csv", (items.iloc[start : start + _ROWS_AT_ONCE] for start in starts))
        facts = {**findings.to_dict(), "warnings": findings.cautions}
        (folder / "findings.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
        write_report(findings, folder)
