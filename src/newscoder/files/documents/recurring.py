"""A file in no known layout: find the lines that recur once in each article, in any script.

Where a date and another kind of line agree on the articles, the file is split. Where the evidence is
weaker, it stays one document, with a warning.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import median

from newscoder.core.document import Document
from newscoder.files.dates import find_date
from newscoder.files.documents import split_on
from newscoder.files.documents.base import warn
from newscoder.files.documents.guessed_header import read_article, with_iso_dates
from newscoder.files.documents.headlines import Headings, is_contents
from newscoder.files.documents.line_kinds import (
    DATE,
    FIELD,
    FIELD_LINE,
    HEADING,
    ID,
    LONGEST_LINE,
    NOTICE,
    NOTICE_WORDS,
    RULE,
    TITLE_LABELS,
    Recurrence,
    is_heading,
    is_wrapped,
    kinds_of,
)
from newscoder.files.documents.lines import ends_sentence, tidy
from newscoder.files.documents.split_advice import warn_of_many

_SHORTEST_TEXT = 40
"""Bytes between two such lines. Bytes measure texts more alike across scripts than words or letters do."""


def split(
    lines: Sequence[str], headings: Headings, may_split: bool, date_order: str | None
) -> list[Document]:
    if len(lines) < 4:
        return []
    lines = [tidy(line) if len(line) < 4 * LONGEST_LINE else line for line in lines]
    sizes = [0, *accumulate(len(line.encode(errors="replace")) for line in lines)]
    found = _recurrences(lines, headings, sizes)
    groups = [[one, *(x for x in found if x is not one and one.alternates_with(x))] for one in found]
    groups = [group for group in groups if _suggests_articles(group) and (may_split or _strong_kinds(group))]
    groups = [group for group in groups if group[1:] or not _is_running_text(lines, group[0].places)]
    if not groups:
        return []
    group = max(groups, key=lambda group: (len(_strong_kinds(group)), group[0].kind == DATE, len(group)))
    group[0] = _without_strays(group, sizes)
    group[0] = _without_download_day(lines, group)
    if may_split and (pieces := _pieces(lines, group, sizes)):
        warn(
            f"is in no layout that newscoder knows. It was split into {len(pieces):,} articles by the lines "
            "that recur in each, so check their number, titles and sources. To split it otherwise, use "
            f"--split-on, and to keep it whole, --split-on {split_on.NOWHERE}."
        )
        kinds = {at: one.kind for one in sorted(group, key=lambda one: one.kind == DATE) for at in one.places}
        uses = Counter(lines)
        return with_iso_dates(
            [read_article(lines, piece, kinds, headings, uses) for piece in pieces], date_order
        )
    warn_of_many(lines, group, sizes)
    return []


def _recurrences(lines: Sequence[str], headings: Headings, sizes: Sequence[int]) -> list[Recurrence]:
    places = defaultdict(list)
    for at, line in enumerate(lines):
        if (field := FIELD_LINE.fullmatch(line)) and TITLE_LABELS.fullmatch(field[1]):
            places[FIELD, field[1]].append(at)  # however long, and whatever it says
        elif 0 < len(line) < LONGEST_LINE and not (is_contents(line) or is_wrapped(lines, at)):
            for key in kinds_of(line):
                places[key].append(at)
        starts_heading = line in headings and (not at or headings.get(lines[at - 1]) != headings[line])
        if starts_heading and not is_contents(line):
            places[HEADING, str(headings[line])].append(at)
    found = []
    for (kind, _), every in sorted(places.items(), key=lambda item: -len(item[1]))[:60]:
        gaps = [sizes[later] - sizes[earlier + 1] for earlier, later in pairwise(every)]
        # The entries of a table of contents come first, with nothing between them.
        listed = next((n for n, gap in enumerate(gaps) if gap >= 3 * _SHORTEST_TEXT), 0)
        if listed > 1 and kind != RULE:
            every, gaps = _without_contents(lines, every, listed), gaps[listed:]
        covers = 3 * sum(gaps) >= sizes[-1]
        is_varied = kind != ID or len({lines[at] for at in every}) > 1  # else a telephone number
        if len(every) > 1 and covers and median(gaps) >= _SHORTEST_TEXT and is_varied:
            found.append(Recurrence(kind, every, median(gaps)))
    return found


def _is_running_text(lines: Sequence[str], places: Sequence[int]) -> bool:
    """In a narrow column, a line of a sentence is as short as a header, and as long as the next line."""
    running = 0
    for at in places:
        pair = lines[at : at + 2]
        shorter, longer = min(map(len, pair)), max(map(len, pair))
        running += shorter >= 0.8 * longer and all(any(map(str.islower, line.split())) for line in pair)
    return 2 * running > len(places)


def _without_contents(lines: Sequence[str], places: list[int], listed: int) -> list[int]:
    """The last of the close lines is the first article's, unless it is one more entry of the list."""
    last, entry, later = (len(lines[places[at]]) for at in (listed, listed - 1, -1))
    return places[listed + (abs(last - entry) < abs(last - later)) :]


