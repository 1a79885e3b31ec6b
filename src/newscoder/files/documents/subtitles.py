"""SRT and WebVTT: what is said, once, with a paragraph for each turn of a speaker."""

import html
import re
from dataclasses import dataclass
from itertools import accumulate, pairwise

from newscoder.core.document import Document
from newscoder.core.options import ReadOptions
from newscoder.files.documents.base import UnreadableError, decoded
from newscoder.files.documents.lines import tidy

_TIMING = re.compile(r"\s*\d[\d:.,]+\s*-->")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^>]*)>")
_MARKUP = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
_NO_SPEECH = re.compile(r"(?:NOTE|STYLE|REGION)(?:\s|$)")


@dataclass(frozen=True)
class _Cue:
    speaker: str
    lines: list[list[str]]

    @property
    def words(self) -> list[str]:
        return [word for line in self.lines for word in line]


def read(data: bytes, name: str, options: ReadOptions) -> list[Document]:
    cues = _cues(decoded(data, options).splitlines())
    if not cues:
        raise UnreadableError("holds no subtitles with times. Save it again as SRT or WebVTT.")
    repeated = [0, *(_repeated(before, cue) for before, cue in pairwise(cues))]
    # In ordinary subtitles a repeated line was really said twice.
    growing = sum(0 < old < len(cue.words) for old, cue in zip(repeated, cues, strict=True))
    rolling = growing >= len(cues) / 5
    pieces, speaker = [], ""
    for cue, old in zip(cues, repeated, strict=True):
        if new := " ".join(cue.words[old if rolling else 0 :]):
            turn = new.startswith(">>") or cue.speaker not in ("", speaker)
            pieces += ["\n\n" if turn else " ", new.removeprefix(">>").lstrip()]
            speaker = cue.speaker or speaker
    return [Document(name, "".join(pieces).strip())]


def _cues(lines: list[str]) -> list[_Cue]:
    starts = [at for at, line in enumerate(lines) if _TIMING.match(line)]
    cues = []
    for start, end in pairwise([*starts, len(lines)]):
        said = lines[start + 1 : end]
        if end < len(lines) and said and (said[-1].strip().isdigit() or not "".join(said[-2:-1]).strip()):
            said = said[:-1] if len(said) > 1 else []  # the next cue's number or name
        note = next(
            (at for at in range(1, len(said)) if not said[at - 1] and _NO_SPEECH.match(said[at])), None
        )
        turns = ["", *_VOICE.split("\n".join(said[:note]))]
        for speaker, text in zip(turns[::2], turns[1::2], strict=True):
            words = [tidy(line).split() for line in html.unescape(_MARKUP.sub("", text)).split("\n")]
            if any(words):
                cues.append(_Cue(tidy(speaker), list(filter(None, words))))
    return cues


def _repeated(before: _Cue, cue: _Cue) -> int:
    """Count the words at the start of a cue that were the last lines of the one before."""
    old, new = before.words, cue.words
    lengths = reversed(list(accumulate(len(line) for line in reversed(before.lines))))
    return next((length for length in lengths if old[-length:] == new[:length]), 0)
