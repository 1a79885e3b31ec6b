"""Regress on a machine's codes, corrected by a sample that people checked."""

import os
from pathlib import Path

import numpy as np

from newscoder.archive.population import read_population
from newscoder.core.api import public
from newscoder.core.errors import NewscoderError
from newscoder.core.run import collecting_warnings
from newscoder.dataset.load_study import study_settings
from newscoder.files.output import check_output, replacing_folder
from newscoder.files.sources import Source, Sources, listed
from newscoder.regression.data import gather
from newscoder.regression.design import Design
from newscoder.regression.fitting import fit_design
from newscoder.regression.formula import parse_formula
from newscoder.regression.methods import coding, methods_paragraph, notes
from newscoder.regression.options import RegressOptions, RegressSettings
from newscoder.regression.result import MARKER, Regression
from newscoder.stats.glm import FAMILIES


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
        formula: As in R, such as "protest ~ outlet + year". Fixed effects follow a |.
        out: A folder for the report, the tables and the chart.

    Example:
        >>> fit = newscoder.regress("coded.csv", "check.xlsx", "protest ~ year", family="logit")
        >>> fit.to_frame()
    """
    parsed = parse_formula(formula)
    if codes is None and options.known is None:
        raise NewscoderError(
            "A regression on a machine's codes is biased, unless people check a random sample of the items.",
            "Draw one with: newscoder sample CODED --for validation -n 300 --out check.xlsx. Fill it in, and "
            "give it with --codes.",
        )
    if out is not None:
        check_output(Path(out), options.force, MARKER)
    with collecting_warnings() as warnings:
        book, settings = study_settings(options.codebook, settings, [] if codes is None else listed(codes))
        columns = [*parsed.columns, *parsed.fixed_effects, *filter(None, [options.cluster])]
        population = read_population(coded, codes, options.known, settings, book, columns=columns)
        population.require_sample()
        name, data = population.archive.name, gather(population, parsed, options.cluster)
        del population  # its cells of text take more room than all that follows
        design = Design(parsed, data, FAMILIES[options.family])
        coefficients, margins = fit_design(design)
    regression = Regression(
        archive=name,
        formula=parsed.text,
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
        warnings=warnings,
    )
    if out is not None:
        from newscoder.regression.page import write_regression

        with replacing_folder(Path(out)) as folder:
            write_regression(regression, folder)
    return regression
