"""The people's codes that the model finds least likely."""

from dataclasses import dataclass

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.variable import Variable, code_key
from newscoder.files.tables import read_table
from newscoder.project import freshness, results, settling
from newscoder.project.freshness import MODEL
from newscoder.project.project import Project
from newscoder.project.reliability import EXAMPLES
from newscoder.study.settling import settle

FILE = "suspects.csv"
SHOWN = 50


@dataclass(frozen=True)
class Suspect:
    item: str
    variable: Variable
    human: str
    model: str
    evidence: str
    round: int
    text: int


def left(project: Project) -> list[Suspect]:
    """Give those that nobody has corrected or confirmed since, unless somebody has yet to code the item."""
    found_in = (results.find(project, folder) for folder in (EXAMPLES, MODEL))  # the latter has no evidence
    listing = (each for each in found_in if each and FILE in each.files)
    if not (model := next(listing, None)):
        return []
    if FILE in model.damaged:
        raise NewscoderError(
            "The model's list of suspect codes is missing or damaged. Train the model again."
        )
    rows = pd.concat(read_table(model.path / FILE, ReadOptions())).to_dict("records")
    settled, hidden = settle(freshness.records(project)), settling.awaited(project)
    items = {name: row for row, name in enumerate(settled.ids)}
    columns = {variable.name: column for column, variable in enumerate(settled.variables)}
    found = []
    for row in sorted(rows, key=lambda row: float(row["probability_of_human"])):
        if row["id"] not in items or row["variable"] not in columns:
            continue
        cell = items[row["id"]], columns[row["variable"]]
        variable, code = settled.variables[cell[1]], settled.codes[cell]
        if code < 0 or settled.decided[cell] or code_key(variable.codes[code]) != code_key(row["human"]):
            continue
        place = project.one(
            "SELECT round_id, text_id FROM work WHERE item = ? AND state = 'done' ORDER BY changed DESC",
            [row["id"]],
        )
        if place and place["text_id"] not in hidden:
            found.append(
                Suspect(row["id"], variable, row["human"], row["model"], row.get("evidence", ""), *place)
            )
        if len(found) == SHOWN:
            break
    return found
