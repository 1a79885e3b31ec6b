"""The table in which disagreements are settled. `sheets.reshaping` reads it back."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from newscoder.core.coding import DECISION
from newscoder.core.document import COMMENT, Document, id_key
from newscoder.files.coding_sheet import coding_sheet, write_coding_sheet
from newscoder.intercoder.result import CoderAgreement


def settling_table(result: CoderAgreement, documents: Mapping[str, Document]) -> pd.DataFrame:
    """Keep an item's rows together, so that it is read once. `documents` are by their ids' keys."""
    order = {key: place for place, key in enumerate(documents)}
    table = result.disagreements()
    table = (
        table[[result.variables[name].variable.per == "item" for name in table["variable"]]]
        if len(table)
        else table
    )
    table = table.iloc[table["id"].map(id_key).map(order).argsort(kind="stable")].reset_index(drop=True)
    cells = list(zip(table["id"], table["variable"], strict=True))
    table[DECISION] = [result.variables[name].decisions.get(item, "") for item, name in cells]
    for coder in result.coders:
        if any(comments := [result.comments.get((item, coder), "") for item, _ in cells]):
            table[f"{COMMENT} {coder}"] = comments
    return with_texts(table, documents)


def with_texts(table: pd.DataFrame, documents: Mapping[str, Document]) -> pd.DataFrame:
    shown = coding_sheet([documents[id_key(item)] for item in table["id"]], [])
    shown = shown.drop(columns=[COMMENT, *table.columns], errors="ignore")
    return pd.concat([table, shown.loc[:, (shown != "").any()]], axis=1)


def write_settling_table(
    path: Path, table: pd.DataFrame, result: CoderAgreement, notes: Mapping[str, str]
) -> None:
    variables = [entry.variable for entry in result.variables.values() if entry.variable.per == "item"]
    write_coding_sheet(path, table, variables, notes, row_variables=("variable", DECISION))
