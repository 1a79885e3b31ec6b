"""Join pooled codings with their documents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from newscoder.core.document import RESERVED_COLUMNS, Document, id_key
from newscoder.core.errors import NewscoderError, some
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import ColumnNotes, column_key
from newscoder.core.variable import Variable
from newscoder.dataset.conditions import locate, meeting
from newscoder.dataset.groups import resolve_groups
from newscoder.dataset.study import Study, Summary
from newscoder.dataset.summary import describe
from newscoder.sheets.ambiguity import Doubt, check_coders
from newscoder.sheets.importing import read_records
from newscoder.sheets.pool import Pool
from newscoder.sheets.variables import choose_variables, claimed_columns
from newscoder.study.mark_agreement import people_alphas
from newscoder.study.marks import settle_marks
from newscoder.study.records import Records
from newscoder.study.roles import Role, for_agreement
from newscoder.study.settling import Settled, settle


def assemble(
    pool: Pool,
    documents: Mapping[str, Document],
    *,
    role: Role = for_agreement,
    uncoded: Sequence[str] = (),
    needs_texts: bool = True,
    known: Sequence[Variable] = (),
    doubts: list[Doubt] | None = None,
) -> tuple[Study, Settled]:
    """Give the study, and the coders' answers from which its codes were settled.

    Args:
        pool: The opened sources, with the codebook and the options that they are read by.
        documents: By their ids' keys.
        role: Chooses among the rounds of a study's folder.
        uncoded: The ids of the texts that no source has.
        needs_texts: Leave out the items that have none.
        known: A model's variables, which say how to read a column of which the codebook says nothing.
        doubts: Takes what can be read in two ways, which is otherwise refused.
    """
    codebook, options = pool.codebook, pool.options
    claimed = claimed_columns(options.variables, [*codebook.variables, *known])
    table = pool.inherited(_beside_metadata(pool, documents, claimed))
    among = among_all = role(pool.records)
    if options.date_column and "date" not in table:
        locate(pool.name, options.date_column, table.columns, StudyOptions())
    texts = [documents[key].text if key in documents else "" for key in pool.keys] if needs_texts else None
    meets = meeting(pool.name, table, options.where, options, texts)
    if options.group_column or ("group" in table and "group" not in claimed):
        header = locate(pool.name, options.group_column or "group", table.columns, options)
        pool = replace(pool, notes={**pool.notes, header: ColumnNotes(no_variable="it names the group")})
        # Rows that are left out below still link others.
        labels = table[header].fillna(table.get("group", "")).fillna("")
        groups = resolve_groups(table["id"].tolist(), labels.tolist(), uncoded)
        table["group"] = [groups[key] for key in pool.keys]

    ids = dict(compress(zip(pool.keys, table["id"], strict=True), meets & among))
    textless = tuple(name.strip() for key, name in ids.items() if key not in documents)
    empty = {key: d.id for key, d in documents.items() if key in ids and needs_texts and not d.text.strip()}
    keys = [key for key in documents if key in ids and key not in empty]
    if not keys:
        raise NewscoderError(
            f"None of the coded items of {pool.name} has a text ({some(ids.values())}).",
            "Check the ids, --where and --text-column.",
        )
    kept = meets & pd.Index(pool.keys).isin(keys)
    pool, table, among = pool.keep(kept), table.loc[kept], among[kept]

    chosen, left_out = choose_variables(pool, codebook, options, known)
    coded = {column_key(name) for v in chosen for name in (v.name, v.choice_of)} - {"date"}
    items = _with_metadata([documents[key] for key in keys], table[among], coded)
    texts_at_hand = {
        key: document for key, document in zip(keys, items, strict=True) if document.text.strip()
    }
    records = read_records(pool, chosen, texts_at_hand, doubts)
    categories = [variable for variable in chosen if not variable.is_marked]
    settled = settle(records, categories, among, [document.id for document in items])
    marked = settle_marks(records, settled=settled)
    shared = settled.shared_items()
    check_coders(settled, shared)
    ties = {v.name: int(tied.sum()) for v, tied in zip(settled.variables, settled.tied.T, strict=True)}
    ties |= {str(name): int(tied.sum()) for name, tied in marked.tied.items()}
    lengths = [len(document.text) for document in items]
    study = Study(
        items,
        settled.variables,
        settled.codes,
        Summary(
            left_out=left_out,
            texts_without_codes=tuple(uncoded),
            codes_without_text=textless,
            empty_texts=tuple(empty.values()),
            ties={name: number for name, number in ties.items() if number},
            repeats=settled.ballots.repeats if pool.has_cells.any() else (),
            violations={
                variable.name: settled.ids_where(wrong)
                for variable, wrong in zip(settled.variables, settled.violations.T, strict=True)
                if wrong.any()
            },
            doubts=doubts or (),
        ),
        shared,
        _weights(records, among, keys),
        settled.machine_codes,
        marked_variables=marked.variables,
        marks=marked.marks,
        read=marked.read,
        marks_agreement=people_alphas(settled, marked.variables, lengths) if needs_texts else {},
    )
    roles = [
        name
        for name in RESERVED_COLUMNS
        if (name in table and name not in coded) or (name == "text" and needs_texts)
    ]
    lines = tuple(describe(study, roles, options, int((among_all & ~meets).sum())))
    return replace(study, summary=replace(study.summary, lines=lines)), settled


def _beside_metadata(
    pool: Pool, documents: Mapping[str, Document], claimed: Mapping[str, str]
) -> pd.DataFrame:
    """Give the sheets' rows with their documents' columns. No variable is read from this table."""
    columns = {name: cells.tolist() for name, cells in pool.rows.items()}
    if "date" in claimed:  # an event's date is not its article's
        columns.pop("date", None)
    spelling = {column_key(name): name for name in columns}
    keys = pool.keys
    for row, key in enumerate(keys):
        for header, value in documents[key].meta.items() if key in documents else ():
            name = header if header in columns else spelling.setdefault(column_key(header), header)
            if name not in columns:
                columns[name] = [""] * len(keys)
            cell = columns[name][row]
            if not isinstance(cell, str) or (
                not cell and (name in RESERVED_COLUMNS or name not in pool.rows)
            ):
                columns[name][row] = value
    return pd.DataFrame(columns, index=pool.rows.index, dtype=object)


def _with_metadata(documents: Sequence[Document], table: pd.DataFrame, variables: set[str]) -> list[Document]:
    """Give each document the first value that its rows have in each of the other columns."""
    names = [name for name in table.columns if column_key(name) not in {"id", "text", *variables}]
    metas: dict[str, dict[str, str]] = {}
    for identifier, cells in zip(table["id"], table[names].fillna("").to_numpy().tolist(), strict=True):
        meta = metas.setdefault(id_key(identifier), {})
        meta |= {name: meta.get(name) or cell for name, cell in zip(names, cells, strict=True)}
    return [
        Document(document.id.strip(), document.text, metas[id_key(document.id)]) for document in documents
    ]


def _weights(records: Records, among: np.ndarray, keys: Sequence[str]) -> np.ndarray | None:
    """An item without a weight counts like the average one. At 1, the sampled items would drown it."""
    weights = records.readings["weight"][among].groupby(records.keys[among]).first()[keys]
    return weights.fillna(weights.mean()).to_numpy() if weights.notna().any() else None
