"""The sheet in which people check a random sample of texts for new events, and their answers in it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from newscoder.archive.archive import Archive
from newscoder.core.codes import as_number
from newscoder.core.draw import WEIGHT
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import ReadOptions
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable
from newscoder.files.sources import Source
from newscoder.files.tables import read_sheet
from newscoder.linking.reports import chronology
from newscoder.linking.wording import Wording, learn_wording
from newscoder.stats.event_counts import draw_texts

EVENTS, AREAS, FRAME = "events", "areas", "sample_frame"
Texts = Callable[[], Iterator[tuple[int, str, str]]]
"""Reads the archive's rows with their headline and their text."""

_EARLIER = 3
_SHOWN = 700
_AT_ONCE = 5000


def questions(conditions: Sequence[str]) -> list[Variable]:
    """`conditions` are those on a machine's codes, which people must judge for themselves."""
    how_many = (
        "How many events is this text the first in the archive to report? Write 0 if it reports none, or "
        "only such as an earlier text has. The likeliest earlier texts stand beside it."
    )
    if conditions:
        how_many += f" Count only those for which you would code {' and '.join(conditions)}."
    where = "Only for counts by region or country: that of each new event, with | between them."
    return [
        Variable(EVENTS, (), kind="number", label="New events", definition=how_many),
        Variable(AREAS, (), kind="text", definition=where),
    ]


def areas_in(cell: str) -> list[str]:
    return [area.strip() for area in cell.split("|") if area.strip()]


def frame_of(archive: Archive, inside: np.ndarray) -> str:
    """Name the texts that a sample stands for, so that another archive is noticed."""
    return f"{inside.sum()} texts, sum {archive.hashes[inside].sum(dtype=np.uint64):x}"


def draw_sheet(
    archive: Archive,
    inside: np.ndarray,
    kinds: np.ndarray,
    background: Iterable[str],
    texts: Texts,
    size: int,
    seed: int,
) -> pd.DataFrame:
    """It shows nothing of what the machine made of a text. `background` texts tell which words are rare."""
    drawn, weights = draw_texts(kinds[inside], size, seed)
    rows = np.flatnonzero(inside)[drawn]
    wanted = set(rows.tolist())
    found = {row: (headline, text) for row, headline, text in texts() if row in wanted}
    if lacking := archive.ids(np.array(sorted(wanted - found.keys()), dtype=int)):
        raise NewscoderError(
            f"There is no text for {some(lacking)}.", "Give the archive's texts with --source."
        )
    sheet = pd.DataFrame({"id": archive.ids(rows), "date": archive.days.iloc[rows].tolist()})
    sheet["text"] = [_whole(*found[row]) for row in rows]
    sheet[[EVENTS, AREAS]] = ""
    wording, _ = learn_wording([*sheet["text"], *background])
    earlier = _likeliest_earlier(archive, inside, rows, sheet["text"].tolist(), wording, texts)
    for place in range(_EARLIER):
        sheet[f"earlier_{place + 1}"] = [each[place] if len(each) > place else "" for each in earlier]
    return sheet.assign(**{WEIGHT: weights, FRAME: frame_of(archive, inside)})


def _whole(headline: str, text: str) -> str:
    return text if text.startswith(headline) else f"{headline}\n{text}"


def _likeliest_earlier(
    archive: Archive, inside: np.ndarray, rows: np.ndarray, sampled: list[str], wording: Wording, texts: Texts
) -> list[list[str]]:
    """Search all texts, since the machine may have missed the earlier report too."""
    order, vectors = chronology(archive), wording.vectors(sampled)
    best: list[list[tuple[float, str]]] = [[] for _ in rows]
    stream = ((row, _whole(headline, text)) for row, headline, text in texts() if inside[row])
    while batch := list(islice(stream, _AT_ONCE)):
        others = np.array([row for row, _ in batch])
        likeness = (vectors @ wording.vectors(text for _, text in batch).T).toarray()
        likeness *= order[others] < order[rows][:, None]
        for found, scores in zip(best, likeness, strict=True):
            for place in (place for place in np.argsort(-scores)[:_EARLIER] if scores[place] > 0):
                (name,), day = archive.ids(others[[place]]), archive.days.iloc[others[place]]
                found.append((scores[place], f"{name} {day}: {batch[place][1][:_SHOWN]}"))
            found[:] = sorted(found, reverse=True)[:_EARLIER]
    return [[text for _, text in found] for found in best]


