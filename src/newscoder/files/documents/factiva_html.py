"""Factiva's HTML without field codes. Its markup is the same in every language of the interface."""

import re

from lxml.html import HtmlElement

from newscoder.core.document import Document
from newscoder.files.documents import factiva
from newscoder.files.documents.base import cut_off
from newscoder.files.documents.lines import article_text, tidy
from newscoder.files.documents.markup import lines_of

_ARTICLE = re.compile(r"article [a-z]{2,4}Article")
_HEADLINE = re.compile(r"[a-z]{2,4}Headline")


def articles(page: HtmlElement) -> list[Document]:
    found = (
        one for one in page.xpath('//div[contains(@class, "Article")]') if _ARTICLE.match(one.get("class"))
    )
    roots = [
        root for root in found if root.xpath('./p[contains(@class, "articleParagraph")] | ./div[@id="hd"]')
    ]
    documents = list(map(_article, roots))
    if len(documents) > 1 and all(each.id for each in documents[:-1]) and not _number(roots[-1], by_id=False):
        raise cut_off(f"article {len(documents)} of this Factiva export has no document number")
    return documents


def _number(root: HtmlElement, by_id: bool = True) -> str:
    places = [paragraph.text_content() for paragraph in root.xpath("./p[not(@class)]")[::-1]]
    if by_id:
        places.append(root.getparent().get("id", ""))
    return next((found[0] for place in places if (found := factiva.ACCESSION.search(place))), "")


def _article(root: HtmlElement) -> Document:
    def words(elements: list[HtmlElement]) -> str:
        return tidy(" ".join(line for element in elements[:1] for line in lines_of(element)))

    title = words([one for one in root.xpath(".//*[@class]") if _HEADLINE.fullmatch(one.get("class"))])
    paragraphs = root.xpath('.//*[contains(@class, "articleParagraph")]')
    header = [tidy(line) for block in root.xpath("./div") for line in lines_of(block)]
    meta = factiva.metadata(factiva.uncoded(header, {title: 1}))
    meta["title"] = title or meta["title"]
    meta["author"] = words(root.xpath('./div[@class="author"]')) or meta["author"]
    text = article_text(line for paragraph in paragraphs for line in (*lines_of(paragraph), ""))
    return Document(_number(root), text, meta)
