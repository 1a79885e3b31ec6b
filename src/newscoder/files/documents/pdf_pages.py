"""The pages of a PDF to running text: no heads, page or line numbers, and the footnotes last."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median_low

from newscoder.files.dates import find_date
from newscoder.files.documents.headlines import Headings
from newscoder.files.documents.lines import SOFT_HYPHEN
from newscoder.files.documents.margins import PAGE_NUMBER
from newscoder.files.isolated.pdf_layer import Line

Page = list[Line]
OpensItem = Callable[[str, str], bool]

_MARGIN = 0.12
_OUTER_MARGIN = 0.08
_SMALL, _LARGE = 0.92, 1.12
_HEADER_LINES = 14
_NUMBER = re.compile(r"\b\d{1,6}\b")
_FOOTNOTE = re.compile(r"(?:\d{1,3}|[*†‡]+) ?[^\W\d]")
_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class RunningText:
    lines: list[str]
    """With an empty one between paragraphs, and none at a mere page or column break."""
    headings: Headings
    margins: list[str]
    """The heads and feet that were taken out."""


def running_text(
    pages: Sequence[Page], opens_item: OpensItem, in_header: Callable[[str], bool]
) -> RunningText:
    """`in_header` recognises a line that only the first page of an article has."""
    pages = [_without_line_numbers(_upright(page)) for page in pages]
    size = _commonest([line for page in pages for line in page], lambda line: line.size)
    openings = [any(in_header(line.text) for line in _downward(page)[:_HEADER_LINES]) for page in pages]
    furniture = _furniture(pages, size, opens_item, openings)
    # The headline stands below the page number, or below another head.
    for above in ({line for line in furniture if PAGE_NUMBER.fullmatch(line.text)}, furniture):
        rests = [[line for line in page if line not in above] for page in pages]
        furniture |= _repeated_headlines(rests, size, opens_item, openings)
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
    settled = zip(filter(None, lines), [*text, *notes], strict=True)
    return RunningText(
        lines,
        {words: line.size for words, line in settled if _stands_out(line, size)},
        [line.text for page in pages for line in page if line in furniture],
    )


def _downward(page: Page) -> Page:
    return sorted(page, key=lambda line: line.depth)


def _stands_out(line: Line, size: float) -> bool:
    return line.size > _LARGE * size or (line.is_bold and line.size > _SMALL * size)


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


def _furniture(
    pages: Sequence[Page], size: float, opens_item: OpensItem, openings: Sequence[bool]
) -> set[Line]:
    """Peel each page from its top and its bottom, for as long as the lines are heads or feet."""
    votes: Counter[Hashable] = Counter()
    item_starts = set()
    for number, page in enumerate(pages):
        texts = [line.text for line in page]
        on_page: set[Hashable] = set()
        for line, following in zip(page, [*texts[1:], ""], strict=False):
            if line.from_edge >= _MARGIN:
                votes[line.text, line.size] -= 1  # what the text itself keeps saying is no head
            elif opens_item(line.text, following):
                item_starts.add(line)
            else:
                on_page.update(_marks(line, number))
        votes.update(on_page)
    needed = max(2, len(pages) / 3)  # left and right pages may have different heads
    furniture, fixed = set(), _fixed_places(pages, openings)
    for number, page in enumerate(pages):
        downward = _downward(page)
        for inward in (downward, downward[::-1]):
            for at, line in enumerate(inward[:4]):
                gaps = (abs(other.depth - line.depth) for other in inward[at + 1 :])
                apart = next((gap for gap in gaps if gap > 1), 0) > 1.8 * line.size
                marks = _marks(line, number)
                repeats = any(votes[mark] >= needed for mark in marks if apart or not isinstance(mark, int))
                if openings[number] and inward is downward and not PAGE_NUMBER.fullmatch(line.text):
                    # An article's headline can also head its other pages, or open a copy of it.
                    repeats = repeats and not _stands_out(line, size) and _place(line) in fixed
                numbered = PAGE_NUMBER.fullmatch(line.text) and (apart or not line.text.isdigit())
                outer = line.from_edge < _OUTER_MARGIN
                small = outer and apart and line.size < _SMALL * size
                drawn_first = outer and inward is not downward and line in page[:3] and len(page) > 4
                if line.from_edge >= _MARGIN or not (
                    repeats or (line not in item_starts and (numbered or small or drawn_first))
                ):
                    break
                furniture.add(line)
    return furniture


def _fixed_places(pages: Sequence[Page], openings: Sequence[bool]) -> set[Hashable]:
    """Give the places of lines on a page that opens no article, or on all of several that do."""
    fixed, on_openings = set[Hashable](), Counter[Hashable]()
    for page, opens in zip(pages, openings, strict=True):
        near = {_place(line, shift) for line in page if line.from_edge < _MARGIN for shift in range(-2, 3)}
        (on_openings if opens else fixed).update(near)
    return fixed | {place for place, times in on_openings.items() if times == sum(openings) > 1}


def _place(line: Line, shift: int = 0) -> Hashable:
    return tuple(_WORD.findall(line.text)), round(line.depth) + shift


def _repeated_headlines(
    pages: Sequence[Page], size: float, opens_item: OpensItem, openings: Sequence[bool]
) -> set[Line]:
    """Find the heads that repeat the current article's headline, on several lines or cut short."""
    heads: set[Line] = set()
    header: Page = []
    for page, opens in zip(map(_downward, pages), openings, strict=True):
        top = [line for line in page[:3] if line.depth < _MARGIN * line.page_height]
        if page[1:] and not opens_item(page[0].text, page[1].text):
            for head in (top[:length] for length in range(len(top), 0, -1)):
                model = page[len(head) : _HEADER_LINES] if opens else header
                if all(line.size <= _LARGE * size for line in head) and _repeats(head, model):
                    heads.update(head)
                    break
        first = [line for line in page[:_HEADER_LINES] if line not in heads]
        if opens or any(line.size > _LARGE * size for line in first[:1]):
            header = first
    return heads


def _repeats(head: Page, header: Page) -> bool:
    def letters(lines: Page) -> str:
        return "".join(sign for line in lines for sign in line.text if sign.isalnum())

    wanted, is_cut = letters(head), head[-1].text.endswith(("...", "…"))
    runs = (
        letters(header[start:end])
        for start in range(min(len(header), 4))
        for end in range(start + 1, start + 6)
    )
    return bool(wanted) and any(
        run.startswith(wanted) if is_cut or len(wanted) > 60 else run == wanted for run in runs
    )


def _marks(line: Line, page: int) -> Iterator[Hashable]:
    """Give what would be the same on other pages: the text, or a number in it that counts the pages."""
    text = line.text
    yield text, line.size
    date = find_date(text)
    for found in _NUMBER.finditer(text):
        if date and date.start <= found.start() < date.end:
            continue  # the articles of one day after another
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
