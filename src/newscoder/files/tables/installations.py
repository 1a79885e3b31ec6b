"""Label Studio and doccano number their tasks and annotators anew in each installation and project."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from newscoder.core.document import text_hash
from newscoder.core.errors import some
from newscoder.core.run import remark
from newscoder.core.sheet import ColumnNotes, Sheet

TASK_NUMBERS = ColumnNotes(label="The program's number of the task")
"""Marks a column of ids that are none of the user's."""
STAMP = ("annotation_id", "created_at", "lead_time")
"""Together, these recognise an annotation in a later export."""


def with_common_ids(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Know a task by its text. It keeps its first number, unless another text had that one before."""
    ids: dict[tuple[str, int], str] = {}
    taken, matched = set[str](), []
    for place, sheet in enumerate(sheets, 1):
        frame = sheet.frame
        if (
            sheet.notes.get("id") == TASK_NUMBERS
            and {"id", "text"} <= set(frame)
            and "original_id" not in frame
        ):
            tasks = dict(zip(frame["id"], map(text_hash, frame["text"]), strict=True))
            copies, renamed = Counter[str](), {}
            for number, text in tasks.items():
                copies[text] += 1
                renamed[number] = ids.setdefault(
                    (text, copies[text]), f"{number}-{place}" if number in taken else number
                )
            taken.update(renamed.values())
            if any(old != new for old, new in renamed.items()):
                remark(f"{sheet.name} numbers its tasks in another way, so they are matched by their texts.")
                sheet = replace(sheet, frame=frame.assign(id=frame["id"].map(renamed).astype(object)))
        matched.append(sheet)
    return matched


def with_distinct_coders(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Where two files have other annotations of the same tasks under one number, they are two people's."""
    exports = {at: _stamps(sheet) for at, sheet in enumerate(sheets) if _has_numbered_coders(sheet)}
    origins, collide = {}, False
    for at, stamps in exports.items():
        origins[at] = at
        for earlier in (earlier for earlier in exports if earlier < at):
            shared = stamps.keys() & exports[earlier].keys()
            is_same = 2 * sum(stamps[key] == exports[earlier][key] for key in shared) > len(shared)
            if is_same and not _differ_without_an_edit(sheets[earlier], sheets[at]):
                origins[at] = origins[earlier]  # a later export of the same work
            elif shared:
                collide = True
    if not collide:
        return list(sheets)
    paths = {at: PurePath(sheets[at].name) for at in set(origins.values())}
    stems = Counter(path.stem for path in paths.values())
    names = {
        at: path.stem if stems[path.stem] == 1 else str(path.with_suffix("")) for at, path in paths.items()
    }
    named = list(sheets)
    for at, origin in origins.items():
        numbers = {coder for other in origins if origins[other] == origin for coder, _ in exports[other]}
        coders = {
            number: f"{names[origin]} {number}" if len(numbers) > 1 else names[origin] for number in numbers
        }
        frame = sheets[at].frame
        named[at] = replace(
            sheets[at], frame=frame.assign(coder=frame["coder"].replace(coders).astype(object))
        )
    remark(
        "Label Studio numbers annotators anew in each installation, so they are named after their files: "
        f"{some(names[at] for at in sorted(names))}."
    )
    return named


def _differ_without_an_edit(first: Sheet, second: Sheet) -> bool:
    """One annotation cannot have other answers in a later export unless its time of update has moved."""
    keys = ["coder", "id", *STAMP, "updated_at"]
    answers = [
        name
        for name in first.frame
        if name in second.frame
        and name not in (*keys, "text")
        and not first.notes.get(name, ColumnNotes()).no_variable
    ]
    ours, theirs = (
        sheet.frame.reindex(columns=[*keys, *answers], fill_value="").drop_duplicates(keys).set_index(keys)
        for sheet in (first, second)
    )
    shared = ours.index.intersection(theirs.index)
    return bool((ours.loc[shared] != theirs.loc[shared]).to_numpy().any())


def _has_numbered_coders(sheet: Sheet) -> bool:
    if not {"id", "coder", "annotation_id"} <= set(sheet.frame):
        return False
    return all(coder.isdigit() for coder in sheet.frame["coder"].unique() if coder)


def _stamps(sheet: Sheet) -> dict[tuple[str, str], tuple[str, ...]]:
    rows = sheet.frame.reindex(columns=["coder", "id", *STAMP], fill_value="").to_numpy().tolist()
    return {(coder, item): tuple(stamp) for coder, item, *stamp in rows if coder}
