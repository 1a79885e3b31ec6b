"""Saved web pages, and the exports that archives hand out as HTML."""

import warnings
from copy import deepcopy

from lxml.html import HtmlElement

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents import europresse, factiva_html, layouts, markup
from newscoder.files.documents.base import UnreadableError, check_tags, decoded
from newscoder.files.documents.lines import prose, tidy

_NAVIGATION = """//body//*[self::nav or self::footer or @role="navigation" or @class="menu" or @class="nav"
    or @id="menu" or @id="nav" or @id="navcontainer" or @id="skip-main"][not(.//article or .//main)]"""
_NO_ARTICLE = "is a web page without an article. Save it again once its text shows, or print it to PDF."
_HEADINGS = "//h1 | //h2 | //h3"


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    check_tags(data)
    if (page := markup.parse(decoded(data, options))) is None:
        raise UnreadableError(_NO_ARTICLE)
    if not options.split_on and (articles := europresse.articles(page) or factiva_html.articles(page)):
        return layouts.as_articles(articles)
    # trafilatura would keep the navigation of a page whose article is short.
    for menu in page.xpath(_NAVIGATION):
        menu.drop_tree()
    headings = {tidy(heading.text_content()): 4 - int(heading.tag[1]) for heading in page.xpath(_HEADINGS)}
    # A publisher's page describes itself for social media. What recurs there are teasers and comments.
    is_download = not page.xpath('//meta[starts-with(@property, "og:")]')
    lines = markup.lines_of(deepcopy(page))
    return layouts.split(lines, options, headings, may_guess=is_download) or [_article(page, name)]


def _article(page: HtmlElement, name: str) -> Document:
    with warnings.catch_warnings(action="ignore"):  # it warns of proxies, which it never uses here
        import trafilatura  # slow to import, and exports do without it

    found = trafilatura.bare_extraction(
        page,
        with_metadata=True,
        include_comments=False,
        # No date is guessed from the running text.
        date_extraction_params={"extensive_search": False, "original_date": True, "max_date": None},
    )
    if not isinstance(found, trafilatura.settings.Document) or not found.text:
        raise UnreadableError(_NO_ARTICLE)
    meta = {"title": found.title, "date": found.date, "source": found.sitename, "author": found.author}
    meta["url"] = found.url
    text = prose(found.text.replace("\n", "\n\n").split("\n"))
    return Document(name, text, {key: tidy(value or "") for key, value in meta.items()})
