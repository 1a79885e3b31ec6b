"""ProQuest: each record is a title and blocks of "Label: value". Text files put a rule between them."""

import re
from collections.abc import Sequence
from itertools import pairwise

from newscoder.core.document import Document
from newscoder.files.documents.base import cut_off
from newscoder.files.documents.headlines import Headings
from newscoder.files.documents.lines import article_text, blocks, ends_sentence, leading_date
from newscoder.files.documents.nexis_fields import recurring

# Labels are compared by their letters alone, because exports drop a space here and there.
_LABELS = {
    "text": "fulltext volltext texteintégral textocompleto textointegral testocompleto volledigetekst",
    "date": """publicationdate publikationsdatum erscheinungsdatum veröffentlichungsdatum datedepublication
        fechadepublicación datadepublicação datadipubblicazione publicatiedatum""",
    "source": """publicationtitle titelderpublikation publikationstitel titredepublication
        titredelapublication títulodepublicación títulodelapublicación títulodapublicação
        titolopubblicazione titolodellapubblicazione publicatietitel""",
    "author": "author autor auteur autore",
    "section": "section bereich abschnitt rubrique sección",
    "info": """publicationinfo informationenzurpublikation publikationsinfo infosdepublication
        informationsdepublication informacióndepublicación informaçõesdapublicação
        informazionisullapubblicazione publicatiegegevens""",
    "other": """subject thema sujet materia location people companyorganization businessindexingterm
        identifierkeyword publisher title titel titre título""",
    "closing": """documenturl copyright lastupdated database fulltextavailability dokumenturl
        zuletztaktualisiert datenbank urldudocument dernièremiseàjour basededonnées urldeldocumento
        últimaactualización basededatos""",
}
_KEYS = {label: key for key, labels in _LABELS.items() for label in labels.split()}
_LINK = re.compile(r"ProQuest.{0,12}link$|https?://\S*proquest", re.IGNORECASE)
_RULE = re.compile(r"\s*_{20,}\s*")
_FIELD = re.compile(r"([^\W\d][^:.,!?\d]{1,45}):(?!//)(.*)")
_ID = re.compile(r"[^:]{0,25}ProQuest[^:]{0,25}: ?(\d+)")
_CREDIT = re.compile(r"(?:CAPTION|CREDIT|Credit|Word count):")
_NUMBERING = re.compile(r"Do[ck]umento? \d+ (?:of|von|sur|de) \d+")
_MISSING = re.compile(r"(?:not available|nicht verfügbar|non disponible|no disponible)\.?", re.IGNORECASE)


def split(lines: Sequence[str], headings: Headings) -> list[Document]:
    if not any("ProQuest" in line for line in lines):
        return []
    rules = [at for at, line in enumerate(lines) if _RULE.fullmatch(line)]
    records = [blocks(lines[start + 1 : end]) for start, end in pairwise([-1, *rules, len(lines)])]
    is_export = rules or any(_field(block)[0] in ("info", "text") for block in records[0])
    if not (is_export and any(map(_id, records))):
        return []
    records = [each for record in records for each in _apart(record, has_rules=bool(rules))]
    if not _id(records[-1]) and any(_field(block)[0] in ("text", "info") for block in records[-1]):
        raise cut_off("the last record of this ProQuest export has no document ID")
    return [_article(r) for r in records if _id(r) or any(_field(block)[0] == "text" for block in r)]


def _apart(found: list[list[str]], has_rules: bool) -> list[list[list[str]]]:
    """Without rules, a record ends with the fields that follow its ID."""
    ids = [at for at, block in enumerate(found) if _id([block])]
    if has_rules and len(ids) < 2:
        return [found]
    closing = recurring([[block[0].partition(":")[0] for block in found[at : at + 7]] for at in ids])
    titles = [at - 1 for at, block in enumerate(found) if _follows_title(block)]
    stops = set(titles)
    ends = []
    for end in (at + 1 for at in ids):
        while end < len(found) and end not in stops and (key := _field(found[end])[0]):
            if key == "?" and found[end][0].partition(":")[0] not in closing:
                break
            end += 1
        ends.append(end)
    first = max(titles[0], 0) if titles else 0  # a cover and a table of contents may come before it
    return [found[start:end] for start, end in pairwise([first, *ends, len(found)])]


def _follows_title(block: Sequence[str]) -> bool:
    return _field(block)[0] in ("author", "info", "text") or bool(_LINK.match(block[0]))


def _id(record: Sequence[Sequence[str]]) -> str:
    return next((found[1] for block in record for line in block if (found := _ID.fullmatch(line))), "")


def _field(block: Sequence[str]) -> tuple[str, str]:
    """Give the key and value of a block. The key is "?" for an unknown label, and "" for none."""
    found = _FIELD.fullmatch(block[0])
    if not found:
        return "", ""
    return _KEYS.get("".join(filter(str.isalpha, found[1].casefold())), "?"), found[2].strip()


def _article(record: list[list[str]]) -> Document:
    record = [block for block in record if not _NUMBERING.fullmatch(block[0])]
    fields = [_field(block) for block in record]
    first = next((at for at, block in enumerate(record[:5]) if at and _follows_title(block)), 1)
    title = max(
        (" ".join(block) for block in record[:first] if not _field(block)[0] or block is record[0]), key=len
    )
    start = next((at for at, (key, _) in enumerate(fields) if at and key == "text"), len(record))
    end = _text_end(record, start)
    values = {key: value for key, value in fields[1:start] + fields[end:] if key}
    body = []
    for block in record[start:end]:
        for line in [fields[start][1], *block[1:]] if block is record[start] else block:
            if not (_CREDIT.match(line) or _MISSING.fullmatch(line)):
                body += [line, ""]  # ProQuest wraps no line
    info = re.split(r"\[.*?\]|[:;]", values.get("info", ""))
    dates = (leading_date(part.strip(" .")) for part in [values.get("date", ""), *info])
    meta = {"title": title, "date": next(filter(None, dates), "")}
    meta |= {key: values.get(key, "") for key in ("source", "author", "section")}
    return Document(_id(record), article_text(body), meta)


def _text_end(record: Sequence[Sequence[str]], start: int) -> int:
    """Walk up the fields from the document ID. A last paragraph with a colon in it is still text."""
    end = next((at for at in range(start + 1, len(record)) if _id([record[at]])), len(record))
    while end > start + 1 and _field(record[end - 1])[0]:
        end -= 1
    while end < len(record) and _field(record[end])[0] == "?" and _reads_like_text(record[end]):
        end += 1
    return end


def _reads_like_text(block: Sequence[str]) -> bool:
    return len(block) > 1 or ends_sentence(block[0]) or bool(_CREDIT.match(block[0]))
