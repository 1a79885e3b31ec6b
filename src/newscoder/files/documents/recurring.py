"""A file in no known layout: find the lines that recur once in each article, in any script.

Where a date and another kind of line agree on the articles, the file is split. Where the evidence is
weaker, it stays one document, with a warning.
"""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile
from statistics import median

from newscoder.core.document import Document
from newscoder.files.dates import DAY_FIRST, MONTH_FIRST, find_date, is_weekday, iso_date
from newscoder.files.documents import split_on
from newscoder.files.documents.base import warn
from newscoder.files.documents.headlines import Headings, is_contents, one_line
from newscoder.files.documents.lines import article_text, ends_sentence, tidy

DATE, RULE, NOTICE, ID = "a date", "a rule", "a copyright line", "an id"
FIELD, FORMULA, HEADING = "a field", "the same line", "a heading"

_LONGEST_LINE = 150
_SHORTEST_TEXT = 40
"""Bytes between two such lines. Bytes measure texts more alike across scripts than words or letters do."""
_NOTICE = re.compile(
    r"(?:©|\(c\)|copyright)\W{0,3}\d{4}|rights reserved|rechte vorbehalten|droits réservés"
    r"|derechos reservados|rechten voorbehouden|diritti riservati|riproduzione riservata"
    r"|lov om ophavsret|upphovsrättslagen|åndsverkloven|urheberrechtlich geschützt",
    re.IGNORECASE,
)
_ID = re.compile(r"[^\W\d][^\d/]{0,70}(?<![\w/.-])[A-Za-z_-]{0,12}\d[\w-]*\d{5}\w*")
_RULE = re.compile(r"([^\w\s]|_)(?: ?\1){2,}")
_FIELD = re.compile(r"[【\[]?([^\W\d][^\d:：.,!?]{0,24}?) ?[:：】\]] ?(?!//)(\S.*)")
_NUMERIC_DATE = re.compile(r"(?<![\d/])\d\d?[/-]\d\d?[/-](?:19|20)\d\d(?!\d)")
_IN_DIGITS = re.compile(r"\d{4}-\d\d-\d\d|\d[./]\d\d?[./]\d{4}")
_FULL_STOP = re.compile(r"""[.。]["”’'»«“」)]*$""")
_BYLINE = re.compile(r"(?:by|von|par|por|door|av|af) ", re.IGNORECASE)
_NUMBERED = re.compile(
    r"(?:\b(?:section|side|sida|seite|sivu|page|pagina|página|kl|nr|[sp])\.? ?\d+|\bsektion\b"
    r"|\b\d[\d.,]* (?:ord|words|wörter|mots|woorden)\b|\S*\bid:).*",
    re.IGNORECASE,
)
"""What follows an outlet's name in a header, as in "Politiken Sektion 1 Side 3 512 ord"."""
_DOTTED = re.compile(r"(?:\w\.){2,}$|[\w.-]+\.[a-z]{2,3}(?= |$)")
"""Initials keep their last dot, and what follows a web site's name is a byline."""
_SOURCE_LABELS = re.compile(
    r"source|from|publication|newspaper|outlet|quelle|medium|zeitung|bron|fuente|fonte|källa|kilde|lähde|źródło"
    r"|zdroj|kaynak|источник|издание|джерело|πηγή|来源|來源|媒体|出典|紙名|언론사|매체|المصدر|מקור",
    re.IGNORECASE,
)
_TITLE_LABELS = re.compile(
    r"title|headline|titel|titre|título|titolo|tytuł|başlık|заголовок|标题|標題|見出し|제목|العنوان",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Recurrence:
    kind: str
    places: list[int]
    gap: float
    """The usual amount of text between two of them."""

    def alternates_with(self, other: "Recurrence") -> bool:
        """Is there mostly one of the other between two of these?"""
        between = Counter(bisect(self.places, at) for at in other.places)
        single = sum(between[number] == 1 for number in range(1, len(self.places)))
        is_alike = abs(len(self.places) - len(other.places)) <= 1 + len(self.places) // 5
        return is_alike and single >= 0.8 * (len(self.places) - 1)


def split(
    lines: Sequence[str], headings: Headings, may_split: bool, date_order: str | None
) -> list[Document]:
    if len(lines) < 4:
        return []
    lines = [tidy(line) if len(line) < 4 * _LONGEST_LINE else line for line in lines]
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
        return _dated([_article(lines, piece, kinds, headings, uses) for piece in pieces], date_order)
    _warn_of_many(lines, group, sizes)
    return []


def _recurrences(lines: Sequence[str], headings: Headings, sizes: Sequence[int]) -> list[Recurrence]:
    places = defaultdict(list)
    for at, line in enumerate(lines):
        if (field := _FIELD.fullmatch(line)) and _TITLE_LABELS.fullmatch(field[1]):
            places[FIELD, field[1]].append(at)  # however long, and whatever it says
        elif 0 < len(line) < _LONGEST_LINE and not (is_contents(line) or _is_wrapped(lines, at)):
            for key in _kinds_of(line):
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


def _is_wrapped(lines: Sequence[str], at: int) -> bool:
    """Does a line go on into the next, or from a full one above, as those of a wrapped paragraph do?"""
    above, below = lines[at - 1] if at else "", "".join(lines[at + 1 : at + 2])
    goes_on = len(lines[at]) > 55 and below[:1].islower() and "://" not in below
    return goes_on or (len(above) > 55 and not ends_sentence(above) and ends_sentence(lines[at]))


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


def _kinds_of(line: str) -> list[tuple[str, str]]:
    if rule := _RULE.fullmatch(line):
        return [(RULE, rule[1])]
    if _NOTICE.search(line):
        return [(NOTICE, "")]
    if not _is_heading(line):
        return []
    field = _FIELD.fullmatch(line)
    if (date := find_date(line)) or _NUMERIC_DATE.search(line):
        spelling = _shape(line[date.start : date.end]) if date else ""
        return [(DATE, (field[1] if field and len(field[2]) < 35 else "") + spelling)]
    if _ID.fullmatch(line):
        return [(ID, "")]
    if field:
        return [] if ends_sentence(line) else [(FIELD, field[1])]
    is_remark = ends_sentence(line) or line[0] in "([" or line.islower() or len(line) < 3
    return [] if is_remark else [(FORMULA, re.sub(r"://\S+|\d+", "0", line))]


def _is_heading(line: str) -> bool:
    """A line of running text has mostly small letters at the starts of its words, or ends a sentence."""
    small = sum(word.islower() for word in line.split())
    if line.endswith("。"):
        return False
    is_short = len(line) < 40 or (len(line) < 80 and bool(_IN_DIGITS.search(line)))
    return (small <= 2 and is_short) or (small <= 4 and not ends_sentence(line))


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
    return ends_sentence(line) and not (_is_heading(line) or is_contents(line) or _NOTICE.search(line))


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
    return len(line) < 2 * _LONGEST_LINE and bool((date := find_date(line)) and date.end == len(line))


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


def _article(
    lines: Sequence[str], piece: range, kinds: dict[int, str], headings: Headings, uses: Counter[str]
) -> Document:
    marked = [at for at in piece if kinds.get(at, HEADING) != HEADING]
    fields = [found.groups() for at in marked if (found := _FIELD.fullmatch(lines[at]))]
    dated = next((at for at in marked if kinds[at] == DATE), piece.start)
    stated = _stated_title(lines, marked)
    title = stated or _title(lines, piece, kinds, dated, headings)
    words = one_line([lines[at] for at in title])
    date, digits = find_date(lines[dated]), _NUMERIC_DATE.search(lines[dated])
    names = [value for label, value in fields if _SOURCE_LABELS.fullmatch(label)]
    names += [lines[dated]] if (date or digits) and not _FIELD.fullmatch(lines[dated]) else []
    names += [lines[at] for at in marked if kinds[at] == FORMULA and at not in title and abs(at - dated) < 5]
    # Where a download has several outlets, no one name recurs in each article.
    beside = [at for at in range(dated - 2, dated + 3) if at in piece and at not in (*kinds, *title)]
    repeated = [at for at in beside if uses[lines[at]] > 1 and lines[at] and not ends_sentence(lines[at])]
    if dated + 1 in beside and dated + 2 in piece and _NUMBERED.match(lines[dated + 2]):
        repeated.append(dated + 1)  # between the date and the page, even a name that stands once is an outlet
    names += [lines[at] for at in repeated if len(lines[at]) < 60]
    meta = {
        "title": field[2] if stated and (field := _FIELD.fullmatch(words)) else words,
        "date": date.iso if date else digits[0] if digits else "",
        "source": next((x for x in map(_source_in, names) if x and not _BYLINE.match(x)), ""),
    }
    left_out = {*marked, *title, *(at for at in repeated if lines[at] == meta["source"])}
    return Document("", article_text("" if at in left_out else lines[at] for at in piece), meta)


def _dated(articles: list[Document], stated: str | None) -> list[Document]:
    """Dates such as 06/03/2021 are read in the one order that fits them all."""
    written = [one.meta["date"] for one in articles if _NUMERIC_DATE.fullmatch(one.meta["date"])]
    fitting = [order for order in (DAY_FIRST, MONTH_FIRST) if all(iso_date(text, order) for text in written)]
    order = stated or (fitting[0] if len(fitting) == 1 else None)
    if doubtful := [text for text in written if not iso_date(text, order)]:
        warn(
            f'has dates such as "{doubtful[0]}", which could be day-first or month-first, and were left '
            "blank. Say which with --date-order."
        )
    return [
        replace(one, meta={**one.meta, "date": iso_date(one.meta["date"], order) or ""}) for one in articles
    ]


def _stated_title(lines: Sequence[str], marked: Sequence[int]) -> list[int]:
    """Give the line with a label such as "Title:", and those to which it wraps."""
    for at in marked:
        if (field := _FIELD.fullmatch(lines[at])) and _TITLE_LABELS.fullmatch(field[1]):
            below = range(at + 1, min(at + 3, len(lines)))
            wrapped = takewhile(lambda n: n not in marked and _is_wrapped(lines, n - 1), below)
            return [at, *wrapped]
    return []


def _title(
    lines: Sequence[str], piece: range, kinds: dict[int, str], dated: int, headings: Headings
) -> list[int]:
    if (start := next((at for at in piece if kinds.get(at) == HEADING), None)) is not None:
        ends = (at for at in range(start, piece.stop) if headings.get(lines[at]) != headings[lines[start]])
        return list(range(start, next(ends, piece.stop)))
    filled = [at for at in piece if lines[at] and kinds.get(at) in (None, FORMULA, DATE)]
    middle = filled.index(dated) if dated in filled else 0
    near = [*filled[max(middle - 3, 0) : middle], *filled[middle + 1 : middle + 2], *filled[:1]]
    plain = [at for at in near if at != dated and len(lines[at]) < 250 and not _FULL_STOP.search(lines[at])]
    plain = [at for at in plain if at + 1 == dated or not _is_wrapped(lines, at)]
    if filled[:1] == plain[-1:] and middle > 4 and len(lines[filled[0]].split()) > 3:
        return filled[:1]  # the date stands below the text
    return sorted(plain, key=lambda at: (at not in kinds, at < dated, len(lines[at])))[-1:]


def _source_in(line: str) -> str:
    """Take what stands before the date, as in "Bote vom Montag, 14.06.2021, Seite 3", or else after it."""
    date, digits = find_date(line), _NUMERIC_DATE.search(line)
    if not (span := date[1:] if date else digits and digits.span()):
        return line if _is_name(line) and not _NUMBERED.search(line) else ""
    words = line[: span[0]].strip(" ,;|/-–(").split()
    while words and (is_weekday(words[-1].strip(",")) or (words[-1].islower() and len(words[-1]) < 5)):
        words.pop()
    parts = [" ".join(words), *re.split(r"[,;|/–]| - ", line[span[1] :])]
    names = (_NUMBERED.sub("", part).strip(' ,;|/-–"„“”') for part in parts)
    names = (found[0] if (found := _DOTTED.match(name)) else name.strip(" .") for name in names)
    return next((name for name in names if _is_name(name) and not is_weekday(name)), "")


def _is_name(text: str) -> bool:
    """Some outlets have a small number in their name, as TV 2 and 20 Minuten do. Times and ids have more."""
    numbers = re.findall(r"\d[\d:.]*", text)
    return len(re.findall(r"[^\W\d]", text)) > 1 and len(numbers) < 2 and all(len(n) < 3 for n in numbers)


def _warn_of_many(lines: Sequence[str], group: Sequence[Recurrence], sizes: Sequence[int]) -> None:
    def from_edge(one: Recurrence) -> int:
        """The line that opens or closes the file is likeliest to open or close each article."""
        parts = one.kind == RULE and len(one.places) != len(group[0].places)
        return -1 if parts else min(sizes[one.places[0]], sizes[-1] - sizes[one.places[-1] + 1])

    advice = "Say with --split-on at which line each starts."
    for one in sorted((one for one in group if one.kind != HEADING), key=from_edge):
        pattern = _pattern(one.kind, [lines[at] for at in one.places])
        # It must cut at those lines and nowhere else, such as in a table of contents.
        if [at for at, line in enumerate(lines) if re.search(pattern, line)] == one.places:
            advice = f'To split it, add --split-on "{pattern}"'
            break
    first = group[0]
    warn(
        f"is read as one document, but seems to hold about {len(first.places):,} articles: {first.kind} "
        f'recurs, as in "{lines[first.places[0]]}". {advice}'
    )


def _pattern(kind: str, lines: Sequence[str]) -> str:
    """Describe the lines by what they share, and keep a date that they have."""
    if kind == RULE:
        return f"^(?:{_escaped(lines[0][0])} ?){{3,}}$"
    if kind == DATE and (dates := [(line, found) for line in lines if (found := find_date(line))]):
        spellings = sorted({_shape(line[found.start : found.end]) for line, found in dates})
        before, after = max(found.start for _, found in dates), max(len(x) - found.end for x, found in dates)
        return rf"^\s*.{{0,{before}}}?(?P<date>{'|'.join(spellings)}).{{0,{after}}}$"
    shapes = sorted({_shape(line, r"\d+") for line in lines})
    if len(shapes) == 1 and not re.search(r'["$`!%]', lines[0]):
        return f"^{shapes[0]}$"
    shared = takewhile(lambda signs: len(set(signs)) == 1, zip(*lines, strict=False))
    if len(start := re.split(r'[\d"$`!%]', "".join(signs[0] for signs in shared))[0].rstrip()) > 2:
        return f"^{_escaped(start)}.*"
    if phrases := sorted({_shape(hit[0], r"\d+") for line in lines if (hit := _NOTICE.search(line))}):
        return f"^.*(?:{'|'.join(phrases)}).*"
    return (
        rf"^.{{0,{_LONGEST_LINE}}}\d{{5}}\w*$"
        if kind == ID
        else rf"^.{{0,60}}{_NUMERIC_DATE.pattern}.{{0,40}}$"
    )


def _shape(text: str, varies: str = r"\d+|[^\W\d]+") -> str:
    pieces = re.split(f"({varies})", text)
    fixed = list(map(_escaped, pieces))
    loose = [r"\d+" if piece.isdigit() else r"[^\W\d]+" for piece in pieces]
    return "".join(loose[at] if at % 2 else fixed[at] for at in range(len(pieces)))


def _escaped(text: str) -> str:
    return re.sub(r"\\([ &#~-])", r"\1", re.escape(text))
