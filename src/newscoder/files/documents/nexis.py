"""Nexis Uni and Nexis: title, source, date, fields, "Body", the text, fields, "End of Document"."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from newscoder.core.document import Document
from newscoder.files.dates import find_date
from newscoder.files.documents import nexis_fields as fields
from newscoder.files.documents.base import cut_off, warn
from newscoder.files.documents.headlines import Headings, last_heading, one_line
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

_END = re.compile(
    r"\s*(?:End\sof\sDocument|Ende\sdes\sDokuments|Fin\sd(?:u|e)\sdocument|Fi(?:ne?|m)\sd(?:el?|o)\sdocumento"
    r"|Einde\s(?:van\s)?(?:het\s)?document)\s*",
    re.IGNORECASE,
)
_BODY = {
    *("Body", "Text", "Textkörper", "Hauptteil", "Corps", "Corps du texte", "Texte", "Cuerpo", "Texto"),
    *("Tekst", "Hoofdtekst", "Corpo", "Corpo del testo", "Testo"),
}
_BELOW = {
    *("Classification", "Klassifizierung", "Klassifikation", "Clasificación", "Classificatie"),
    *(
        "Classificazione",
        "Classificação",
        "Graphic",
        "Grafik",
        "Graphique",
        "Gráfico",
        "Grafica",
        "Afbeelding",
    ),
}
_ANNOUNCED = re.compile(r"Do[ck]ument(?:s|en?|os?|i)? \((\d+)\)")
_FIRST_LISTED = re.compile(r"1\.(?: ?\S|$)")


def is_list(lines: Sequence[str]) -> bool:
    """Recognise the cover of a download where it stands alone, with the titles and without the articles."""
    opening = [tidy(line) for line in lines[:120] if 0 < len(line) < 300]
    opening = list(filter(None, opening))
    announced = any(map(_ANNOUNCED.fullmatch, opening[:20])) and any(map(_FIRST_LISTED.match, opening))
    return announced and sum(":" in line for line in opening) > 1 and not _text_start(list(map(tidy, lines)))


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    ends = [at for at, line in enumerate(lines) if _END.fullmatch(line)]
    if not ends:
        return []
    *records, rest = (list(map(tidy, lines[a + 1 : b])) for a, b in pairwise([-1, *ends, len(lines)]))
    if not any(map(_text_start, records)):
        return []
    if _text_start(rest) or any(map(leading_date, rest)):
        raise cut_off(f'article {len(records) + 1} of this Nexis export has no "End of Document"')
    announced = next(filter(None, map(_ANNOUNCED.fullmatch, records[0][:20])), None)
    if announced and int(announced[1]) > len(records):
        warn(
            f"lists {announced[1]} articles on its cover, and holds {len(records)}. "
            "Download it again if you did not remove the others."
        )
    records = list(map(_with_date_apart, records))
    records[0] = _without_cover(records[0], headings)
    uses = Counter(line for record in records for line in set(record[: _date_line(record[:60]) or 0]))
    return [_article(record, headings, uses) for record in records if any(record)]


def _text_start(lines: Sequence[str]) -> int:
    """Find the line after "Body" or, failing that, after the fields. 0 if there is neither."""
    length = next((at for at, line in enumerate(lines) if fields.label(line) in fields.LENGTH), None)
    for at, line in enumerate(lines if length is None else lines[: length + 30]):
        if line in _BODY and ((length is not None and at > length) or any(map(leading_date, lines[:at]))):
            return at + 1
    if length is None:
        return 0
    dated = next((at for at in range(length) if leading_date(lines[at])), length)
    between = [at for at in range(dated + 1, length) if _is_prose(lines[at])]
    if between and not any(map(_is_prose, lines[length:])):  # the fields stand below the text
        head = [at for at in range(dated, between[0]) if at == dated or is_no_heading(lines[at])]
        return head[-1] + 1
    beyond = range(length, len(lines))
    return next(
        (at for at in beyond if lines[at] and fields.label(lines[at]) not in fields.ABOVE), len(lines)
    )


def _is_prose(line: str) -> bool:
    is_field = fields.label(line) in fields.ABOVE | fields.BELOW
    return len(line) > 40 and ends_sentence(line) and not is_field and not is_notice(line)


def _date_line(head: Sequence[str]) -> int | None:
    """Search upward from the fields, since a title too can start with a date."""
    length = next((at for at, line in enumerate(head) if fields.label(line) in fields.LENGTH), len(head))
    return next((at for at in reversed(range(length)) if leading_date(head[at])), None)


def _with_date_apart(lines: list[str]) -> list[str]:
    """Part the source from the date where they share a line."""
    head = lines[: _text_start(lines)]
    if _date_line(head) is None:
        plain = [
            at for at, line in enumerate(head) if line and not (fields.label(line) or is_no_heading(line))
        ]
        for at in reversed(plain[1:][-3:]):
            if found := find_date(lines[at]):
                source, date = lines[at][: found.start].strip(" ,;|-–"), lines[at][found.start :]
                return [*lines[:at], source, "", date, *lines[at + 1 :]]
    return lines


def _without_cover(lines: list[str], headings: Headings) -> list[str]:
    """The cover's list starts with "1." and the first title, whatever its language."""
    date = _date_line(lines[: _text_start(lines)]) or 0
    if title := last_heading(lines, headings, date, 3):
        return lines[title.start :]
    above = [at for at in range(date) if lines[at] and not is_no_heading(lines[at])]
    listed = next((at for at in above if re.match(r"1\. ?\S", lines[at])), None)
    for at in reversed(above[:-1]):
        if listed is not None and at > listed and lines[at][:30] == lines[listed][2:].strip()[:30]:
            return lines[at:]
    has_cover = listed is not None or len(blocks(lines[at] if at in above else "" for at in range(date))) > 4
    return lines[above[-2] :] if has_cover and len(above) > 4 else lines