@dataclass(frozen=True)
class Checked:
    rows: np.ndarray
    """In the archive."""
    weights: np.ndarray
    events: np.ndarray
    areas: list[list[str]]
    places: list[str]
    """Each row's place in its sheet, for messages."""


def read_checked(sources: Sequence[Source], archive: Archive, inside: np.ndarray) -> Checked:
    """Rows after the last filled one are a random rest, for which the filled ones stand."""
    parts = []
    for source in sources:
        sheet = read_sheet(source, ReadOptions())
        columns = {
            name: find_column(name, sheet.frame.columns) for name in ("id", EVENTS, WEIGHT, FRAME, AREAS)
        }
        if lacking := [name for name, column in columns.items() if not column and name != AREAS]:
            raise NewscoderError(
                f'{sheet.name} has no column "{lacking[0]}", so it is no sample for counting events.',
                "Draw one with --sample FILE.",
            )
        frame = pd.DataFrame(
            {name: sheet.frame[column] if column else "" for name, column in columns.items()}
        )
        frame["place"] = [f"{sheet.name}, row {row}" for row in frame.index]
        is_filled = frame[EVENTS].str.strip() != ""
        if (gaps := ~is_filled & is_filled[::-1].cummax()[::-1]).any():
            raise NewscoderError(
                f'{frame["place"][gaps].iloc[0]} has no answer in "{EVENTS}", though later rows have. '
                "Fill it in, with 0 if the text has no new event."
            )
        parts.append(frame)
    drawn = pd.concat(parts, ignore_index=True)
    if (drawn[FRAME] != frame_of(archive, inside)).any():
        raise NewscoderError(
            f"The sample was drawn from other texts than the {inside.sum():,} that {archive.name} has now, "
            "and cannot stand for them.",
            "Give the same --where as then, or draw a new sample with --sample FILE.",
        )
    drawn["number"], drawn["weight"] = (drawn[name].map(as_number).astype(float) for name in (EVENTS, WEIGHT))
    filled = drawn[drawn[EVENTS].str.strip() != ""]
    for is_wrong, cause in (
        (~(filled["number"] >= 0) | (filled["number"] % 1 > 0), f'"{EVENTS}" needs a whole number'),
        (filled["id"].duplicated(), "this text was answered before. Keep one answer"),
        (
            ~(filled["weight"] >= 1) | (archive.find(filled["id"]) < 0),
            "its id or weight was changed. Restore it",
        ),
    ):
        if is_wrong.any():
            raise NewscoderError(f"{filled['place'][is_wrong].iloc[0]}: {cause}.")
    drawn = drawn.drop_duplicates("id")
    if not np.isclose(drawn["weight"].sum(), inside.sum(), rtol=1e-3):
        raise NewscoderError(
            "Rows of the sample were deleted, or are from another draw. Give the one whole sheet."
        )
    stratum, of_filled = drawn["weight"].round(3), filled["weight"].round(3)
    if stratum.nunique() > of_filled.nunique():
        raise NewscoderError(
            f"The sample has only {count(len(filled), 'answer')}. Fill in more of it, from the top."
        )
    weights = filled["weight"] * of_filled.map(stratum.value_counts() / of_filled.value_counts())
    return Checked(
        archive.find(filled["id"]),
        weights.to_numpy(),
        filled["number"].to_numpy(),
        list(map(areas_in, filled[AREAS])),
        filled["place"].tolist(),
    )
