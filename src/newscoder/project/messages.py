"""The commands' warnings and errors, in the workbench's words."""

import re

from newscoder.core.wording import without_flags

_WORDS = {
    r"\ba (fresh )?sample --for (\w+)": r"a \1\2 round",
    r"\brun evaluate on\b": "test the model on",
    r"\btheir verdict from estimate\b": "their verdict under Findings",
    r"\bcoded\.parquet\b": "the archive",
}
_ADVICE_ON_SHEETS = re.compile(r"(?<=[.?])\s+(Fill in|Correct|Recode|Give|Name|Put) [^.]*\bsheets?\b[^.]*\.")


def for_screen(message: str) -> str:
    for pattern, words in _WORDS.items():
        message = re.sub(pattern, words, message)
    message = _ADVICE_ON_SHEETS.sub("", without_flags(message))
    return re.sub(r"^the archive", "The archive", message)
