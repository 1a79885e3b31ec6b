"""What archives leave in an article that is no news: markup, captions, links, fields and notices."""

import html
import html.entities
import re
from collections.abc import Collection, Sequence

from newscoder.core.document import Document
from newscoder.core.errors import count, some
from newscoder.files.documents import nexis_fields as fields
from newscoder.files.documents.base import warn
from newscoder.files.documents.lines import ends_sentence, is_notice

_TAIL = 15
"""Paragraphs at the end in which fields are looked for."""
_LONGEST_NOTICE = 500

_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8}\d?);")
_TAG = re.compile(r"</?(?:p|br|b|i|em|strong|span|div|a|h[1-6])(?: [a-z-]+=[^<>]{0,500})? ?/?>")
_PIECES = re.compile(
    r"(?:\bCredit: .{0,150}?)?\bIllustration ?Caption:.*|Enlarge this image\.?"
    r"|^\w{3} \d\d, \d{4} ?\(.{0,300}? Delivered by Newstex ?\)[ ;]*"
)
_CAPTION = re.compile(
    r"Illustration|(?:CAPTION|Caption|Photo [Cc]aption|Word count)S?:.*|\[ ?1\]: ?https?://.*"
)
_LINK = re.compile(
    r"(?:click (?:here )?to (?:view|read|access|watch|see)"
    r"|link to (?:the )?(?:pdf|image|graphic|full|original)"
    r"|access the pdf|(?:read|view) (?:the )?(?:full|original) (?:article|story|text)|link zu[mr] |klik hier"
    r"|link naar |pdf[- ](?:file of this|bestand van dit|datei dieses) do[ck]ument"
    r"|cliquez (?:ici )?pour|bekijk de oorspronkelijke pagina).{0,60}?(?:https?://\S+)?",
    re.IGNORECASE,
)
_PICTURE = re.compile(r"image|graphic|photo|grafik|bild", re.IGNORECASE)
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+")

_COPYRIGHT = (
    r"(?:(?:TM|™|®|\(R\)) ?(?:&|and) ?)?"
    r"(?:©|\([cC]\) ?(?=\d{4}|Copy)|Copyright\W{1,3}(?=©|\([cC]\)|\d{4}))"
)
_RIGHTS = (
    r"all rights reserved|alle rechte vorbehalten|tous droits réservés|todos los derechos reservados"
    r"|alle rechten voorbehouden|tutti i diritti (?:sono )?riservati|riproduzione riservata"
    r"|todos os direitos reservados"
)
_NAME = r"(?:[A-Z\d&(]\S* ){0,12}"
"""Words that all start with a capital, unlike those of a sentence."""
_CLOSING = re.compile(
    rf"\(?{_NAME}(?:{_COPYRIGHT}.*|(?i:{_RIGHTS})[.)]*)|The-CNN-Wire"
    r"|(?i:this (?:material|content|article) may not be (?:published|reproduced|broadcast|redistributed)"
    r"|reproduced with permission of the copyright owner|not available for re-dissemination"
    r"|[\w ]{1,40} gives no warranty or guarantee|provided by syndigate media|distributed by tribune content"
    r"|published by ht (?:digital )?content services|for any query with respect to this article).*"
)
_AFTER_LAST_SENTENCE = re.compile(rf"(?<=[.!?\"”’)]) (?:{_COPYRIGHT}.{{0,250}}|(?i:{_RIGHTS})\.?)$")
_INDEX_TERMS = re.compile(r"(?:[^;()]+(?:\([^()%]*\)[^;()]*)*\(\d{1,3}%\);? ?)+")


def without_boilerplate(articles: Sequence[Document]) -> list[Document]:
    """Clean the articles of one file. What they have in common shows which labels are fields."""
    texts = [_plain(article.text).split("\n\n") for article in articles]
    recurring = fields.recurring([list(map(fields.label, text)) for text in texts])
    cleaned, only_links = [], []
    for article, paragraphs in zip(articles, texts, strict=True):
        paragraphs = [_PIECES.sub("", paragraph).strip() for paragraph in paragraphs]
        paragraphs = _without_tail(
            [one for one in paragraphs if one and not _CAPTION.fullmatch(one)], recurring
        )
        text = "\n\n".join(_without_links(paragraphs))
        meta = {column: _plain(value) for column, value in article.meta.items()}
        if paragraphs and not text:
            only_links.append(meta["title"])
        cleaned.append(Document(article.id, text, meta))
    if only_links:
        warn(
            f"has {count(len(only_links), 'article')} with a link in place of a text: {some(only_links, 3)}. "
            "They count as empty."
        )
    return cleaned


def _plain(text: str) -> str:
    def letter(entity: re.Match[str]) -> str:
        known = entity[1].startswith("#") or f"{entity[1]};" in html.entities.html5
        return html.unescape(f"&{entity[1]};").replace("\xa0", " ") if known else entity[0]

    untagged = _TAG.sub(lambda tag: " " if re.match(r"</?(?:p|br|div|h)", tag[0]) else "", text)
    return _ENTITY.sub(letter, untagged)


def _without_tail(paragraphs: list[str], recurring: Collection[str]) -> list[str]:
    """Take fields and notices off the end. The first paragraph stays, unless it is a notice."""
    end = len(paragraphs)
    while end and len(paragraphs) - end < _TAIL:
        last = paragraphs[end - 1]
        is_closing = is_notice(last) or (len(last) < _LONGEST_NOTICE and _CLOSING.fullmatch(last))
        heads_fields = last.isalpha() and any(map(fields.label, paragraphs[end : end + 1]))
        if not (is_closing or (end > 1 and (heads_fields or _is_field(last, recurring)))):
            break
        end -= 1
    return [*paragraphs[: end - 1], _AFTER_LAST_SENTENCE.sub("", paragraphs[end - 1])] if end else []


def _is_field(paragraph: str, recurring: Collection[str]) -> bool:
    """A field has a label, and a value that is no sentence: index terms, or what other articles have too."""
    label = fields.label(paragraph)
    terms = (fields.value(paragraph) if label else paragraph)[:300]
    if terms.isupper() and _INDEX_TERMS.match(terms):
        return True
    is_known = label in fields.ABOVE | fields.BELOW or label in recurring
    return is_known and not ends_sentence(paragraph)


def _without_links(paragraphs: Sequence[str]) -> list[str]:
    """Take out "Click to view" with its address. If only the pictures' captions remain, they go too."""
    kept, captions, link = [], 0, None
    for paragraph in paragraphs:
        if found := _LINK.fullmatch(paragraph):
            link = found
        elif not (link and _ADDRESS.fullmatch(paragraph)):
            kept.append(paragraph)
            is_caption = link and _PICTURE.search(link[0]) and len(paragraph) < _LONGEST_NOTICE
            captions += bool(is_caption or _ADDRESS.fullmatch(paragraph))
            link = None
    return kept if captions < len(kept) else []