def _title_and_source(above: list[list[str]], headings: Headings, uses: Counter[str]) -> tuple[str, str]:
    """Go by the type, or else by what other articles have too: a source recurs, and a title does not."""
    lines = spaced(above)
    title = last_heading(lines, headings, len(lines), 4)
    if title and (any(lines[title.stop :]) or len(above) == 1):
        words, names = one_line(lines[title.start : title.stop]), list(filter(None, lines[title.stop :]))
    elif len(above) == 1 and len(above[0]) == 1:
        return ("", above[0][0]) if uses[above[0][0]] > 1 else (above[0][0], "")
    else:
        if len(above) == 1:
            above = [above[0][:-1], above[0][-1:]]
        ranks = [(uses[block[0]] < 2, len(one_line(block).split()) > 3) for block in above[:-1]]
        at = ranks.index(max(ranks)) if ranks else 0
        words, names = one_line(above[at]) if above else "", [block[0] for block in above[at + 1 :]]
    # A subtitle can stand above the source, and the name of a blog below it.
    return words, max(names, key=lambda name: (uses[name] > 1, len(name.split()) < 6), default="")


def _article(lines: list[str], headings: Headings, uses: Counter[str]) -> Document:
    start = _text_start(lines)
    dated = _date_line(lines[: start or 12])
    start = start or (dated or 0) + 1
    head = lines[:start]
    above = blocks("" if is_no_heading(line) else line for line in head[:dated])
    if dated is None:
        above = [block for block in above if fields.label(block[0]) not in fields.ABOVE]
    elif not above:  # the date comes first
        above = blocks("" if is_no_heading(line) else line for line in head[dated + 1 :])
        above = [block for block in above if not fields.label(block[0]) and block[0] not in _BODY]
    title, source = _title_and_source(above, headings, uses)
    below = (at for at in range(start, len(lines)) if lines[at] in _BELOW or fields.ends_text(lines[at]))
    body = lines[start : next(below, None)]
    opening = next((at for at, line in enumerate(body) if line), 0) + 1
    # A PDF repeats the title at the top of each further page.
    text = article_text(body[:opening] + [line for line in body[opening:] if not line or line != title])
    date = "" if dated is None else leading_date(head[dated])
    return Document("", text, fields.metadata(title, date, source, head[dated:]))
