"""From a server's reply to hints. Whatever is not plainly one of the codes is no answer."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from newscoder.core.hints import Hint, HintQuestion, Passage, Prompt
from newscoder.core.variable import code_key
from newscoder.llm.prompt import EVENTS, quote_key

_SHORTEST_QUOTE = 4
_TYPOGRAPHY = str.maketrans("‘’“”„«»–—", '\'\'"""""--')


@dataclass(frozen=True)
class Token:
    text: bytes
    probability: float
    rivals: Mapping[bytes, float]
    """The likeliest tokens for its place, which Ollama lists before it applies the schema."""


@dataclass(frozen=True)
class Reply:
    content: str = ""
    tokens: Sequence[Token] = ()
    served: str = ""
    temperature: str = ""
    prompt_tokens: int = 0
    answer_tokens: int = 0
    too_long: bool = False
    """The prompt does not fit the context, or leaves no room for the answer."""
    cut_off: bool = False
    ended_early: bool = False
    """The server is known to have written fewer tokens than we allowed."""
    filtered: bool = False
    """A content filter blocked the text or the answer."""
    thought: bool = False
    counts_thoughts: bool = False
    """Ollama runs a thinking model twice for a schema, and `prompt_tokens` is then of the second run."""

    def parsed(self) -> dict[str, Any]:
        """Skip a model's thinking, and a code fence or a few words around its answer."""
        content = "" if self.cut_off else self.content.rpartition("</think>")[2]
        try:
            return dict(json.loads(content[content.index("{") : content.rindex("}") + 1]))
        except (ValueError, RecursionError):
            return {}


def hints_in(reply: Reply, prompt: Prompt, text: str) -> dict[str, Hint]:
    answer, hints = reply.parsed(), {}
    for name, codes in prompt.codes.items():
        value = answer.get(name)
        if not isinstance(value, str | int | float):
            continue
        matching = [code for code in codes if code_key(code) == code_key(str(value))]
        if code := value if isinstance(value, str) and value in codes else next(iter(matching), None):
            quote = answer.get(quote_key(name, prompt.codes)) if prompt.quotes else None
            evidence = find_quote(quote, text) if isinstance(quote, str) else (0, 0)
            hints[name] = Hint(code, _probabilities(reply.tokens, name, code, codes), evidence)
    return hints


def find_quote(quote: str, text: str) -> tuple[int, int]:
    """Find a quotation whatever its case, spacing and quotation marks, or give an empty span."""
    quote = quote.translate(_TYPOGRAPHY).strip(" \n\"'…").removesuffix("...")
    pattern = r"\s+".join(map(re.escape, quote.split()))
    found = len(quote) >= _SHORTEST_QUOTE and re.search(pattern, text.translate(_TYPOGRAPHY), re.IGNORECASE)
    return found.span() if found else (0, 0)


def passages_in(reply: Reply, prompt: Prompt, text: str) -> tuple[Passage, ...] | None:
    """Give what was found in the text, or None if the answer lacks a key. Other words are dropped."""
    answer, found = reply.parsed(), []
    events = answer.get(EVENTS) if any(question.per_event for question in prompt.questions) else []
    if not (prompt.questions and isinstance(events, list)):
        return None
    for event, given in [(None, answer), *enumerate(events, 1)]:
        for question in prompt.questions:
            if question.per_event != (event is not None):
                continue
            values = given.get(question.name) if isinstance(given, dict) else None
            if not isinstance(values, list):
                return None
            found += _passages(question, event, values, text)
    return tuple(found)


def _passages(
    question: HintQuestion, event: int | None, values: Sequence[object], text: str
) -> list[Passage]:
    """Words that are given twice stand for their first two places in the text."""
    found: list[Passage] = []
    for value in map(str, values):
        if question.codes:
            options = [Passage(question.name, event, code=code) for code in question.codes if code == value]
        else:
            options = [Passage(question.name, event, span) for span in _whole_words(value, text)]
        found += [option for option in options if option not in found][:1]
    return found if question.many else found[:1]


def _whole_words(words: str, text: str) -> list[tuple[int, int]]:
    """Find all places of some words, those in the very same case first."""
    pattern = r"\s+".join(map(re.escape, words.translate(_TYPOGRAPHY).split()))
    if not pattern:
        return []
    pattern, plain = rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d])", text.translate(_TYPOGRAPHY)
    return [hit.span() for flags in (0, re.IGNORECASE) for hit in re.finditer(pattern, plain, flags)]


def _probabilities(tokens: Sequence[Token], name: str, given: str, codes: Sequence[str]) -> dict[str, float]:
    """Follow the tokens of the code given. At each, the codes that part from it get their rivals' chance."""
    whole = b"".join(token.text for token in tokens)
    key, spelled = _spelled(name), {code: _spelled(code)[1:] for code in codes}
    places = list(re.finditer(re.escape(key) + rb'\s*:\s*"(?=' + re.escape(spelled[given]) + rb")", whole))
    if not places:
        return {}
    start, end = places[-1].end(), 0
    found: dict[str, float] = {given: 1.0}
    for token in tokens:
        at, end = end, end + len(token.text)
        if end <= start:
            continue
        open_codes = [code for code in codes if code == given or code not in found]
        parting = [code for code in open_codes if not _agree(spelled[code], whole[start:end])]
        chances: dict[str, float] = defaultdict(float)
        for rival, chance in token.rivals.items():
            other = whole[:at] + rival
            if len(other) > start and other[:start] == whole[:start]:
                meant = [code for code in parting if _agree(spelled[code], other[start:])]
                for code in meant:
                    chances[code] += chance / len(meant)
        # A code that is not listed was no likelier than the last that is, nor than the one given.
        unlisted = [code for code in parting if code not in chances]
        least = min([token.probability, *token.rivals.values()]) if token.rivals else math.nan
        chances |= {code: least / len(unlisted) for code in unlisted}
        total = token.probability + sum(chances.values())
        if not total > 0:
            return {}
        found |= {code: found[given] * chance / total for code, chance in chances.items()}
        found[given] *= token.probability / total
        if len(found) == len(codes):
            break
    return {code: round(chance, 6) for code, chance in found.items()}


def _spelled(word: str) -> bytes:
    return json.dumps(word, ensure_ascii=False).encode()


def _agree(first: bytes, second: bytes) -> bool:
    return first.startswith(second) or second.startswith(first)
