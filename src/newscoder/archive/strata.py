"""Find the items that each draw stands for, in an archive that may have gained or lost some since."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newscoder.archive.archive import Archive
from newscoder.archive.groups import selected
from newscoder.core.api import note_input
from newscoder.core.draw import Draw
from newscoder.core.errors import NewscoderError, count
from newscoder.core.run import filtering

_TELLING = 10
"""So many drawn items, all in one block of the archive, show that they were drawn from that block."""


@dataclass(frozen=True)
class DrawnSheet:
    name: str
    sources: Iterable[str]
    rows: np.ndarray
    """Of the archive, or -1 for a drawn item that it lacks."""


def find_strata(
    archive: Archive, draws: Mapping[Draw, DrawnSheet], kept: np.ndarray
) -> dict[Draw, np.ndarray]:
    """Mark the items of each draw's stratum."""
    strata: dict[Draw, np.ndarray] = {}
    for draw in sorted(draws, key=lambda draw: len(draw.after)):
        if draw.members:
            strata[draw] = draw.holds(archive.hashes) & ~archive.empty
            continue
        items = ~archive.empty
        for condition in draw.where:
            # If the archive lacks its column, it may hold just that part. Its size tells.
            with suppress(NewscoderError), filtering(lambda message: False):
                items = items & selected(archive, [condition])
        for earlier in (earlier for earlier in strata if earlier.name in draw.after):
            items = items & ~strata[earlier]
        strata[draw] = _among(items, archive, draw, draws[draw], kept)
    return strata


def checksum(archive: Archive, items: np.ndarray) -> int:
    return int(archive.hashes[items].sum(dtype=np.uint64))


def last_date(archive: Archive, items: np.ndarray) -> str:
    return str(archive.days[items].max())


def _among(
    items: np.ndarray, archive: Archive, draw: Draw, sheet: DrawnSheet, kept: np.ndarray
) -> np.ndarray:
    """A sheet's cells hold the size and the checksum of its stratum. Only its sidecar lists the members."""
    found = sheet.rows[sheet.rows >= 0]

    def is_stratum(part: np.ndarray) -> bool:
        if part.sum() != draw.scope:
            return False
        return checksum(archive, part) == draw.checksum if draw.checksum else bool(part[found].all())

    if is_stratum(items):
        return items
    if whole := _from_sidecar(draw, [*sheet.sources, *archive.sources]):
        return np.asarray(whole.holds(archive.hashes) & ~archive.empty)
    if draw.checksum or len(found) >= _TELLING:
        for block in filter(is_stratum, _blocks(items, archive, draw.scope)):
            return block
    if draw.last_date:
        items = items & (archive.days <= draw.last_date).to_numpy(dtype=bool)
    # What is left may be a part of the stratum, if it is no larger than the sample's own part suggests.
    share = kept[found].sum() / len(sheet.rows)
    most = min(share + 5 * np.sqrt(share * (1 - share) / len(sheet.rows)), 1) * draw.scope
    is_small = (items & kept).sum() <= min(most + (1 - share) * (draw.scope - draw.population), draw.scope)
    if is_small and items[found].all() and (items & kept).sum() != draw.scope:
        return items if items.sum() < draw.scope else items & kept
    part = f" that met {' and '.join(draw.where)}" if draw.where else ""
    sidecar = f"Put the file .meta.json that was written with it beside {sheet.name}. Or draw"
    raise NewscoderError(
        f"{sheet.name} was drawn from {count(draw.scope, 'item')}{part}, and nothing shows which of the "
        f"{items.sum():,} in {archive.name} those are.",
        f"{'Give the samples that were drawn before it too. ' if draw.after else ''}"
        f"{sidecar if draw.checksum else 'Give the archive that it was drawn from. Or draw'} a new sample "
        "with that sheet as --known, and give estimate the same --known.",
    )


def _blocks(items: np.ndarray, archive: Archive, size: int) -> Iterator[np.ndarray]:
    """New texts are mostly put after the others or before them, or else have later dates."""
    rows = np.flatnonzero(items)
    for block in (rows, rows[::-1], rows[archive.days.iloc[rows].array.argsort(kind="stable")]):
        marks = np.zeros(len(items), dtype=bool)
        marks[block[:size]] = True
        yield marks


def _from_sidecar(draw: Draw, neighbours: Iterable[object]) -> Draw | None:
    """People rename sheets, so every sidecar near the sheet or the archive is looked at."""
    folders = (Path(name).expanduser().parent for name in neighbours if isinstance(name, str | Path))
    for folder in dict.fromkeys(folders):
        for path in sorted([*folder.glob("*.meta.json"), *folder.glob("*/sample.meta.json")]):
            with suppress(OSError, ValueError, TypeError, KeyError):
                facts = json.loads(path.read_bytes())
                if (whole := Draw.from_dict(facts["draw"] | {"members": facts["members"]})) == draw:
                    note_input(path)
                    return whole
    return None
