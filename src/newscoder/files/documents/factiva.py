"""Factiva: articles that end in "Document" and an accession number, with or without field codes."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from newscoder.core.document import Document
from newscoder.files.documents.base import cut_off
from newscoder.files.documents.headlines import Headings, is_contents, last_heading, one_line
from newscoder.files.documents.lines import (
    article_text,
    blocks,
    ends_sentence,
    is_no_heading,
    is_notice,
    leading_date,
    spaced,
    tidy,
)

ACCESSION = re.compile(r"[A-Za-z0-9]{3,10}(?:19|20)\d{6}[A-Za-z0-9]{7,10}")
_CLOSING = re.compile(
    r"\s*(AN\s+)?(?:Do[ck]umento?\s+|[^\x00-\x7f]{1,12}\s*|[^\W\d]{3,12}\s+(?=\w{25}\s*$))"
    r"([A-Za-z0-9]{3,10}\d{8}[A-Za-z0-9]{7,10})\s*"
)
"""The word for "Document" in any language, and the accession number."""
_CODE_ABOVE = re.compile("SE|CLM|HD|BY|CR|WC|PD|ET|SN|SC|NGC|GC|ED|PG|VOL|LA|CY|LP")
_CODE = re.compile(f"{_CODE_ABOVE.pattern}|TD|CT|RF|ART|CO|IN|NS|RE|IPC|IPD|DE|PUB|AN")
WORD_COUNT = re.compile(
    r"\d[\d,. ']* ?(?:words?|wörter|wort|mots?|palabras?|parole|palavras|woorden|ord|слова?|語|字|단어)",
    re.IGNORECASE,
)
_ON_ONE_LINE = re.compile(
    rf"(?P<source>.{{1,100}}?), (?:\d\d?:\d\d[^,]{{0,8}}, )?(?P<date>[^,]{{4,30}}(?:, )?\d{{4}}), "
    rf"(?P<words>{WORD_COUNT.pattern})(?:, (?P<author>[^(].*?))?(?:,? \([^()]*\))?",
    re.IGNORECASE,
)
_COMPANY = re.compile(r"\b(?:Inc|Ltd|Co|Corp|Pty|Pvt|Bhd|Ltda|Plc|(?:[A-Za-z]\.)+[A-Za-z])\.$", re.IGNORECASE)
_TIME = re.compile(r"[^\W\d]{0,3} ?\d{1,2}:\d\d.{0,8}")
_COUNTED = re.compile(r"\d[\d,. ']* ?[^\W\d]{1,12}")
_SOURCE_CODE = re.compile(r"[A-Z][A-Z0-9]{0,9}")
_LANGUAGE = re.compile(
    r"english|englisch|anglais|inglés|german|deutsch|allemand|alemán|french|französisch|français|francés"
    r"|spanish|spanisch|espagnol|español|italian[o]?|italien(?:isch)?|portuguese|português|dutch|nederlands"
    r"|niederländisch|néerlandais|inglese|tedesco|francese|spagnolo|alemão|inglês|russian|swedish|danish|polish",
    re.IGNORECASE,
)
_BY = re.compile(r"(?:by|von|par|por) ", re.IGNORECASE)
_BETWEEN_NAMES = re.compile(r"[,;/|&()]| - | (?:and|und|et|y|e|en|og|och|in|at|à) |(?:Additional )?\w+ by ")
_PARTICLES = frozenset(["al", "bin", "da", "de", "del", "den", "der", "di", "du", "la", "le", "van", "von"])
_ROLE = re.compile(
    r".*(?:[ck]orrespondent|reporter|writer|editor|staff)s?|.*(?:reporting|editing) by .*", re.I
)
_RIGHTS = re.compile(r"\(c\)|©|copyright|rights|rechte|droits|derechos|\b(?:19|20)\d\d\b", re.IGNORECASE)
_FOOTER = re.compile(r".{0,30}© ?\d{4} Factiva, Inc\..*")


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    ends = {at: found for at, line in enumerate(lines) if (found := _CLOSING.fullmatch(line))}
    if not ends:
        return []
    *records, rest = (
        [line for line in map(tidy, lines[start + 1 : end]) if not _FOOTER.fullmatch(line)]
        for start, end in pairwise([-1, *ends, len(lines)])
    )
    if any(line == "HD" or WORD_COUNT.fullmatch(line) for line in rest):
        raise cut_off(f"article {len(records) + 1} of this Factiva export has no document number")
    first = max((at + 1 for at, line in enumerate(records[0]) if is_contents(line)), default=0)
    records[0] = records[0][first if any(map(leading_date, records[0][first:])) else 0 :]
    return [_article(record, found, headings) for record, found in zip(records, ends.values(), strict=True)]


def _article(lines: list[str], accession: re.Match[str], headings: Headings) -> Document:
    inline = bool(accession[1])
    coded = inline or next(filter(None, reversed(lines)), "") == "AN"
    fields = _coded(lines, inline) if coded else uncoded(lines, headings)
    text = article_text([*fields.get("LP", ()), "", *fields.get("TD", ())])
    return Document(accession[2], text, metadata(fields))


def metadata(fields: Mapping[str, Sequence[str]]) -> dict[str, str]:
    codes = {"title": "HD", "date": "PD", "source": "SN", "author": "BY", "section": "SE"}
    meta = {column: one_line(fields.get(code, ())) for column, code in codes.items()}
    return meta | {"date": leading_date(meta["date"])}


def _coded(lines: Sequence[str], inline: bool) -> dict[str, list[str]]:
    """A code is a table cell of its own or, as in a PDF, the first word of its line."""
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        code, _, rest = line.partition(" ")
        in_text = "LP" in fields and _CODE_ABOVE.fullmatch(code)  # "BY THE WAY" starts no field
        if _CODE.fullmatch(code) and (not rest or (inline and not in_text and _fits(code, rest))):
            current = fields[code] = [rest]
        else:
            current.append(line)
    return fields


def _fits(code: str, rest: str) -> bool:
    """Index fields read "i471 : Paper Mills", unlike a paragraph that starts with "IN THE END"."""
    return code not in ("CO", "IN", "NS", "RE", "DE", "AN") or " :" in rest


def uncoded(lines: Sequence[str], headings: Headings) -> dict[str, list[str]]:
    """Section, title, byline, word count, date, time, source, its code, page, language, copyright, text."""
    lines = _unwrapped(lines, headings)
    filled = [at for at, line in enumerate(lines) if line]
    texts = [lines[at] for at in filled]
    for at, line in enumerate(texts[:8]):
        if len(line) < 300 and (header := _ON_ONE_LINE.fullmatch(line)) and leading_date(header["date"]):
            return {  # a blog or a web page
                "HD": _headline(lines[: filled[at]], headings, has_byline=False)[0],
                "BY": [header["author"] or ""],
                "PD": [header["date"]],
                "SN": [header["source"]],
                "LP": _without_publisher(lines[filled[at] + 1 :]),
            }
    pairs = enumerate(pairwise([*texts, ""]))
    counted = next(
        (
            at
            for at, (a, b) in pairs
            if WORD_COUNT.fullmatch(a) or (_COUNTED.fullmatch(a) and leading_date(b))
        ),
        None,
    )
    dated = next((at for at in range(counted or 0, len(texts)) if leading_date(texts[at])), None)
    if dated is None:
        return {"LP": list(lines)}
    below = [at for at in range(dated + 1, min(dated + 12, len(texts))) if not _TIME.fullmatch(texts[at])]
    # The source's code follows its name, whatever else stands there.
    code = next((at for at in below[1:4] if _SOURCE_CODE.fullmatch(texts[at])), None)
    last = next(
        (at for at in below if _LANGUAGE.fullmatch(texts[at]) or is_notice(texts[at])), code or dated + 2
    )
    if last + 1 < len(texts) and not is_notice(texts[last]) and _RIGHTS.search(texts[last + 1]):
        last += 1
    title, byline = _headline(lines[: filled[dated if counted is None else counted]], headings)
    return {
        "HD": title,
        "BY": byline,
        "PD": [texts[dated]],
        "SN": [texts[code - 1]] if code and code < last + 1 else [texts[at] for at in below[:1]],
        "LP": _without_publisher(lines[filled[last] + 1 :]) if last < len(filled) else [],
    }


def _unwrapped(lines: Sequence[str], headings: Headings) -> list[str]:
    """Join the header's lines that had to break, as a long headline, byline or notice does in a PDF."""
    width = max(map(len, lines), default=0)
    head = next((at for at, line in enumerate(lines[:40]) if is_notice(line)), 0)
    end = next((at for at, line in enumerate(lines[:40]) if leading_date(line)), 0)
    joined, was_full = list[str](), False
    for at, line in enumerate(lines):
        is_field = WORD_COUNT.fullmatch(line) or _BY.match(line) or at == end
        in_header = at < end or (head > end and len(joined) > 0 and is_notice(joined[-1]) and at <= head + 2)
        if was_full and line and in_header and not is_field and line not in headings:
            joined[-1] = one_line([joined[-1], line])
        else:
            joined.append(line)
        was_full = line not in headings and max(0.8 * width, 70) < len(line) <= 200
    return joined


