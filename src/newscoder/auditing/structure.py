"""Problems with conditions, and with cells that hold several codes."""

from collections.abc import Iterator

import numpy as np

from newscoder.auditing.result import Problem
from newscoder.core.eligibility import eligible
from newscoder.core.errors import count, some
from newscoder.core.variable import NOT_CODED
from newscoder.dataset.study import Study
from newscoder.dataset.summary import implied_conditions
from newscoder.sheets.variables import LISTS_CODES, ONLY_TICKS


def conditions(study: Study) -> Iterator[Problem]:
    for place, variable in enumerate(study.variables):
        if ids := study.summary.violations.get(variable.name):
            yield Problem(
                "only_if_violated",
                f"{variable.name} is coded only if {variable.only_if}, yet has a code in "
                f"{count(len(ids), 'other item')}: {some(ids)}.",
                "One of the two variables is wrong there. Correct the sheet. Until then these codes are left "
                "out.",
                ids,
                [variable.name],
            )
        gaps = eligible(variable, study.variables, study.targets) & (study.targets[:, place] == NOT_CODED)
        if variable.only_if and gaps.any() and variable.name not in study.summary.ties:
            ids = tuple(study.documents[row].id for row in np.flatnonzero(gaps).tolist())
            yield Problem(
                "only_if_blank",
                f"{variable.name} is blank in {count(len(ids), 'item')} with {variable.only_if}: "
                f"{some(ids)}.",
                "Code them, unless they were left out on purpose.",
                ids,
                [variable.name],
            )
    implied = implied_conditions(study)
    for condition in dict.fromkeys(implied.values()):
        names = [name for name in implied if implied[name] == condition]
        yield Problem(
            "only_if",
            f"It seems that {some(names, 12)} {'is' if len(names) == 1 else 'are'} coded only where "
            f"{condition}.",
            f'If so, write only_if = "{condition}" in the codebook. If not, say there what a blank '
            "means. Other commands refuse the sheet until then.",
            (),
            names,
        )


def listing_several(study: Study) -> list[str]:
    """Name the columns whose cells seem to list several codes, though the codebook does not say so."""
    taken = [doubt.variable for doubt in study.summary.doubts if doubt.kind == "multiple"]
    return [*taken, *(name for name, reason in study.summary.left_out.items() if reason == LISTS_CODES)]


def doubts(study: Study) -> Iterator[Problem]:
    for name in listing_several(study):
        yield Problem(
            "multiple",
            f"{name} seems to hold several codes in one cell.",
            "If so, the codebook must say multiple = true, as the one that audit writes does. Each code is "
            "then a variable of its own.",
            (),
            [name],
        )
    for name, reason in study.summary.left_out.items():
        if reason == ONLY_TICKS:
            advice = f'If a blank means "no", write blank = 0 under [variables.{name}] in the codebook.'
            yield Problem("blank", f"{name} has only ticks and blanks.", advice, (), [name])
    for doubt in study.summary.doubts:
        if doubt.kind != "multiple":
            advice = f"Other commands refuse the sheet until then. {doubt.hint}".strip()
            yield Problem(doubt.kind, doubt.cause, advice, (), [doubt.variable] if doubt.variable else [])