def _strong_kinds(group: Sequence[Recurrence]) -> set[str]:
    return {one.kind for one in group} & {DATE, RULE, NOTICE, ID}


def _suggests_articles(group: Sequence[Recurrence]) -> bool:
    first, number = group[0], len(group[0].places)
    if first.kind in (DATE, NOTICE, ID):
        agreed = len(_strong_kinds(group)) > 1 or (number > 2 and len(group) > 1)
        return agreed or (number > 2 and first.gap >= 6 * _SHORTEST_TEXT) or number >= 20
    return first.kind != HEADING and first.gap >= 3 * _SHORTEST_TEXT and number >= (5 if group[1:] else 10)


def _without_strays(group: Sequence[Recurrence], sizes: Sequence[int]) -> Recurrence:
    """Leave out the few dates that stand in a text, far from the other lines that recur."""
    others = [-1, *sorted(at for one in group[1:] for at in one.places), len(sizes) - 1]

    def is_near(at: int) -> bool:
        after = bisect(others, at)
        distance = min(sizes[at] - sizes[others[after - 1] + 1], sizes[others[after]] - sizes[at + 1])
        return distance < 8 * _SHORTEST_TEXT

    near = list(filter(is_near, group[0].places))
    return replace(group[0], places=near) if len(near) > max(0.8 * len(group[0].places), 2) else group[0]


def _is_prose(line: str) -> bool:
    return ends_sentence(line) and not (is_heading(line) or is_contents(line) or NOTICE_WORDS.search(line))


def _first_prose(lines: Sequence[str]) -> int:
    return next((at for at, line in enumerate(lines) if _is_prose(line)), 0)


def _without_download_day(lines: Sequence[str], group: Sequence[Recurrence]) -> Recurrence:
    """Leave out the first of two dates above the first sentence, and a date below the last article."""
    places = group[0].places
    if group[0].kind != DATE:
        return group[0]
    prose = [at for at, line in enumerate(lines) if _is_prose(line)] or [0]
    start = 1 if bisect(places, prose[0]) == 2 else 0
    end = (
        -1
        if places[0] < prose[0] and places[-1] > max(prose[-1], *(one.places[-1] for one in group[1:]), 0)
        else None
    )
    return replace(group[0], places=places[start:end]) if len(places[start:end]) > 1 else group[0]


