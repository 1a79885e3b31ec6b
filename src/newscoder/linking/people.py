"""People's links between reports: read them, and learn from them how much each kind of likeness counts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import optimize, special

from newscoder.archive.archive import Archive
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count, some, suggest
from newscoder.core.numbers import NO_NUMBER
from newscoder.core.options import ReadOptions
from newscoder.core.run import warn
from newscoder.core.sheet import Sheet
from newscoder.core.variable import code_key
from newscoder.files.sources import Source
from newscoder.files.tables import read_sheet
from newscoder.files.tables.columns import tool_column
from newscoder.linking.clustering import Constraints, components, link
from newscoder.linking.reports import Reports
from newscoder.linking.similarity import WEIGHTS, Profiles

_ANSWERS = {
    **dict.fromkeys(["1", "yes", "y", "true", "same", "x"], True),
    **dict.fromkeys(["0", "no", "n", "false"], False),
}
_NO_LINK = {*NO_NUMBER, "-9", "-1", "0", "no"}
_BETWEEN_IDS = re.compile(r"[,;|&+\n]| and | / ")
_MIN_SORTED_OUT = 30
_SHIFTS = np.arange(-3, 3.1, 0.5)


@dataclass(frozen=True)
class PeoplesLinks:
    constraints: Constraints
    denied: np.ndarray
    """The pairs of which people said that they are two events."""

    @property
    def number(self) -> int:
        return self.constraints.same.shape[1] + self.denied.shape[1]


def within_texts(reports: Reports) -> np.ndarray:
    """The events of one text are different ones."""
    several = reports.table[reports.table["row"].duplicated(keep=False)].reset_index()[["index", "row"]]
    pairs = several.merge(several, on="row")[["index_x", "index_y"]].to_numpy(int).T
    return np.asarray(pairs[:, pairs[0] < pairs[1]])


def read_links(
    sources: Sequence[Source], column: str | None, reports: Reports, archive: Archive, options: ReadOptions
) -> PeoplesLinks:
    """Without `sources`, `column` is the archive's, where a blank may also mean that nobody looked."""
    plain = ReadOptions(id_column=options.id_column, encoding=options.encoding, worksheet=options.worksheet)
    sheets = [read_sheet(source, plain) for source in sources]
    if column and not sheets:
        sheets = [Sheet(archive.name, archive.frame.astype(object))]
    finder, said, same, sorted_out = _Finder(reports), dict[tuple[int, int], bool](), [], []
    for sheet in sheets:
        if "id" not in sheet.frame:
            raise NewscoderError(f'{sheet.name} has no column "id".', "Name its ids with --id-column.")
        if tool_column("other_id", sheet.frame.columns):
            said |= dict(_pairs(sheet, finder))
            continue
        found, groups = finder.find(sheet, "id", "event"), _groups(sheet, column)
        if not column:  # a sheet of codes also lists the items that report nothing
            finder.lacking |= dict.fromkeys(sheet.frame["id"][(found < 0) & (groups >= 0)])
        members = pd.DataFrame({"report": found, "group": groups}).query("report >= 0 and group >= 0")
        chains = np.array([members["report"], members.groupby("group")["report"].transform("first")])
        same.append(chains[:, chains[0] != chains[1]])
        sorted_out.append(members["report"].to_numpy() if sources else np.unique(same[-1]))
    same.append(np.array([pair for pair, is_same in said.items() if is_same], dtype=int).reshape(-1, 2).T)
    denied = np.array([pair for pair, is_same in said.items() if not is_same], dtype=int).reshape(-1, 2).T
    apart = np.hstack([within_texts(reports), denied])
    constraints = Constraints(np.hstack(same), apart, np.concatenate([np.zeros(0, int), *sorted_out]))
    group = components(constraints.same, len(reports))
    if len(clash := apart[:, group[apart[0]] == group[apart[1]]].T):
        one, other = (" event ".join(filter(None, reports.table.loc[n, ["id", "event"]])) for n in clash[0])
        raise NewscoderError(
            f"People's links contradict each other: {one} and {other} are two events, yet other links join "
            "them. Take one of those links back."
        )
    if finder.lacking:
        warn(f"Left out links to reports that are not there: {some(finder.lacking)}.")
    return PeoplesLinks(constraints, denied)


class _Finder:
    """A link without the number of an event is about a text's only one."""

    def __init__(self, reports: Reports) -> None:
        table = reports.table.assign(key=reports.table["id"].map(id_key))
        only = table[~table["key"].duplicated(keep=False)]
        self.places = dict(
            zip(zip(table["key"], table["event"].map(code_key), strict=True), table.index, strict=True)
        )
        self.places |= {(key, ""): place for key, place in zip(only["key"], only.index, strict=True)}
        self.lacking: dict[str, None] = {}

    def find(self, sheet: Sheet, id_column: str, event_column: str) -> np.ndarray:
        ids, column = (
            sheet.frame[tool_column(id_column, sheet.frame.columns)],
            tool_column(event_column, sheet.frame.columns),
        )
        events = sheet.frame[column].map(code_key) if column else [""] * len(ids)
        return np.array(
            [self.places.get(key, -1) for key in zip(ids.map(id_key), events, strict=True)], dtype=int
        )


