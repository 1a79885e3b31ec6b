"""Regress on a machine's codes, corrected by a sample that people checked."""

import os
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.population import Population, read_population
from newscoder.core.api import flag_name, given, public
from newscoder.core.errors import NewscoderError, some
from newscoder.core.run import collecting_warnings
from newscoder.dataset.load_study import study_settings
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Source, Sources, listed
from newscoder.regression.data import gather
from newscoder.regression.design import RegressionDesign
from newscoder.regression.fitting import fit_design
from newscoder.regression.formula import Formula, parse_formula
from newscoder.regression.methods import coding, methods_paragraph, notes
from newscoder.regression.options import OF_SERIES, RegressOptions, RegressSettings
from newscoder.regression.result import MARKER, Regression
from newscoder.regression.series import methods as series_methods
from newscoder.regression.series.fitting import fit_over_time
from newscoder.regression.series.grid import period_of_rows
from newscoder.regression.series.inputs import join
from newscoder.regression.series.table import read_series
from newscoder.regression.series.terms import series_formula
from newscoder.stats.glm import FAMILIES

_Reader = Callable[[Sequence[str]], Population]
"""Reads the archive with these columns, and its sheets."""


@public
def regress(
    coded: Source,
    codes: Sources | None = None,
    formula: str = "",
    *,
    out: str | os.PathLike[str] | None = None,
    options: RegressOptions,
    settings: RegressSettings,
) -> Regression:
    """Fit a regression in which a machine coded the outcome, predictors or both, and correct its mistakes.

    Args:
        coded: The output of `code`, `merge` or any other classifier, as a path or a DataFrame.
        codes: The sheets in which people coded a random sample of its items.
        formula: As in R, such as "protest ~ outlet + year". Fixed effects follow a |. With `series`, such as
            "calls ~ lag(count(hope), 0:7) + weekday + season".
        out: A folder for the report, the tables and the chart.

    Example:
        >>> fit = newscoder.regress("coded.csv", "check.xlsx", "protest ~ year", family="logit")
        >>> fit.to_frame()
    """
    parsed = parse_formula(formula)
    if codes is None and options.known is None and options.marks is None:
        raise NewscoderError(
            "A regression on a machine's codes is biased, unless people check a random sample of the items.",
            "Draw one with: newscoder sample CODED --for validation -n 300 --out check.xlsx. Fill it in, and "
            "give it with --codes.",
        )
    if out is not None:
        check_output(Path(out), options.force, MARKER)
    _check_options(options)
    with collecting_warnings() as warnings:
        book, settings = study_settings(options.codebook, settings, [] if codes is None else listed(codes))

        def read(columns: Sequence[str]) -> Population:
            population = read_population(
                coded,
                codes,
                options.known,
                settings,
                book,
                columns=columns,
                random=options.random,
                marks=options.marks,
                model_marks=options.model_marks,
            )
            population.require_sample()
            return population

        if options.series is None:
            regression, course = _of_items(parsed, read, options), None
        else:
            regression, course = _of_series(parsed, read, options, settings.date_order)
    regression = replace(regression, warnings=warnings)
    if out is not None:
        from newscoder.regression.page import write_regression

        with replacing_folder(Path(out)) as folder:
            write_regression(regression, course, folder)
    return regression


def _check_options(options: RegressOptions) -> None:
    if options.series is not None:
        if options.family == "logit" or options.cluster:
            raise NewscoderError(
                "A series takes a linear, Poisson or negative binomial model, whose errors already allow for "
                "periods and regions being alike.",
                "Leave out --cluster, and take --family linear, poisson or negbin.",
            )
        if options.window and not options.after:
            raise NewscoderError("A window needs the date on which it begins.", "Give it with --after.")
    elif options.family == "negbin":
        raise NewscoderError(
            "A negative binomial model is for a series. For items, a Poisson model's errors already allow "
            "for overdispersion.",
            "Take --family poisson.",
        )
    elif named := [flag_name(f) for f in fields(options) if f.name in OF_SERIES and f.name in given(options)]:
        raise NewscoderError(f"{named[0]} is for a regression over time.", "Give the series with --series.")


def _of_items(formula: Formula, read: _Reader, options: RegressOptions) -> Regression:
    if any({"count", "share", "lag"} & {*each.functions} for each in formula.expressions):
        raise NewscoderError(
            "count, share and lag are for a regression over time.", "Give the series with --series."
        )
    population = read([*formula.columns, *formula.fixed_effects, *filter(None, [options.cluster])])
    name, data = population.archive.name, gather(population, formula, options.cluster)
    del population  # its cells of text take more room than all that follows
    design = RegressionDesign(formula, data, FAMILIES[options.family])
    coefficients, margins = fit_design(design)
    return Regression(
        archive=name,
        formula=formula.text,
        family=options.family,
        coefficients=coefficients,
        marginal_effects=margins,
        coded=list(data.coded),
        items=data.size,
        checked=int(np.count_nonzero(data.weights)),
        known=int(data.known.sum()),
        dropped=data.dropped,
        cluster=data.cluster,
        clusters=data.clusters,
        coding=list(coding(design)),
        notes=list(notes(design)),
        methods=methods_paragraph(design),
    )


def _of_series(
    formula: Formula, read: _Reader, options: RegressOptions, date_order: str | None
) -> tuple[Regression, pd.DataFrame]:
    table = read_series(options.series, options.by, date_order)
    terms = series_formula(formula, smooth_season=period_of_rows(table, options.per) != "month")
    of_items = [name for summary in terms.summaries for name in summary.of.columns]
    population = read([*of_items, "date", *filter(None, [options.by, options.weight])])
    name, inputs = population.archive.name, join(population, table, terms, options)
    del population
    fitted = fit_over_time(terms, inputs, options)
    design, coded = fitted.design, list(dict.fromkeys(name for data in inputs.coded for name in data.coded))
    how = list(dict.fromkeys(series_methods.coding(design, options.weight)))
    corrected = [f"Corrected for the machine's mistakes: {some(coded, 20)}."] if design.uncertain else []
    regression = Regression(
        archive=name,
        formula=formula.text,
        family=options.family,
        coefficients=fitted.coefficients,
        marginal_effects=[],
        coded=coded,
        items=inputs.items,
        checked=max((int(np.count_nonzero(data.weights)) for data in inputs.coded), default=0),
        known=max((int(data.known.sum()) for data in inputs.coded), default=0),
        dropped=design.dropped,
        cluster=None,
        clusters=None,
        coding=how,
        notes=[*corrected, *how],
        methods=series_methods.methods_paragraph(design, fitted.over_time),
        over_time=fitted.over_time,
    )
    return regression, fitted.course
