"""What a reader must know before trusting a score."""

from collections import Counter
from contextlib import suppress

import numpy as np

from newscoder.core.columns import BY, MODEL
from newscoder.core.draw import DRAW, PURPOSE, DrawnRow
from newscoder.core.errors import count
from newscoder.core.scores import RELIABLE_ALPHA, TENTATIVE_ALPHA, Agreement, Scores, Verdict, verdict
from newscoder.core.variable import MIN_EXAMPLES, Variable
from newscoder.core.wording import alpha_figure
from newscoder.dataset.study import Study
from newscoder.sheets.machine_codes import BY_HUMAN


def notes_on(variable: Variable, scores: Scores, counts: np.ndarray, people: Agreement | None) -> list[str]:
    notes = []
    examples = {variable.describe(code): int(n) for code, n in zip(variable.codes, counts, strict=True)}
    if scores.verdict is Verdict.NOT_VALIDATED:
        return ["No human codes have checked this variable. Code a sample, and run evaluate."]
    if scores.abstained:
        notes.append(
            f"The model gave no code for {count(scores.abstained, 'document')} that people coded. "
            f"The scores are of the other {scores.n:,}."
        )
    if scores.verdict is Verdict.TOO_FEW:
        notes.append(
            f"A verdict needs {MIN_EXAMPLES} examples of each of two codes. Found: {_listed(examples)}."
        )
    elif rare := {code: n for code, n in examples.items() if n < MIN_EXAMPLES}:
        notes.append(
            f"Too rare to learn or to score well: {_listed(rare)}. Code more, or merge such codes with "
            "recode in the codebook."
        )
    return notes + notes_on_alpha(scores, people)


def notes_on_alpha(scores: Scores, people: Agreement | None) -> list[str]:
    notes = []
    if scores.alpha_ci and scores.verdict is not Verdict.TOO_FEW:
        low, high = scores.alpha_ci
        if crossed := [f"{limit:g}" for limit in (TENTATIVE_ALPHA, RELIABLE_ALPHA) if low < limit <= high]:
            notes.append(
                f"Alpha's interval crosses {' and '.join(crossed)}: "
                f"the truth may be anything from {verdict(low)} to {verdict(high)}."
            )
    if people and people.alpha is not None and people.alpha < TENTATIVE_ALPHA:
        notes.append(
            f"The people agree poorly with each other (alpha {alpha_figure(people.alpha)} on "
            f"{count(people.items, 'item')}). The model may only be imitating one of them."
        )
    return notes


def purposes(study: Study) -> Counter[str]:
    """Count the rows that `sample` drew, by what it drew them for."""
    return Counter(filter(None, (d.meta.get(PURPOSE, "").strip().casefold() for d in study.documents)))


def picked_rows(study: Study) -> np.ndarray:
    """Mark the rows that were chosen on purpose, by doubt or likeness. A score on them describes no archive.

    They are those that `sample` drew for training or review, and people's codes in merged data.
    """
    return np.array(
        [
            each.meta.get(PURPOSE, "").strip().casefold() in ("training", "review")
            or any(
                each.meta.get(v.name + BY) == BY_HUMAN and v.name + MODEL in each.meta
                for v in study.variables
            )
            for each in study.documents
        ],
        dtype=bool,
    )


def reviewed_before(study: Study) -> int:
    """Count the items that a random sample among these rows passed over, because people had reviewed them."""
    reviewed = [0]
    for document in study.documents:
        with suppress(ValueError):
            reviewed.append(DrawnRow.parse(document.meta.get(DRAW, "")).draw.reviewed)
    return max(reviewed)


def _listed(examples: dict[str, int]) -> str:
    return ", ".join(f"code {code} with {count(n, 'example')}" for code, n in examples.items()) or "no codes"
