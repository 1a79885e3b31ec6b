"""Units below the article: sentences and paragraphs, as offsets or as documents of their own."""

import re
from itertools import pairwise

from newscoder.core.document import Document
from newscoder.text.sentences import Span, sentence_spans

TEXT_BEFORE, TEXT_AFTER = "text_before", "text_after"

_AROUND = {"sentence": 2, "paragraph": 1}
"""How many units on each side a coder sees."""
_WRAPPED_AT = (30, 135)
"""The widths, in characters, at which printed columns, archives and mail programs break lines."""
_LINE = re.compile(r"[^\n\r\u2028\u2029]+")
_BLANK_LINE = re.compile(r"\n\s*\n|\r\r|\u2029")
_END_OF_SENTENCE = re.compile(r"""[.!?…:。！？।؟]["”“’'»«)\]]*$""")
_WORD_CHARACTER = re.compile(r"\w")


def unit_spans(text: str, unit: str, language: str = "en") -> list[Span]:
    """Find the sentences or paragraphs of a text. Any other unit, and a text without words, is one span."""
    if unit == "sentence":
        return sentence_spans(text, language) or [(0, len(text))]
    return (paragraph_spans(text) if unit == "paragraph" else []) or [(0, len(text))]


def paragraph_spans(text: str) -> list[Span]:
    """A paragraph ends at a blank line, and at a line break that is not there to keep lines short."""
    edges = [0, *(gap.end() for gap in _BLANK_LINE.finditer(text)), len(text)]
    spans = []
    for block in pairwise(edges):
        lines = [line for line in _LINE.finditer(text, *block) if line[0].strip()]
        wrapped = _wrapped([line[0].strip() for line in lines])
        ends = [line.end() for line, goes_on in zip(lines, wrapped, strict=False) if not goes_on]
        for start, end in pairwise([block[0], *ends, block[1]]):
            if _WORD_CHARACTER.search(piece := text[start:end]):
                spans.append((end - len(piece.lstrip()), start + len(piece.rstrip())))
    return spans


def _wrapped(lines: list[str]) -> list[bool]:
    """Tell of each line break whether the paragraph goes on after it."""
    width = max(map(len, lines), default=0)
    open_ended = [not _END_OF_SENTENCE.search(line[-5:]) for line in lines[:-1]]
    # In print, letters differ in width, so a full line may look short.
    full = [
        _WRAPPED_AT[0] <= width <= _WRAPPED_AT[1]
        and len(line) + 1 + len(following.split()[0]) > (0.85 if is_open else 1) * width
        for (line, following), is_open in zip(pairwise(lines), open_ended, strict=True)
    ]
    if 2 * sum(map(all, zip(full, open_ended, strict=True))) >= max(len(full), 1):
        return full
    return [is_open and line[0].islower() for is_open, line in zip(open_ended, lines[1:], strict=True)]


def unit_documents(article: Document, unit: str, language: str = "en") -> list[Document]:
    """Make a document of each unit: `a7#3` is the third of article `a7`, which is its group."""
    text, reach = article.text, _AROUND[unit]
    spans = unit_spans(text, unit, language)
    units = []
    for at, (start, end) in enumerate(spans):
        first, last = spans[max(at - reach, 0)][0], spans[min(at + reach, len(spans) - 1)][1]
        added = {
            "group": article.id,
            TEXT_BEFORE: text[first:start].strip(),
            TEXT_AFTER: text[end:last].strip(),
        }
        units.append(Document(f"{article.id}#{at + 1}", text[start:end], {**article.meta, **added}))
    return units