def _pairs(sheet: Sheet, finder: _Finder) -> Iterator[tuple[tuple[int, int], bool]]:
    if not (column := tool_column("same", sheet.frame.columns)):
        raise NewscoderError(f'{sheet.name} needs a column "same", with yes or no for each pair.')
    ends = zip(finder.find(sheet, "id", "event"), finder.find(sheet, "other_id", "other_event"), strict=True)
    for (row, cell), (first, second) in zip(sheet.frame[column].items(), ends, strict=True):
        if not cell.strip():
            continue
        if code_key(cell) not in _ANSWERS:
            raise NewscoderError(f'{sheet.name}, row {row}: "same" has "{cell}". Write yes or no.')
        if min(first, second) < 0:
            finder.lacking[sheet.frame["id"][row]] = None
        else:
            yield (min(first, second), max(first, second)), _ANSWERS[code_key(cell)]


def _groups(sheet: Sheet, column: str | None) -> np.ndarray:
    """Number each row's event, by the earlier items that `column` names or else by `event_id`."""
    frame, wanted = sheet.frame, column or "event_id"
    if not (found := tool_column(wanted, frame.columns)):
        raise NewscoderError(
            f'{sheet.name} has no column "{wanted}". {suggest(wanted, frame.columns)}',
            ""
            if column
            else "If a column names an earlier item on the same event, give it with --link-column.",
        )
    if not column:
        cells = frame[found].map(id_key)
        return pd.factorize(cells.mask(cells.isin(NO_NUMBER)))[0]
    ids = frame["id"].map(id_key)
    nodes, names = pd.factorize(pd.concat([ids, _earlier_items(sheet, found, ids)]))
    return components(nodes.reshape(2, -1), len(names))[nodes[: len(ids)]]


def _earlier_items(sheet: Sheet, column: str, ids: pd.Series) -> pd.Series:
    """Give the id that each row names, or its own. Naming several does not show that those are one event."""
    known, earlier, several, unknown = set(ids), [], dict[str, None](), dict[str, None]()
    for item, cell in zip(ids, sheet.frame[column], strict=True):
        key = id_key(cell)
        parts = [key] if key in known else list(map(id_key, _BETWEEN_IDS.split(key)))
        named = [part for part in parts if part in known]
        if len(named) > 1:
            several[cell] = None
        if not named and parts[0] not in _NO_LINK:
            named, unknown[cell] = parts[:1], None
        earlier.append(named[0] if named else item)
    if several:
        warn(
            f'{sheet.name} has cells of "{column}" that name several items, such as "{next(iter(several))}". '
            "Each such report joined the first."
        )
    if unknown:
        warn(
            f'{sheet.name} has no row for {count(len(unknown), "item")} that "{column}" names: '
            f"{some(unknown)}. The reports that name one are an event of their own, so mend any typo."
        )
    return pd.Series(earlier)


def b_cubed(truth: np.ndarray, found: np.ndarray) -> float:
    """Give the F1 of Bagga and Baldwin (1998) for two numberings of the same reports."""
    pairs, both = np.unique([truth, found], axis=1, return_counts=True)
    recall, precision = (
        (both**2 / np.bincount(each)[at]).sum() / len(truth)
        for each, at in zip((truth, found), pairs, strict=True)
    )
    return float(2 * precision * recall / (precision + recall))


def learned_weights(
    profiles: Profiles, pairs: np.ndarray, links: PeoplesLinks, in_texts: np.ndarray
) -> np.ndarray:
    """Fit a logistic regression that starts from the usual weights, and moves as far as the links demand.

    Where people sorted many reports out, the threshold is the one that groups those most as they did.
    """
    usual, constraints = np.array(list(WEIGHTS.values())), links.constraints
    group, size = components(constraints.same, len(profiles.sizes)), len(profiles.sizes)
    among = pairs[:, np.isin(pairs, constraints.sorted_out).all(axis=0)]
    answered = np.hstack(
        [constraints.same[:, ~np.isin(constraints.same[0], constraints.sorted_out)], links.denied]
    )
    if not (examples := np.hstack([among, answered])).size:
        return usual
    features, is_same = profiles.features(*examples), group[examples[0]] == group[examples[1]]
    spread = np.abs(usual) / 8 + 0.25

    def loss(steps: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ (usual + steps * spread)
        gradient = (special.expit(odds) - is_same) @ features * spread + steps
        return float((np.logaddexp(0, odds) - odds * is_same).sum() + steps @ steps / 2), gradient

    fitted = usual + optimize.minimize(loss, np.zeros(len(usual)), jac=True).x * spread
    if len(known := np.unique(constraints.sorted_out)) < _MIN_SORTED_OUT:
        return np.asarray(fitted)
    place = np.full(size, -1)
    place[known] = np.arange(len(known))
    part, apart = (
        profiles.summed(place),
        Constraints(apart=place[in_texts[:, (place[in_texts] >= 0).all(axis=0)]]),
    )
    trials = [
        each + shift * np.eye(len(usual))[0] for shift in sorted(_SHIFTS, key=abs) for each in (usual, fitted)
    ]
    return max(
        trials, key=lambda weights: b_cubed(group[known], link(part, place[among], weights, apart).event)
    )
