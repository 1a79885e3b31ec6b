"""Tell the random samples in the sheets apart: by their stored draws, or else by their weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.strata import DrawnSheet, find_strata
from newscoder.core.draw import DRAW_COLUMNS, Draw
from newscoder.core.errors import NewscoderError, count, some
from newscoder.files.record import read_record, sidecar_path

KNOWN_HINT = "Give the sheets of those items with --known."

_SLACK = 0.03
"""A sample's weights may miss the number of items by this part, as when a row or two were deleted."""


@dataclass(frozen=True)
class RandomSample:
    sheet: str
    rows: np.ndarray
    """Of the archive, each once."""
    weights: np.ndarray
    scope: np.ndarray
    """Marks the items that it was drawn from, and those that it passed over."""
    earlier: float = 0
    """How many items of other random samples it passed over."""
    draw: Draw | None = None
    numbers: np.ndarray | None = None
    """Each row's place in the order of a stored draw."""
    is_weighted: bool = True
    lost: int = 0
    """How many rows are gone from amid the draw, beyond those whose texts have left the archive."""


def stratum_of_draws(
    sheets: CodedSheets, archive: Archive, kept: np.ndarray, with_blank_rounds: bool
) -> dict[Draw, np.ndarray]:
    """Mark what each drawn sample stands for. `sheets` are as given, with the rows that the archive lacks."""
    table = sheets.table[sheets.drawn_at_random(with_blank_rounds)].drop_duplicates(["draw", "key"])
    draws = {
        rows["draw"].iloc[0]: DrawnSheet(
            some(rows["sheet"].unique()), rows["source"].unique(), archive.find(rows["id"])
        )
        for _, rows in table.groupby("draw", sort=False)
    }
    return find_strata(archive, draws, kept)


def find_samples(
    sheets: CodedSheets, archive: Archive, kept: np.ndarray, strata: dict[Draw, np.ndarray], random: bool
) -> list[RandomSample]:
    """`random` declares that the rows without a weight are a simple random sample."""
    table = sheets.table.assign(row=archive.find(sheets.table["id"]), ours=sheets.purposes != "")
    table = table[sheets.sampled]
    weighted = table[table["weight"].notna()]
    plain = table[~table["row"].isin(weighted["row"])].drop_duplicates("row")
    if len(lost := plain.index[plain["ours"] | plain["sheet"].isin(weighted["sheet"])]):
        raise NewscoderError(  # these rows would pass for a simple random sample
            f"{sheets.place(int(lost[0]))} has no sample_weight ({count(len(lost), 'such row')}). Restore "
            "the weights from the sheet as it was drawn, or delete rows that were not drawn."
        )
    for source in plain["source"].unique():
        _check_not_drawn(source)
    known = archive.mask(sheets.table["id"][sheets.known])
    if len(plain) and not random and (kept & ~known & ~archive.mask(table["id"])).any():
        raise NewscoderError(
            f"Nothing shows how the {count(len(plain), 'item')} of {some(plain['sheet'].unique())} were "
            "chosen, as they have no sample_weight. Items that were picked by hand would give wrong figures.",
            "If they are a simple random sample of this archive, declare that with --random. If not, give "
            "them with --known, and draw a sample with: newscoder sample CODED --for validation --known "
            "SHEET.",
        )
    stored = weighted[weighted["draw"].notna()].drop_duplicates(["draw", "row"])
    samples = [_stored(rows, strata) for _, rows in stored.groupby("draw", sort=False)]
    # A second coder's row repeats a draw. With another weight, the item was drawn again by another sample.
    weighted = pd.concat([stored, weighted[weighted["draw"].isna()]])
    again = weighted.assign(weight=weighted["weight"].round(2)).duplicated(["row", "weight"])
    samples += _by_weights(
        weighted[~again & weighted["draw"].isna()], archive, kept, known, table["row"].nunique()
    )
    if len(plain):
        rows = plain["row"].to_numpy()
        samples.append(
            RandomSample(some(plain["sheet"].unique()), rows, np.ones(len(rows)), kept, is_weighted=False)
        )
    return samples


def _check_not_drawn(sheet: str) -> None:
    """A sheet may have lost all its columns `sample_*`, and still have its sidecar."""
    if sheet and (read_record(Path(sheet)) or {}).get("command") == "sample":
        raise NewscoderError(
            f"{sheet} has lost its columns {some(DRAW_COLUMNS)}, which say how it was drawn.",
            "Repeat the sample command with another --out, and copy those columns from there. If this is "
            f"another sheet by now, delete {sidecar_path(Path(sheet))}.",
        )


def _stored(table: pd.DataFrame, strata: dict[Draw, np.ndarray]) -> RandomSample:
    draw, numbers = table["draw"].iloc[0], table["number"].to_numpy()
    lost = numbers.max() - len(table) - max(draw.scope - strata[draw].sum(), 0)
    return RandomSample(
        some(table["sheet"].unique()),
        table["row"].to_numpy(),
        table["weight"].to_numpy(),
        strata[draw],
        draw.scope - draw.population - draw.known,
        draw,
        numbers,
        lost=0 if table["in_study"].all() else max(int(lost), 0),
    )


def _by_weights(
    table: pd.DataFrame, archive: Archive, kept: np.ndarray, known: np.ndarray, drawn: int
) -> list[RandomSample]:
    """A sheet from the first release whose weights add up to the archive is a sample of its own.

    The other weighted sheets are parts of one sample, as when coders share the work.
    """
    totals = [int((part & rest).sum()) for rest in (True, ~known) for part in (~archive.empty, kept)]

    def is_whole(sample: pd.DataFrame) -> bool:
        others = drawn - len(sample)  # a later sample is drawn from the rest
        return any(-others - _SLACK * n <= sample["weight"].sum() - n <= _SLACK * n for n in totals)

    def sample(rows: pd.DataFrame, whole: bool) -> RandomSample:
        weights = rows.groupby("row")["weight"].sum()
        lacking = min((total - weights.sum() for total in totals), key=abs)
        earlier = np.clip(lacking, 0, drawn - len(weights)) * whole
        return RandomSample(
            some(rows["sheet"].unique()), weights.index.to_numpy(), weights.to_numpy(), kept, earlier
        )

    whole = [rows for _, rows in table[table["ours"]].groupby("sheet", sort=False) if is_whole(rows)]
    parts = table.drop([label for rows in whole for label in rows.index])
    stated, names = parts["weight"].sum(), some(parts["sheet"].unique())
    if len(parts) and parts["ours"].all() and not is_whole(parts) and not _is_stack(stated, totals):
        untrained = ~archive.trained
        if untrained[parts["row"]].all() and abs(stated - (kept & untrained).sum()) < 1:
            cause = f"{names} was drawn without the {count(int((kept & ~untrained).sum()), 'item')}"
            raise NewscoderError(f"{cause} that the model was trained on.", KNOWN_HINT)
        raise NewscoderError(
            f"The weights of {names} stand for {stated:,.0f} items, but {archive.name} has {totals[-1]:,}. "
            "So the sample was drawn from other items, or has lost rows.",
            "Give the same archive and --where as for the draw, and all rows of the sheet, filled or not. If "
            "the archive has grown, give this sheet with --known, and draw a new sample.",
        )
    return [sample(rows, rows is not parts) for rows in (*whole, parts) if len(rows)]


def _is_stack(stated: float, totals: Sequence[int]) -> bool:
    """Several samples pasted into one sheet count equally, which is less precise but not wrong."""
    return any(n and stated > 1.5 * n and abs(stated / n / round(stated / n) - 1) <= _SLACK for n in totals)
