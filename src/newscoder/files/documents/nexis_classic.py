"""Classic LexisNexis: "1 of 10 DOCUMENTS", source, date, title, FIELDS, the text, FIELDS, copyright."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import dropwhile, pairwise, takewhile

from newscoder.core.document import Document
from newscoder.files.dates import find_date
from newscoder.files.documents import nexis_fields as fields
from newscoder.files.documents.base import cut_off
from newscoder.files.documents.headlines import Headings
from newscoder.files.documents.lines import (
    article_text,
    blocks,
    ends_sentence,
    is_no_heading,
    leading_date,
    lone_date,
    spaced,
)

_OPENING = re.compile(
    r"\s*(?:(?:FOCUS\s-\s)?\d+\s(?:of|von|de|sur|van|di)\s\d+\sDO[CK]UMENT(?:S|EN?|OS?|I)?"
    r"|Do[ck]umento?\s\d+\s(?:of|von|de|sur|van|di)\s\d+)\s*"
)
_HEAD_BLOCKS = 12
_LONGEST_TITLE = 250
_KNOWN = fields.ABOVE | fields.BELOW

Block = list[str]


def opens(line: str) -> bool:
    return bool(_OPENING.fullmatch(line))


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    starts = [at for at, line in enumerate(lines) if _OPENING.fullmatch(line)]
    records = [_fields_apart(lines[start + 1 : end]) for start, end in pairwise([*starts, len(lines)])]
    labels = [[_label(block) for block in record if not ends_sentence(block[-1])] for record in records]
    unknown = fields.recurring(labels) - _KNOWN
    if not unknown and not any(_label(block) in _KNOWN for record in records for block in record):
        return []
    closed = [any(_ends_text(block) for block in record) for record in records]
    if len(closed) > 1 and all(closed[:-1]) and not closed[-1]:
        raise cut_off(f"article {len(records)} of this Nexis export lacks the fields that close the others")
    uses = Counter(block[0] for record in records for block in _at_date(record)[1])
    return [_article(record, unknown, uses) for record in records]


def _fields_apart(lines: Sequence[str]) -> list[list[str]]:
    """Give blocks, with each field in its own even where no empty line precedes it."""
    found: list[list[str]] = []
    for block in blocks(lines):
        found.append(block[:1])
        for line in block[1:]:
            known = _label([line]) in _KNOWN | fields.BODY
            if _ends_text([line]) or (known and (_label(found[-1]) or len(found) <= _HEAD_BLOCKS)):
                found.append([])
            found[-1].append(line)
    return found


def _label(block: Sequence[str]) -> str:
    return fields.label(block[0]) if block[0].partition(":")[0].isupper() else ""


def _ends_text(block: Sequence[str]) -> bool:
    return bool(_label(block)) and fields.ends_text(block[0])


def _article(record: list[Block], unknown: Collection[str], uses: Counter[str]) -> Document:
    """Tell each block by what it is, since publishers order them as they like."""
    date, names, rest = _at_date(record)
    while names[1:] and uses[names[0][0]] == 1 < uses[names[1][0]]:  # a stray line above a known source
        names.pop(0)
    while rest and (is_no_heading(" ".join(rest[0])) or is_no_heading(rest[0][0]) or lone_date(rest[0][0])):
        rest.pop(0)
    end = next((at for at, block in enumerate(rest) if _ends_text(block)), len(rest))
    first, start = _head_fields(rest[:end], unknown)
    if start == end and any(_is_prose(block) for block in rest[0 if names[1:] else 1 : first]):
        labelled, end, first, start = rest[first:start], first, 0, 0  # the fields stand below the text
    else:
        labelled = rest[first:start]
    if not start and rest[:end] and not names[1:] and not _is_prose(rest[0], _LONGEST_TITLE // 2):
        first = start = 1
    while end > start and _is_closing_field(rest[end - 1]):
        end -= 1
        labelled = [rest[end], *labelled]
    body = [_unlabelled(block, opens=not at) for at, block in enumerate(rest[start:end])]
    stated = [fields.value(" ".join(block)) for block in labelled if _label(block) in fields.HEADLINE]
    heading = [line for block in rest[:first] or names[1:] for line in block if not is_no_heading(line)]
    title = stated[0] if stated and not first else " ".join(heading)
    meta = fields.metadata(title, date, names[0][0] if names else "", map(" ".join, labelled))
    return Document("", article_text(spaced(body)), meta)


def _is_closing_field(block: Block) -> bool:
    return _label(block) in fields.BELOW or (_label(block) in fields.ABOVE and not ends_sentence(block[-1]))


def _unlabelled(block: Block, opens: bool) -> Block:
    """Le Monde has "CHAPEAU:" before its standfirst, and "ARTICLE:" again before the rest."""
    value = fields.value(block[0])
    return [value, *block[1:]] if _label(block) in fields.BODY and (opens or not value) else block


def _at_date(record: list[Block]) -> tuple[str, list[Block], list[Block]]:
    """Give the date, the blocks above it that name the source and perhaps the title, and those below."""
    head = takewhile(lambda block: _label(block) not in _KNOWN, record[:6])
    lines = [(at, number, line) for at, block in enumerate(head) for number, line in enumerate(block)]
    for at, number, line in sorted(lines, key=lambda place: not leading_date(place[2])):
        if len(line) < 100 and not is_no_heading(line) and (found := find_date(line)):
            on_its_line = "" if leading_date(line) else line[: found.start].strip(" ,;|-–")
            above = [*record[:at], record[at][:number], [on_its_line]]
            names = [[name for name in block if name and not is_no_heading(name)] for block in above]
            return found.iso, list(filter(None, names)), record[at + 1 :]
    stated = (fields.value(block[0]) for block in record[:_HEAD_BLOCKS] if _label(block) in ("date", "datum"))
    rest = list(dropwhile(lambda block: is_no_heading(block[0]), record))
    is_period = any(re.search(r"\d{4}", block[0]) and not _label(block) for block in rest[1:2])  # Spring 2010
    return leading_date(next(stated, "")), rest[:1], rest[1 + is_period :]


def _head_fields(found: Sequence[Block], unknown: Collection[str]) -> tuple[int, int]:
    """Find where the first run of fields starts and ends. Both are 0 if none is near the top."""
    labels = [_label(block) for block in found]
    lengths = (at for at, key in enumerate(labels[:_HEAD_BLOCKS]) if key in fields.LENGTH)
    length = next((at for at in lengths if not ends_sentence(found[at][-1])), None)
    near = range(len(found))[: 4 if length is None else _HEAD_BLOCKS]

    def by_form(at: int) -> bool:
        is_speech = ends_sentence(found[at][-1])
        return labels[at] in unknown and labels[at] not in fields.BODY and not is_speech

    first = next((at for at in near if labels[at] in fields.ABOVE or (at and by_form(at))), None)
    if first is None:
        marked = next((at for at in near if labels[at] in fields.BODY), 0)
        return marked, marked
    prose = [at for at in range(first, len(found)) if not labels[at] and _is_prose(found[at])]
    start = first if length is None or (prose and prose[-1] < length) else length
    while start < len(found) and (
        labels[start] in fields.ABOVE
        or by_form(start)
        or (
            labels[start] not in {"", *fields.BODY}
            and {*labels[start + 1 : start + 2]} & (fields.ABOVE | fields.BODY)
        )
    ):
        start += 1
    return first, start


def _is_prose(block: Block, shortest: int = 0) -> bool:
    size = sum(map(len, block))
    return size > (shortest if ends_sentence(block[-1]) else _LONGEST_TITLE)
