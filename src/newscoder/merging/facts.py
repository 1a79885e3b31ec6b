"""What is noted beside merged data: who coded what, and all that was known of the archive."""

from dataclasses import asdict, replace
from typing import Any, cast

import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.double_coding import double_coding
from newscoder.core.coded import CodedMeta, Unit
from newscoder.core.codes import sorted_codes, with_codes
from newscoder.core.document import id_key
from newscoder.core.errors import count, some
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable, code_key
from newscoder.merging.merger import Merger
from newscoder.study.records import READ
from newscoder.version import __version__

_TRAINED = "that the classifier had learned from"
_KINDS = {
    "review": "picked for review by the classifier's doubt",
    "training": "picked for training",
    "validation": "drawn at random",
    "pilot": "drawn at random",
    "sheet": "chosen in another way",
}


def merged_facts(merger: Merger, head: Archive, sheets: CodedSheets) -> dict[str, Any]:
    """Give the sidecar, by which `sample`, `estimate` and `regress` know the data."""
    people, earlier = merger.people, head.meta
    variables = {
        variable.name: {
            **{
                key: getattr(merger.counts[variable.name], key)
                for key in ("human", "model", "reviewed", "changed")
            },
            **asdict(double_coding(variable, head, sheets)),
        }
        for variable in people.variables
    }
    only_sampled = {id_key(name): name for name in sheets.only_sampled_ids}
    now_known = {key for key, cells in zip(people.keys, people.cells, strict=True) if any(cells)} - set(
        only_sampled
    )
    sampled = [name for name in (earlier and earlier.sampled_ids) or () if id_key(name) not in now_known]
    sampled += [name for key, name in only_sampled.items() if key not in merger.coded_before]
    unit = cast(Unit, head.unit or "document")
    meta = replace(
        earlier
        or CodedMeta(unit=unit, variables=tuple(_as_used(v, merger) for v in people.variables), verdicts={}),
        version=__version__,
        rows=merger.rows,
        sampled_ids=tuple(dict.fromkeys(sampled)),
    )
    facts: dict[str, Any] = adapter(CodedMeta).dump_python(meta, mode="json")
    kinds = _kinds(merger, sheets, head)
    review = int(kinds.get(_KINDS["review"], 0))
    return facts | {"merged": {"variables": variables, "review": review, "methods": _methods(merger, kinds)}}


def _as_used(variable: Variable, merger: Merger) -> Variable:
    """Another classifier's codes are all known only once its last row is read."""
    known = set(map(code_key, variable.codes))
    further = {code_key(code): code for code in merger.counts[variable.name].model_codes}
    codes = [*variable.codes, *sorted_codes(code for key, code in further.items() if key not in known)]
    return with_codes(variable, codes)


def _kinds(merger: Merger, sheets: CodedSheets, head: Archive) -> pd.Series:
    """Count the items that these sheets coded, by why people read them."""
    people, table = merger.people, sheets.table
    used = {people.keys[place] for place in merger.times_found if (people.cells[place] != "").any()}
    trained = table["key"].isin(set(map(id_key, head.meta.trained_ids if head.meta else ())))
    kinds = table["purpose"].map(_KINDS).fillna(_KINDS["sheet"]).mask(trained, _TRAINED)
    rows = table.assign(kind=kinds)[table["key"].isin(used) & (table["state"] == READ)]
    return rows.sort_values("purpose", ascending=False).drop_duplicates("key")["kind"].value_counts()


def _methods(merger: Merger, kinds: pd.Series) -> str:
    parts = [f"{number:,} {kind}" for kind, number in kinds.items()]
    if (earlier := merger.by_people - kinds.sum()) > 0:
        parts.append(f"{earlier:,} in an earlier round")
    sentences = [f"The final data have {count(merger.rows, 'item')}."]
    if merger.by_people:
        sentences += [
            f"People coded {merger.by_people:,} of them: {', '.join(parts)}.",
            "Their codes replace the classifier's, which stand for all other items.",
        ]
    if changed := [
        f"{n.changed:,} of {n.reviewed:,} for {name}" for name, n in merger.counts.items() if n.reviewed
    ]:
        sentences.append(
            f"On the items that it had not learned from, the people's code differs from the classifier's in "
            f"{some(changed, 12)}."
        )
    return " ".join(sentences)