def _headline(
    lines: Sequence[str], headings: Headings, has_byline: bool = True
) -> tuple[list[str], list[str]]:
    """Give the lines of the headline, and of the byline below it."""
    if title := last_heading(lines, headings, len(lines), 5):
        byline = [line for line in lines[title.stop :] if line and not is_no_heading(line)]
        return list(lines[title.start : title.stop]), byline[-1:]
    above = [line for line in lines if line and not is_no_heading(line)][-3 if has_byline else -1 :]
    # Where nothing marks the headline, it is longer than the section above it and a short byline below it.
    ranks = [(not (at and _BY.match(line)), len(line)) for at, line in enumerate(above)]
    if len(above) > 1 and _ends_in_byline(above, stands_apart=lines[-2:] == ["", above[-1]]):
        ranks.pop()
    at = ranks.index(max(ranks)) if ranks else 0
    return above[at : at + 1], above[at + 1 :][-1:]


def _ends_in_byline(above: Sequence[str], stands_apart: bool) -> bool:
    """A headline in capitals can look like names too, but then nothing more than a section is above it."""
    names = [part.split() for part in _BETWEEN_NAMES.split(above[-1]) if part.strip()]
    words = [word for name in names for word in name if word not in _PARTICLES]
    if not names or not 1 < len(names[0]) < 5 or not all(word[0].isupper() for word in words):
        return False
    is_sentence = any(word.islower() and len(word) > 3 and word != "news" for word in above[-2].split())
    return len(above) > 2 or stands_apart or is_sentence or bool(_ROLE.fullmatch(above[-1]))


def _without_publisher(lines: Sequence[str]) -> list[str]:
    """The publisher's name stands alone between the text and the document's number."""
    found = blocks(lines)
    name = " ".join(found[-1]) if len(found) > 1 else ""
    is_name = 0 < len(name) <= 100 and (not ends_sentence(name) or _COMPANY.search(name))
    return spaced(found[:-1] if is_name else found)
