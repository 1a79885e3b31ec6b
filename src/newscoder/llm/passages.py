"""Of a text that is too long for the server, the passages that bear most on the codebook."""

import re
from collections import Counter
from math import log
from textwrap import wrap

from newscoder.llm.prompt import tokens
from newscoder.text.sentences import sentence_spans

GAP = "[…]"

_STEM = re.compile(r"\b(\w{3,5})\w*")
_LONGEST = 400
"""Characters. A transcript may have no full stop at all."""


def relevant_passages(text: str, instructions: str, room: int) -> str:
    """Keep the opening, and the sentences that share the rarest words with the instructions, in order."""
    pieces = [piece for start, end in sentence_spans(text, "en") for piece in wrap(text[start:end], _LONGEST)]
    stems = [set(_STEM.findall(piece.casefold())) for piece in pieces]
    wanted = set(_STEM.findall(instructions.casefold()))
    uses = Counter(stem for held in stems for stem in held & wanted)
    merits = [sum(log(len(pieces) / uses[stem]) ** 2 for stem in sorted(held & wanted)) for held in stems]
    kept = set()
    for place in sorted(range(len(pieces)), key=lambda place: (place > 0, -merits[place])):
        if (size := tokens(pieces[place]) + 2) <= room:
            kept.add(place)
            room -= size
    return " ".join(
        piece if place in kept else GAP for place, piece in enumerate(pieces) if {place, place - 1} & kept
    )
