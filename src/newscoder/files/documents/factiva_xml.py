"""Factiva's XML."""

import re

from lxml import etree

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.dates import iso_date
from newscoder.files.documents import layouts
from newscoder.files.documents.base import UnreadableError, check_tags, cut_off
from newscoder.files.documents.lines import article_text, tidy

_NEW_PARAGRAPH = re.compile(r"\n(?:\s*\n| {2,4}(?=\S))")  # a wire story indents each


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    check_tags(data)
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        root = etree.fromstring(data.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise cut_off(f"it is no whole XML file (line {error.lineno})") from error
    articles = [each for each in root.iter("{*}article") if each.find("{*}accessionNo") is not None]
    if not articles:
        raise UnreadableError(
            "is XML, but not Factiva's, which is the only kind that newscoder reads. "
            "Put its texts in a table, or download them in another format."
        )
    return layouts.as_articles(list(map(_article, articles)))


def _article(article: etree._Element) -> Document:
    def field(tag: str) -> str:
        return tidy(" ".join(_paragraphs(article, tag)))

    body = [*_paragraphs(article, "leadParagraph"), *_paragraphs(article, "tailParagraphs")]
    meta = {
        "title": field("headline"),
        "date": iso_date(field("publicationDate")) or "",
        "source": field("sourceName"),
        "author": field("byline"),
        "section": field("sectionName"),
    }
    return Document(field("accessionNo"), article_text(x for text in body for x in (tidy(text), "")), meta)


def _paragraphs(article: etree._Element, tag: str) -> list[str]:
    if (part := article.find(f"{{*}}{tag}")) is None:
        return []
    if marked := part.findall(".//{*}paragraph"):
        return ["".join(paragraph.itertext()) for paragraph in marked]
    return _NEW_PARAGRAPH.split("".join(part.itertext()))
