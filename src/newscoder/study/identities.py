"""What stays the same when a codebook is respelled, and what tells that a text has changed."""

from collections import Counter
from collections.abc import Mapping

import xxhash

from newscoder.core.codes import as_number
from newscoder.core.variable import code_key


def matched_codes(
    old: Mapping[str, str], new: Mapping[str, str], rows: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Give the old code that each new one continues. Both come with their labels.

    Coders go by a code's words, so those decide first. Then comes the row of the form in which it was
    edited, for which `rows` has the old code, and last its spelling.
    """
    before = _by_wording(old)
    found = {code: before[words] for words, code in _by_wording(new).items() if words in before}
    spelling = {code_key(code): code for code in old}
    for guesses in (rows or {}, {code: spelling.get(code_key(code), "") for code in new}):
        for code, earlier in guesses.items():
            if code in new and code not in found and earlier in old and earlier not in found.values():
                found[code] = earlier
    return found


def _by_wording(labels: Mapping[str, str]) -> dict[str, str]:
    """A bare number has no words, and words that two codes share tell nothing."""
    words = {code: code_key(label or code) for code, label in labels.items()}
    uses = Counter(words.values())
    return {key: code for code, key in words.items() if uses[key] == 1 and as_number(key) is None}


def text_digest(name: str, text_hash: str, title: str, date: str, source: str, meta: str) -> int:
    """Give a number below 2**40, so that SQLite can add up those of millions of texts."""
    shown = "\0".join([name, text_hash, title, date, source, meta])
    return xxhash.xxh3_64_intdigest(shown.encode(errors="replace")) >> 24
