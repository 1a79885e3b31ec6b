"""Records as sheets and as tables of marks, which `importing` reads back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from newscoder.core.codebook import merged
from newscoder.core.document import COMMENT, Document, id_key
from newscoder.core.draw import DRAW, PURPOSE, PURPOSES, WEIGHT, DrawnRow
from newscoder.core.errors import NewscoderError, some
from newscoder.core.sheet import column_key
from newscoder.core.variable import Variable
from newscoder.sheets.passages import with_position
from newscoder.study.ballots import Ballots
from newscoder.study.marks import MARK_COLUMNS
from newscoder.study.pairing import CoderMark
from newscoder.study.records import NO_PASSAGE, Records, annotation_table, stacked
from newscoder.values.places import place


def codes_sheet(records: Records, among: np.ndarray | None = None) -> pd.DataFrame:
    """Give a row for each reading `among`, with its text and its coder's last answers that count.

    It has every variable that is asked once for an item, except passages. Those are in `marks_tables`.
    """
    among = np.ones(len(records.readings), dtype=bool) if among is None else among
    ballots, readings = Ballots.of(records, among), records.readings[among]
    variables = [v for v in records.variables if v.per == "item" and v.kind != "passage"]
    codes = {}
    for variable in variables:
        cells = np.full(len(ballots.item) + 1, "", dtype=object)
        for by_machine in (True, False):
            answers = ballots.answers(variable.name, by_machine=by_machine)
            found = _cells(variable, answers)
            cells[found.index] = found.to_numpy()
        codes[variable.name] = cells[ballots.of_reading[among]]
    taken = {"id", "text", "coder", COMMENT, *(column_key(variable.name) for variable in records.variables)}
    documents = {id_key(document.id): document for document in records.documents}
    shown = [_shown(documents.get(key), taken) for key in records.keys[among]]
    columns = {
        "id": readings["id"].to_numpy(),
        **pd.DataFrame(shown, dtype=object).fillna("").to_dict("list"),
        "coder": readings["coder"].to_numpy(),
        **codes,
        COMMENT: readings["comment"].to_numpy(),
        **_draw_columns(records, readings),
    }
    return pd.DataFrame(columns, index=range(2, len(readings) + 2), dtype=object)


def _cells(variable: Variable, answers: pd.DataFrame) -> pd.Series:
    """Give each ballot's cell."""
    values = answers["value"].astype(object)
    if variable.is_marked:
        values = values.where(values != "", answers["text"].astype(object))
    distinct = pd.DataFrame({"ballot": answers["ballot"], "value": values}).drop_duplicates()
    filled = distinct[distinct["value"] != ""].set_index("ballot")["value"]
    if filled.index.has_duplicates:
        filled = filled.groupby(level=0).agg((" | " if variable.is_marked else "; ").join)
    nothing = "none" if variable.multiple or variable.is_marked else ""
    return filled.reindex(distinct["ballot"].unique(), fill_value=nothing)


def _shown(document: Document | None, taken: set[str]) -> Mapping[str, str]:
    if not document:
        return {}
    meta = {
        name: cell
        for name, cell in document.meta.items()
        if column_key(name) not in taken and not name.startswith("sample_")
    }
    return meta | {"text": document.text}


def _draw_columns(records: Records, readings: pd.DataFrame) -> dict[str, list[str]]:
    rounds = [records.rounds[number] for number in readings["round"]]
    drawn = zip(rounds, readings["number"], readings["passed_over"], strict=True)
    columns = {
        WEIGHT: ["" if np.isnan(weight) else repr(weight) for weight in readings["weight"].tolist()],
        PURPOSE: [each.drawn_for if each.drawn_for in PURPOSES else "" for each in rounds],
        DRAW: [
            str(DrawnRow(each.draw, number, ids)) if each.draw and number else ""
            for each, number, ids in drawn
        ],
    }
    return {name: cells for name, cells in columns.items() if any(cells)}


