"""The calls for one text: make it fit the server, and try a bad answer once more."""

from dataclasses import replace
from datetime import date
from typing import Protocol

from newscoder.core.errors import NewscoderError
from newscoder.core.hints import Prompt
from newscoder.llm.answers import Answer
from newscoder.llm.passages import relevant_passages
from newscoder.llm.prompt import answer_tokens, tokens
from newscoder.llm.replies import Reply, hints_in, passages_in

_PADDING = " 1 a" * 20
_PADDING_TOKENS = 15
"""No tokenizer counts fewer for it."""
_LEAST_ROOM = 40
_SMALLEST_CUT = 200


class Complete(Protocol):
    def __call__(self, prompt: Prompt, text: str, again: bool = False, count_only: bool = False) -> Reply: ...


def answer(complete: Complete, prompt: Prompt, text: str) -> Answer:
    sent, reply = _fitting(complete, prompt, text)
    first = _answer_in(reply, prompt, text, sent)
    if first.is_whole(prompt):
        return first
    reply = complete(prompt, sent, again=True)
    if _overflowed(complete, prompt, sent, reply, again=True):
        sent, reply = _fitting(complete, prompt, text, again=True)
    second = _answer_in(reply, prompt, text, sent)
    whole = first if first.hints else second
    return replace(whole, hints={**second.hints, **first.hints}, filtered=first.filtered or second.filtered)


def _answer_in(reply: Reply, prompt: Prompt, text: str, sent: str) -> Answer:
    return Answer(
        hints_in(reply, prompt, text),
        reply.served,
        date.today().isoformat(),
        reply.temperature,
        shortened=sent != text,
        filtered=reply.filtered,
        passages=passages_in(reply, prompt, text),
    )


def _fitting(complete: Complete, prompt: Prompt, text: str, again: bool = False) -> tuple[str, Reply]:
    """Send the whole text, and then ever fewer of its passages until the server has read all of them."""
    sent, room = text, tokens(text)
    while _overflowed(complete, prompt, sent, reply := complete(prompt, sent, again), again):
        room = int(0.7 * room)
        if (read := reply.prompt_tokens) and not reply.too_long:
            window = read if (read + 1) % 256 <= 1 else 2 * read  # Ollama cuts to its window, or to half
            free = int(0.8 * window) - tokens(prompt.instructions) - answer_tokens(prompt)
            room = min(room, max(free, 4 * _LEAST_ROOM))
        if room < _LEAST_ROOM or not (sent := relevant_passages(text, prompt.instructions, room)):
            if reply.cut_off or again:  # there is room for a text, and this one's answer was too long
                return text, Reply()
            raise NewscoderError(
                f"The codebook alone fills the context of {prompt.model}, and leaves no room for a text. "
                "Give the model a longer context (in Ollama, under Settings), or shorten the definitions.",
                "Or code fewer variables at a time with -v.",
            )
    return sent, reply


def _overflowed(complete: Complete, prompt: Prompt, text: str, reply: Reply, again: bool = False) -> bool:
    """Some servers drop the beginning of a long prompt, and tell only by their count of tokens.

    That is then far too low, or lies on the edge of a window. Since a whole prompt can have such a count
    too, a few more words settle it: they raise the count only if the server reads everything.
    """
    if reply.too_long:
        return True
    read = reply.prompt_tokens
    if reply.counts_thoughts:  # an answer that ends among the thoughts has no second run
        read = complete(prompt, text, again, count_only=True).prompt_tokens
    on_edge = read > 990 and any((read + 1) % step <= 4 for step in (1000, 1024))
    if not (on_edge or _SMALLEST_CUT < read < 0.6 * tokens(prompt.instructions + text)):
        return False
    longer = complete(prompt, text + _PADDING, again, count_only=True)
    return 0 < longer.prompt_tokens < read + _PADDING_TOKENS
