"""`.predict`, the submission format of the CLEF ProtestNews task: an id, a tab, and 0 or 1."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from newscoder.coding.layout import Layout
from newscoder.core.errors import NewscoderError, some
from newscoder.core.variable import Variable


def is_submission(path: Path) -> bool:
    return path.suffix.lower() == ".predict"


def check_submission(layout: Layout) -> None:
    if len(layout.variables) != 1:
        names = some(variable.name for variable in layout.variables)
        raise NewscoderError("A .predict file holds one variable.", f"Choose with -v from: {names}.")
    if (variable := layout.variables[0]).positive is None:
        raise NewscoderError(
            f'A .predict file holds 0 or 1, and "{variable.name}" has {len(variable.codes)} codes. '
            "Write CSV instead."
        )
    if layout.unit != "document" or layout.evidence or layout.probabilities or layout.with_text:
        raise NewscoderError(
            "A .predict file holds only each document's id and code.",
            "Write CSV instead, or leave out --unit, --evidence, --probabilities and --with-text.",
        )


def write_submission(path: Path, batches: Iterable[pd.DataFrame], variable: Variable) -> None:
    """1 stands for the positive code. The format has no blank, so an empty text gets 0."""
    with path.open("w", encoding="utf-8", newline="") as file:
        for batch in batches:
            answers = pd.DataFrame({"id": batch["id"], "code": batch[variable.name].eq(variable.positive)})
            answers.astype({"code": int}).to_csv(
                file, sep="\t", header=False, index=False, lineterminator="\n"
            )
