"""What is noted beside merged data: who coded what, and all that was known of the archive."""

from dataclasses import asdict, replace
from typing import Any, cast

import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.double_coding import double_coding
from newscoder.core.coded import CodedMeta, Unit
from newscoder.core.codes import sorted_codes, with_codes
from newscoder.core.coding import FINAL
from newscoder.core.document import id_key
from newscoder.core.errors import count, some
from newscoder.core.options import StudyOptions
from newscoder.core.settings import adapter
from newscoder.core.variable import Variable, code_key
from newscoder.merging.merger import Merger
from newscoder.version import __version__


def merged_facts(
    merger: Merger, head: Archive, sheets: CodedSheets, settings: StudyOptions
) -> dict[str, Any]:
    """Give the sidecar, by which `sample`, `estimate` and `regress` know the data."""
    people, earlier = merger.people, head.meta
    variables = {
        variable.name: {
            **{key: getattr(merger.tallies[variable.name], key) for key in ("human", "model", "changed")},
            **asdict(double_coding(variable, head, sheets, settings.missing)),
        }
        for variable in people.variables
    }
    only_sampled = {id_key(name): name for name in sheets.only_sampled_ids}
    now_known = {key for key, own in zip(people.keys, people.codes, strict=True) if own.max() >= 0} - set(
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
    return facts | {
        "merged": {"variables": variables, "methods": _methods(merger, sheets, bool(head.merged))}
    }


def _as_used(variable: Variable, merger: Merger) -> Variable:
    """Another classifier's codes are all known only once its last row is read."""
    known = set(map(code_key, variable.codes))
    further = {code_key(code): code for code in merger.tallies[variable.name].model_codes}
    codes = [*variable.codes, *sorted_codes(code for key, code in further.items() if key not in known)]
    return with_codes(variable, codes)


def _methods(merger: Merger, sheets: CodedSheets, again: bool) -> str:
    people, tallies = merger.people, merger.tallies
    used = {people.keys[place] for place in merger.times_found if people.codes[place].max() >= 0}
    rows = pd.DataFrame({"key": sheets.pool.keys, "purpose": sheets.purposes, "coder": sheets.pool.coders})
    rows = rows[rows["key"].isin(used)]
    how = {"review": "picked for review by the classifier's doubt", "training": "picked for training"}
    how |= {"validation": "drawn at random", "pilot": "drawn at random", "": "taken from other sheets"}
    kinds = (
        rows.sort_values("purpose", ascending=False).drop_duplicates("key")["purpose"].map(how).value_counts()
    )
    named = {code_key(coder) for coder in sheets.pool.rows.get("coder", pd.Series()).dropna()} - {"", FINAL}
    who = f"A team of at least {len(named)} people" if len(named) > 1 else "People"
    parts = (
        [f"{n:,} {kind}" for kind, n in kinds.items()]
        if len(kinds) > 1
        else [f"all {k}" for k in kinds.index]
    )
    changed = [f"{own.changed:,} of {own.human:,} for {name}" for name, own in tallies.items() if own.human]
    return (
        f"The final data have {count(merger.rows, 'item')}. "
        f"{who} coded {len(used):,} of them{' in this round' * again}: {', '.join(parts)}. "
        "Their codes replace the classifier's, which stand for all other items. "
        f"Of the people's codes, {some(changed, 12)} differ from the classifier's."
    )
