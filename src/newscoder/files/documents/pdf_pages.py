"""The pages of a PDF to running text: no heads, page or line numbers, and the footnotes last."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median_low

from newscoder.files.documents.lines import SOFT_HYPHEN
from newscoder.files.documents.margins import PAGE_NUMBER
from newscoder.files.isolated.pdf_layer import Line

Page = list[Line]
OpensItem = Callable[[str, str], bool]

_MARGIN = 0.12
_OUTER_MARGIN = 0.08
_SMALL = 0.92
_NUMBER = re.compile(r"\b\d{1,6}\b")
_FOOTNOTE = re.compile(r"(?:\d{1,3}|[*†‡]+) ?[^\W\d]")
_WORD = re.compile(r"[^\W\d]+")


def running_text(pages: Sequence[Page], opens_item: OpensItem) -> tuple[list[str], list[str]]:
    """Give lines, with an empty one between paragraphs and none at a page break, and the heads and feet."""
    pages = [_without_line_numbers(_upright(page)) for page in pages]
    size = _commonest([line for page in pages for line in page], lambda line: line.size)
    furniture = _furniture(pages, size, opens_item)
    text, notes = [], []
    for page in pages:
        kept = [line for line in page if line not in furniture]
        for small, found in groupby(kept, lambda line: line.size < _SMALL * size):
            run = list(found)
            marked = small and _FOOTNOTE.match(run[0].text) and run[0].depth > run[0].page_height / 3
            if marked and not any(opens_item(line.text, "") for line in run):
                notes += run
            else:
                text += run
    lines = _hyphens_settled([*_in_paragraphs(text), "", *_in_paragraphs(notes)])
    return lines, [line.text for page in pages for line in page if line in furniture]


def _commonest(lines: Sequence[Line], trait: Callable[[Line], float]) -> float:
    letters: Counter[float] = Counter()
    for line in lines:
        letters[trait(line)] += len(line.text)
    return max(letters, key=letters.__getitem__, default=0)


def _upright(page: Page) -> Page:
    """Text that runs up the edge of a page is a stamp or a printer's mark."""
    turns = _commonest(page, lambda line: line.turns)
    return [line for line in page if line.turns == turns or line.from_edge > _MARGIN]


def _without_line_numbers(page: Page) -> Page:
    """Court transcripts count their lines: 1, 2, 3 and on, either apart or at the start of each line."""
    numbers = [line.text.partition(" ")[0] for line in page]
    for start in (at for at, number in enumerate(numbers) if number == "1"):
        end = next((at for at in range(start, len(page)) if numbers[at] != str(at - start + 1)), len(page))
        if end - start >= 20:
            rests = ((line, line.text.partition(" ")[2]) for line in page[start:end])
            kept = [replace(x, text=rest) for x, rest in rests if rest]
            return page[:start] + kept + page[end:]
    return page


def _furniture(pages: Sequence[Page], size: float, opens_item: OpensItem) -> set[Line]:
    """Peel each page from its top and its bottom, for as long as the lines are heads or feet."""
    votes: Counter[Hashable] = Counter()
    openings = set()
    for number, page in enumerate(pages):
        texts = [line.text for line in page]
        on_page: set[Hashable] = set()
        for line, following in zip(page, [*texts[1:], ""], strict=False):
            if line.from_edge >= _MARGIN:
                votes[line.text] -= 1  # what the text itself keeps saying is no head
                continue
            if opens_item(line.text, following):
                openings.add(line)
            else:
                on_page.update(_marks(line.text, number))
        votes.update(on_page)
    needed = max(2, len(pages) / 3)  # left and right pages may have different heads
    furniture = set()
    for number, page in enumerate(pages):
        downward = sorted(page, key=lambda line: line.depth)
        for inward in (downward, downward[::-1]):
            for at, line in enumerate(inward[:4]):
                gaps = (abs(other.depth - line.depth) for other in inward[at + 1 :])
                apart = next((gap for gap in gaps if gap > 1), 0) > 1.8 * line.size
                marks = _marks(line.text, number)
                repeats = any(votes[mark] >= needed for mark in marks if apart or not isinstance(mark, int))
                numbered = PAGE_NUMBER.fullmatch(line.text) and (apart or not line.text.isdigit())
                small = apart and line.size < _SMALL * size and line.from_edge < _OUTER_MARGIN
                if line.from_edge >= _MARGIN or not (
                    repeats or (line not in openings and (numbered or small))
                ):
                    break
                furniture.add(line)
    return furniture


def _marks(text: str, page: int) -> Iterator[Hashable]:
    """Give what would be the same on other pages: the text, or a number in it that counts the pages."""
    yield text
    for found in _NUMBER.finditer(text):
        offset = int(found[0]) - page
        yield text[: found.start()], offset, text[found.end() :]
        if found.start() == 0 or found.end() == len(text):
            yield offset


def _in_paragraphs(lines: Sequence[Line]) -> Iterator[str]:
    """A paragraph ends at a wider step than usual, or where the type changes."""
    steps = [(below.depth - above.depth) / (below.size or 1) for above, below in pairwise(lines)]
    downward = [(step, line) for step, line in zip(steps, lines[1:], strict=True) if step > 0.9]
    in_sentences = [step for step, line in downward if line.text[0].islower()]
    usual = median_low(in_sentences) if in_sentences else min([1.5, *(step for step, _ in downward)])
    yield from (line.text for line in lines[:1])
    for (above, line), step in zip(pairwise(lines), steps, strict=True):
        resized = min(above.size, line.size) < 0.85 * max(above.size, line.size)
        if (step > 1.3 * usual or resized) and not above.text.endswith(SOFT_HYPHEN):
            yield ""
        yield line.text


def _hyphens_settled(lines: list[str]) -> list[str]:
    """Tell "gov-ernment" from "well-known" at the end of a line, by the words that the file has elsewhere."""
    halves = {
        at: [*_WORD.findall(line.lower())[-1:], *_WORD.findall(following.lower())[:1]]
        for at, (line, following) in enumerate(pairwise(lines))
        if line.endswith(SOFT_HYPHEN)
    }
    if not halves:
        return lines
    words = Counter(_WORD.findall("\n".join(lines).lower()))
    words.subtract(half for pair in halves.values() for half in pair)
    divided = {at for at, pair in halves.items() if words["".join(pair)] > 0}
    # Word and browsers divide no words, so there a hyphen needs less to stay.
    enough = all if 4 * len(divided) > len(halves) else any
    for at, pair in halves.items():
        compound = at not in divided and enough(len(half) > 2 and words[half] > 0 for half in pair)
        if compound or not lines[at + 1][:1].islower():
            lines[at] = lines[at][:-1] + "-"
    return lines
