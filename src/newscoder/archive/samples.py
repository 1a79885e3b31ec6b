"""Tell the random samples in the sheets apart: by their stored draws, or else by their weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.archive.coded_sheets import CodedSheets
from newscoder.archive.groups import selected
from newscoder.core.draw import DRAW_COLUMNS, Draw
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.run import filtering, warn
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


def find_samples(sheets: CodedSheets, archive: Archive, kept: np.ndarray) -> list[RandomSample]:
    pool, sampled = sheets.pool, sheets.sampled
    table = pd.DataFrame(
        {
            "sheet": sheets.sheet_of_row,
            "row": archive.find(pool.rows["id"]),
            "ours": sheets.purposes != "",
            "draw": pd.Series([row and row.draw for row in sheets.drawn], dtype=object),
            "number": [row.number if row else 0 for row in sheets.drawn],
        }
    )[sampled].assign(weight=pool.keep(sampled).weights())
    weighted = table[table["weight"].notna()]
    plain = table[~table["row"].isin(weighted["row"])].drop_duplicates("row")
    if len(lost := plain.index[plain["ours"] | plain["sheet"].isin(weighted["sheet"])]):
        raise NewscoderError(  # these rows would pass for a simple random sample
            f"{pool.place(int(lost[0]))} has no sample_weight ({count(len(lost), 'such row')}). Restore the "
            "weights from the sheet as it was drawn, or delete rows that were not drawn."
        )
    for sheet in plain["sheet"].unique():
        _check_not_drawn(sheet)
    stored = weighted[weighted["draw"].notna()].drop_duplicates(["draw", "row"])
    samples = [_stored(rows, archive, kept) for _, rows in stored.groupby("draw", sort=False)]
    # A second coder's row repeats a draw. With another weight, the item was drawn again by another sample.
    weighted = pd.concat([stored, weighted[weighted["draw"].isna()]])
    again = weighted.assign(weight=weighted["weight"].round(2)).duplicated(["row", "weight"])
    known = archive.mask(pool.rows["id"][sheets.known])
    samples += _guessed(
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
    if (read_record(Path(sheet)) or {}).get("command") == "sample":
        raise NewscoderError(
            f"{sheet} has lost its columns {some(DRAW_COLUMNS)}, which say how it was drawn.",
            "Repeat the sample command with another --out, and copy those columns from there. If this is "
            f"another sheet by now, delete {sidecar_path(Path(sheet))}.",
        )


def _stored(table: pd.DataFrame, archive: Archive, kept: np.ndarray) -> RandomSample:
    draw, sheet = table["draw"].iloc[0], some(table["sheet"].unique())
    rows, weights, scope = table["row"].to_numpy(), table["weight"].to_numpy(), ~archive.empty
    for condition in draw.where:
        # If the archive lacks its column, it may hold just that part. Its size tells.
        with suppress(NewscoderError), filtering(lambda message: False):
            scope = scope & selected(archive, [condition])
    if scope.sum() != draw.scope:
        share = np.average(kept[rows], weights=weights)
        most = min(share + 5 * np.sqrt(share * (1 - share) / len(rows)), 1) * draw.scope
        if (scope & kept).sum() > 1.01 * most + (1 - share) * (draw.scope - draw.population):
            part = f" that met {' and '.join(draw.where)}" if draw.where else ""
            raise NewscoderError(
                f"{sheet} was drawn from {count(draw.scope, 'item')}{part}, and cannot stand for the "
                f"{(scope & kept).sum():,} of {archive.name}.",
                "Give the archive that it was drawn from. If that has grown, draw a new sample with "
                f"--known {table['sheet'].iloc[0]}, and give estimate the same --known.",
            )
    if deleted := table["number"].max() - len(table):
        warn(
            f"{sheet} lacks {count(deleted, 'row')} of its draw, and not from the end. The weights of the "
            "others were adjusted, which holds unless the missing rows are of one kind. Give every row, and "
            "every coder's sheet."
        )
    earlier = draw.scope - draw.population - draw.known
    return RandomSample(sheet, rows, weights, scope, earlier, draw, table["number"].to_numpy())


def _guessed(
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
        warn(
            f"The weights of {names} stand for {stated:,.0f} items, but {archive.name} has {totals[-1]:,}. "
            "If the sample was drawn with --where or from another archive, these shares are wrong: give "
            "estimate the same archive and --where. Rows deleted at random do no harm."
        )
    return [sample(rows, rows is not parts) for rows in (*whole, parts) if len(rows)]


def _is_stack(stated: float, totals: Sequence[int]) -> bool:
    """Several samples pasted into one sheet count equally, which is less precise but not wrong."""
    return any(n and stated > 1.5 * n and abs(stated / n / round(stated / n) - 1) <= _SLACK for n in totals)