def _pieces(lines: Sequence[str], group: Sequence[Recurrence], sizes: Sequence[int]) -> list[range]:
    """Give each article's lines, or nothing unless each has its date and no prose would be lost."""
    dates = group[0].places
    if group[0].kind != DATE or len(group) < 2:
        return []
    starts = _starts(lines, group, sizes)
    pieces = [range(start, end) for start, end in pairwise([*starts, len(lines)]) if any(lines[start:end])]
    dated = Counter(bisect(starts, at) for at in dates)

    def is_wrapper(piece: range) -> bool:
        """Is it the download's cover or footer? Those lack a line that articles have, and their text."""
        has = [any(at in piece for at in one.places) for one in group]
        if not has[0]:
            is_short = sizes[piece.stop] - sizes[piece.start] < 5 * _SHORTEST_TEXT
            return is_short or dates[0] < _first_prose(lines) < piece.start
        return not all(has) and not any(map(_is_prose, lines[piece.start : piece.stop]))

    pieces = [piece for piece in pieces if piece not in (pieces[0], pieces[-1]) or not is_wrapper(piece)]
    cover = [line for line in lines[: starts[0]] if ends_sentence(line) and not is_contents(line)]
    is_clean = sum(times == 1 for times in dated.values()) >= 0.9 * max(len(pieces), len(dates))
    return pieces if len(pieces) > 1 and is_clean and sum(map(len, cover)) < 5 * _SHORTEST_TEXT else []


def _starts(lines: Sequence[str], group: Sequence[Recurrence], sizes: Sequence[int]) -> list[int]:
    """Cut after the line that closes each article or, where there is none, above each header."""
    dates = group[0].places
    # A rule that parts the articles may be missing after the last, and one that underlines a title is not.
    parting = [one for one in group if one.kind == RULE and len(one.places) != len(dates)]
    closing = max(parting or group, key=lambda one: one.places[-1])
    is_last = sizes[-1] - sizes[closing.places[-1] + 1] < min(closing.gap / 3, 5 * _SHORTEST_TEXT)
    if parting or is_last or closing.places[0] > _first_prose(lines) > dates[0]:
        starts = [at + 1 for at in closing.places]
        return starts if starts[0] <= dates[0] else [_first_start(lines, group, starts[0]), *starts]
    # A byline below its date is also close above the next date, where the article is short.
    opening = [
        one for one in group if 2 * sum(bool(_nearest_above(one, at, sizes)) for at in dates) > len(dates)
    ]
    firsts = [min(at for one in opening for at in _nearest_above(one, date, sizes)) for date in dates]
    if any(one.kind == HEADING for one in group):
        return firsts
    above = sorted(_plain_lines_above(lines, at) for at in firsts[1:])[(len(firsts) - 1) // 4]
    return [_header_start(lines, at, above) for at in firsts]


def _first_start(lines: Sequence[str], group: Sequence[Recurrence], second: int) -> int:
    """Leave out a cover: the first header is as long as the second, or else follows the table of contents."""
    places = sorted(at for one in group for at in one.places)
    header = list(filter(None, lines[second : next((at for at in places if at >= second), second)]))
    if len(header) < 5 and not any(line[-1] in ".。" for line in header):
        return _header_start(lines, places[0], len(header))
    entries = (at for at in range(places[0]) if is_contents(lines[at]) or _is_entry(lines[at]))
    return max(entries, default=-1) + 1


def _is_entry(line: str) -> bool:
    return len(line) < 2 * LONGEST_LINE and bool((date := find_date(line)) and date.end == len(line))


def _nearest_above(one: Recurrence, date: int, sizes: Sequence[int]) -> list[int]:
    at = bisect(one.places, date)
    return [place for place in one.places[max(at - 1, 0) : at] if sizes[date] - sizes[place] < one.gap / 2]


def _plain_lines_above(lines: Sequence[str], at: int) -> int:
    above = [line for line in lines[max(at - 10, 0) : at] if line][::-1][:3]
    ends = (n for n, line in enumerate(above) if line[-1] in ".。" or (n and ends_sentence(line)))
    return next(ends, len(above))


def _header_start(lines: Sequence[str], at: int, above: int) -> int:
    filled = [place for place in range(max(at - 4 * above, 0), at) if lines[place]]
    return filled[-above:][0] if filled and above else at
