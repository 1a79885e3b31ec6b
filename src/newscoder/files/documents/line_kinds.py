"""The kinds of line that recur in each article of a download: dates, rules, notices, ids and fields."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from newscoder.files.dates import find_date
from newscoder.files.documents.lines import ends_sentence

DATE, RULE, NOTICE, ID = "a date", "a rule", "a copyright line", "an id"
FIELD, FORMULA, HEADING = "a field", "the same line", "a heading"
LONGEST_LINE = 150
NOTICE_WORDS = re.compile(
    r"(?:©|\(c\)|copyright)\W{0,3}\d{4}|rights reserved|rechte vorbehalten|droits réservés"
    r"|derechos reservados|rechten voorbehouden|diritti riservati|riproduzione riservata"
    r"|lov om ophavsret|upphovsrättslagen|åndsverkloven|urheberrechtlich geschützt",
    re.IGNORECASE,
)
_ID = re.compile(r"[^\W\d][^\d/]{0,70}(?<![\w/.-])[A-Za-z_-]{0,12}\d[\w-]*\d{5}\w*")
_RULE = re.compile(r"([^\w\s]|_)(?: ?\1){2,}")
FIELD_LINE = re.compile(r"[【\[]?([^\W\d][^\d:：.,!?]{0,24}?) ?[:：】\]] ?(?!//)(\S.*)")
NUMERIC_DATE = re.compile(r"(?<![\d/])\d\d?[/-]\d\d?[/-](?:19|20)\d\d(?!\d)")
_IN_DIGITS = re.compile(r"\d{4}-\d\d-\d\d|\d[./]\d\d?[./]\d{4}")
TITLE_LABELS = re.compile(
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


def kinds_of(line: str) -> list[tuple[str, str]]:
    if rule := _RULE.fullmatch(line):
        return [(RULE, rule[1])]
    if NOTICE_WORDS.search(line):
        return [(NOTICE, "")]
    if not is_heading(line):
        return []
    field = FIELD_LINE.fullmatch(line)
    if (date := find_date(line)) or NUMERIC_DATE.search(line):
        spelling = shape(line[date.start : date.end]) if date else ""
        return [(DATE, (field[1] if field and len(field[2]) < 35 else "") + spelling)]
    if _ID.fullmatch(line):
        return [(ID, "")]
    if field:
        return [] if ends_sentence(line) else [(FIELD, field[1])]
    is_remark = ends_sentence(line) or line[0] in "([" or line.islower() or len(line) < 3
    return [] if is_remark else [(FORMULA, re.sub(r"://\S+|\d+", "0", line))]


def is_heading(line: str) -> bool:
    """A line of running text has mostly small letters at the starts of its words, or ends a sentence."""
    small = sum(word.islower() for word in line.split())
    if line.endswith("。"):
        return False
    is_short = len(line) < 40 or (len(line) < 80 and bool(_IN_DIGITS.search(line)))
    return (small <= 2 and is_short) or (small <= 4 and not ends_sentence(line))


def is_wrapped(lines: Sequence[str], at: int) -> bool:
    """Does a line go on into the next, or from a full one above, as those of a wrapped paragraph do?"""
    above, below = lines[at - 1] if at else "", "".join(lines[at + 1 : at + 2])
    goes_on = len(lines[at]) > 55 and below[:1].islower() and "://" not in below
    return goes_on or (len(above) > 55 and not ends_sentence(above) and ends_sentence(lines[at]))


def shape(text: str, varies: str = r"\d+|[^\W\d]+") -> str:
    pieces = re.split(f"({varies})", text)
    fixed = list(map(escaped, pieces))
    loose = [r"\d+" if piece.isdigit() else r"[^\W\d]+" for piece in pieces]
    return "".join(loose[at] if at % 2 else fixed[at] for at in range(len(pieces)))


def escaped(text: str) -> str:
    return re.sub(r"\\([ &#~-])", r"\1", re.escape(text))