def marks_tables(records: Records, among: np.ndarray | None = None) -> list[pd.DataFrame]:
    """Give each coder's last marks that count, with the passages that justify codes.

    An id in a table was read for all of its variables, so items that were read for others get a table apart.
    """
    ballots = Ballots.of(records, among)
    parts = []
    for variable in records.variables:
        answers = ballots.answers(variable.name)
        if not variable.is_marked:  # all of its ticks, or the others would read as withdrawn
            answers = answers[answers["ballot"].isin(answers["ballot"][answers["start"] != NO_PASSAGE])]
        parts.append(answers.assign(is_marked=variable.is_marked).astype({"variable": object}))
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    if not len(rows):
        return []
    read_for = (
        rows["variable"]
        .where(rows["is_marked"], "")
        .groupby(rows["ballot"])
        .agg(lambda names: "\n".join(sorted(set(names) - {""})))
    )
    table = rows.assign(
        id=np.array(ballots.ids, dtype=object)[ballots.item[rows["ballot"]]],
        coder=np.array(ballots.coders, dtype=object)[ballots.coder[rows["ballot"]]],
        **{name: rows[name].astype("Int64").mask(rows[name] == NO_PASSAGE) for name in ("start", "end")},
    ).sort_values(["ballot", "event", "start"], kind="stable")
    table = table.astype(dict.fromkeys(["event", "text", "value"], object))
    groups = table.groupby(read_for[table["ballot"]].to_numpy(), sort=False)
    return [group[[*MARK_COLUMNS, "coder"]].reset_index(drop=True) for _, group in groups]


def cell_of(variable: Variable, marks: Sequence[CoderMark], text: str = "") -> str:
    """Spell marks as a coder would in a sheet."""

    def spelled(mark: CoderMark) -> str:
        if variable.kind == "place" and mark.value.isdecimal() and mark.value not in variable.uncodable:
            known = None if mark.text else place(mark.value)
            return f"{known.label if known else mark.text} ({mark.value})".strip()
        return mark.value or with_position(mark.text, mark.start if variable.kind == "passage" else -1, text)

    return ("; " if variable.kind == "category" else " | ").join(dict.fromkeys(map(spelled, marks))) or "none"


def with_ticks(records: Records) -> Records:
    """Turn columns such as `actors_police` into ticks of their `multiple` variable, for a study to store.

    A row that leaves one of those columns blank, or lacks it, is refused: a tick is given or not.
    """
    choices = [
        variable
        for variable in records.variables
        if variable.choice_of and records.variable(variable.choice_of)
    ]
    parts = [records.annotations[~records.annotations["variable"].isin([choice.name for choice in choices])]]
    for name in dict.fromkeys(choice.choice_of for choice in choices):
        whole = records.variable(name) or choices[0]
        code_of = {f"{whole.name}_{code}": code for code in merged(whole).codes}
        rows = records.annotations[records.annotations["variable"].isin(code_of)].astype(
            {"variable": object, "value": object}
        )
        answered = rows.groupby("reading")["variable"].agg(frozenset)
        if len(partial := answered[answered.map(len) < len(code_of)]):
            item = records.readings["id"].iloc[partial.index[0]]
            lacking = some(column for column in code_of if column not in partial.iloc[0])
            raise NewscoderError(
                f'"{item}" has no answer in {lacking}, but has some for the '
                f'other codes of "{whole.name}". Give every code a column with 0 or 1 or, if a blank means '
                'no, write blank = "none" in the codebook.'
            )
        ticks = rows["variable"].map(code_of).where(rows["value"] == "1", rows["value"].replace("0", ""))
        rows = rows.assign(variable=whole.name, value=ticks).drop_duplicates(["reading", "value"])
        parts.append(annotation_table(rows[(rows["value"] != "") | ~rows.duplicated("reading", keep=False)]))
    variables = tuple(variable for variable in records.variables if variable not in choices)
    return replace(records, variables=variables, annotations=stacked(parts))
