"""Retriever (Mediearkivet, Atekst): title, "Source, date", page, "Publicerat i print.", the text, a rule."""

import re
from collections.abc import Sequence

from newscoder.core.document import Document
from newscoder.files.dates import find_date
from newscoder.files.documents.headlines import Headings, headline_above, one_line
from newscoder.files.documents.lines import article_text, tidy

_RULE, _UNDERLINE = re.compile(r"={20,}"), re.compile(r"-{20,}")
_PUBLISHED = re.compile(
    r"(?:Publicerat|Publisert|Publiceret|Udgivet|Published|Julkaistu)(?: [^\W\d][\w/-]*){1,4}\.?"
)
_SOURCE = re.compile(r"([^>].{0,120}?)(?:,| [-|]) ([\d.-]{8,10})(?:,? (?:kl\. )?\d\d?[:.]\d\d(?::\d\d)?)?")
_PAGE = re.compile(r"(?:Sid[ae]n?|Sidor|Sider|Pages?|Sivu|Sektion|Seksjon|Section|Del):? .{1,40}")
_CLOSING = re.compile(
    r"(?:Se webb?artikeln|Läs hela artikeln|Les hele (?:nyheten|artikkelen)|Se webartikkelen"
    r"|Læs hele artiklen|Read the (?:full|whole) article|Alla artiklar är skyddade"
    r"|Alle artikler er beskyttet)\b.*"
    r"|.{0,40}https?://ret\.nu/\S*"
)
_HEAD_LINES = 6
_TAIL_LINES = 10


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    if not any(line.lstrip().startswith(("Publi", "Udgivet", "Julkaistu")) for line in lines):
        return []
    lines = ["" if _UNDERLINE.fullmatch(line) else line for line in map(tidy, lines)]
    sources = {at: found for at, line in enumerate(lines) if (found := _SOURCE.fullmatch(line))}
    published = {at for at in sources if any(map(_PUBLISHED.fullmatch, _filled_below(lines, at)))}
    is_export = any(_RULE.fullmatch(line) or _CLOSING.fullmatch(line) for line in lines)
    if not (published and (is_export or len(published) > 1)):
        return []
    places = [
        at
        for at, found in sources.items()
        if find_date(found[2]) and (at in published or any(map(_RULE.fullmatch, lines[max(at - 6, 0) : at])))
    ]
    titles = [headline_above(lines, headings, at) for at in places]
    ends = [*(title.start for title in titles[1:]), len(lines)]
    return [
        _article(one_line(lines[title.start : title.stop]), sources[at], lines[at + 1 : end])
        for at, title, end in zip(places, titles, ends, strict=False)
    ]


def _filled_below(lines: Sequence[str], at: int) -> list[str]:
    """Give the rest of a header, which ends before the next line with a source."""
    below = list(filter(None, lines[at + 1 : at + 3 * _HEAD_LINES]))[:_HEAD_LINES]
    return below[: next((n for n, line in enumerate(below) if _SOURCE.fullmatch(line)), None)]


def _article(title: str, origin: re.Match[str], lines: list[str]) -> Document:
    filled = [at for at, line in enumerate(lines) if line]
    head = (at + 1 for at in filled[:_HEAD_LINES] if _PUBLISHED.fullmatch(lines[at]))
    start = next(head, lines.index("") if "" in lines[:_HEAD_LINES] else 0)
    tail = [at for at in filled[-_TAIL_LINES:] if at >= start]
    closing = (at for at in tail if _RULE.fullmatch(lines[at]) or _CLOSING.fullmatch(lines[at]))
    end = next(closing, len(lines))
    body = lines[start:end]
    if notices := [at for at in tail if at < end and "©" in lines[at]]:  # it may end the text's last line
        last = notices[-1]
        if lines[last].startswith("©") or not any(lines[last + 1 : end]):
            body = [*lines[start:last], lines[last].rpartition("©")[0]]
    names = [
        line for line in lines[:start] if line and not (_PAGE.fullmatch(line) or _PUBLISHED.fullmatch(line))
    ]
    date = find_date(origin[2])
    meta = {
        "title": title,
        "date": date.iso if date else "",
        "source": origin[1],
        "author": names[0] if names else "",
        "section": "",
    }
    return Document("", article_text(body), meta)
