"""Find the title, date and source of an article in no known layout, beside the lines that recur."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from newscoder.core.document import Document
from newscoder.files.dates import DAY_FIRST, MONTH_FIRST, find_date, is_weekday, iso_date
from newscoder.files.documents.base import warn
from newscoder.files.documents.headlines import Headings, one_line
from newscoder.files.documents.line_kinds import (
    DATE,
    FIELD_LINE,
    FORMULA,
    HEADING,
    NUMERIC_DATE,
    TITLE_LABELS,
    is_wrapped,
)
from newscoder.files.documents.lines import article_text, ends_sentence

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


def read_article(
    lines: Sequence[str], piece: range, kinds: dict[int, str], headings: Headings, uses: Counter[str]
) -> Document:
    marked = [at for at in piece if kinds.get(at, HEADING) != HEADING]
    fields = [found.groups() for at in marked if (found := FIELD_LINE.fullmatch(lines[at]))]
    dated = next((at for at in marked if kinds[at] == DATE), piece.start)
    stated = _stated_title(lines, marked)
    title = stated or _title(lines, piece, kinds, dated, headings)
    words = one_line([lines[at] for at in title])
    date, digits = find_date(lines[dated]), NUMERIC_DATE.search(lines[dated])
    names = [value for label, value in fields if _SOURCE_LABELS.fullmatch(label)]
    names += [lines[dated]] if (date or digits) and not FIELD_LINE.fullmatch(lines[dated]) else []
    names += [lines[at] for at in marked if kinds[at] == FORMULA and at not in title and abs(at - dated) < 5]
    # Where a download has several outlets, no one name recurs in each article.
    beside = [at for at in range(dated - 2, dated + 3) if at in piece and at not in (*kinds, *title)]
    repeated = [at for at in beside if uses[lines[at]] > 1 and lines[at] and not ends_sentence(lines[at])]
    if dated + 1 in beside and dated + 2 in piece and _NUMBERED.match(lines[dated + 2]):
        repeated.append(dated + 1)  # between the date and the page, even a name that stands once is an outlet
    names += [lines[at] for at in repeated if len(lines[at]) < 60]
    meta = {
        "title": field[2] if stated and (field := FIELD_LINE.fullmatch(words)) else words,
        "date": date.iso if date else digits[0] if digits else "",
        "source": next((x for x in map(_source_in, names) if x and not _BYLINE.match(x)), ""),
    }
    left_out = {*marked, *title, *(at for at in repeated if lines[at] == meta["source"])}
    return Document("", article_text("" if at in left_out else lines[at] for at in piece), meta)


def with_iso_dates(articles: list[Document], stated: str | None) -> list[Document]:
    """Dates such as 06/03/2021 are read in the one order that fits them all."""
    written = [one.meta["date"] for one in articles if NUMERIC_DATE.fullmatch(one.meta["date"])]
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
        if (field := FIELD_LINE.fullmatch(lines[at])) and TITLE_LABELS.fullmatch(field[1]):
            below = range(at + 1, min(at + 3, len(lines)))
            wrapped = takewhile(lambda n: n not in marked and is_wrapped(lines, n - 1), below)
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
    plain = [at for at in plain if at + 1 == dated or not is_wrapped(lines, at)]
    if filled[:1] == plain[-1:] and middle > 4 and len(lines[filled[0]].split()) > 3:
        return filled[:1]  # the date stands below the text
    return sorted(plain, key=lambda at: (at not in kinds, at < dated, len(lines[at])))[-1:]


def _source_in(line: str) -> str:
    """Take what stands before the date, as in "Bote vom Montag, 14.06.2021, Seite 3", or else after it."""
    date, digits = find_date(line), NUMERIC_DATE.search(line)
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
