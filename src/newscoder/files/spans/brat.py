"""brat: beside each text NAME.txt, NAME.ann lists its spans, events and attributes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from newscoder.core.api import note_input
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.files.decoding import decode
from newscoder.files.spans.offsets import Counting, MarkedText, Span, in_code_points


def marked_texts(files: list[Path], options: ReadOptions) -> list[MarkedText]:
    """Where several folders have the same texts, each folder is a coder."""
    has_coders = max(Counter(file.stem for file in files).values()) > 1
    texts = []
    for number, file in enumerate(files, 1):
        if not (beside := file.with_suffix(".txt")).is_file():
            raise NewscoderError(f"{file} has no text {beside.name} beside it. Keep the two together.")
        note_input(file)
        note_input(beside)
        text, lines = (decode(each.read_bytes(), each, options.encoding) for each in (beside, file))
        coder = file.parent.name if has_coders else ""
        texts.append(MarkedText(number, file.stem, text, coder, list(_spans(file, lines.split("\n")))))
    return in_code_points(texts, Counting(utf16=False), is_loose=True)


def _spans(file: Path, lines: list[str]) -> Iterator[Span]:
    spans, events, attributes = dict[str, list[Span]](), dict[str, list[str]](), list[list[str]]()
    for number, line in enumerate(lines, 1):
        name, _, rest = line.rstrip("\r").partition("\t")
        facts, _, words = rest.partition("\t")
        try:
            if name.startswith("T"):
                label, _, places = facts.partition(" ")
                parts = [tuple(map(int, part.split())) for part in places.split(";")]
                spans[name] = [Span(label, start, end, "" if parts[1:] else words) for start, end in parts]
            elif name.startswith("E"):
                events[name] = [part.rpartition(":")[2] for part in facts.split()]
            elif name.startswith(("A", "M")) and len(facts.split()) > 1:
                attributes.append(facts.split())
        except ValueError as error:
            raise NewscoderError(
                f"{file}, line {number}, is no span with a start and an end. Correct it."
            ) from error

    def in_events(name: str, pieces: list[Span]) -> list[Span]:
        numbers = [str(n) for n, event in enumerate(events, 1) if name == event or name in events[event]]
        return [replace(span, event=number) for number in numbers or [""] for span in pieces]

    for name, pieces in spans.items():
        yield from in_events(name, pieces)
    for label, target, *value in attributes:
        pieces = spans.get((events.get(target) or [target])[0], [])  # an event's first member is its trigger
        said = [replace(span, label=label, value=" ".join(value), is_attribute=True) for span in pieces]
        yield from in_events(target, said)
