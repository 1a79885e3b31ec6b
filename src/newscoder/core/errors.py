"""The library's one error and one warning, and help in wording them."""

import sys
import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec


class NewscoderError(Exception):
    """A problem that the user can fix.

    `cause` says what is wrong, in words that hold wherever it is shown. `hint` is advice that names a flag
    or a command, which a page leaves out. The message is both.
    """

    def __init__(self, cause: str = "", hint: str = "") -> None:
        super().__init__(f"{cause} {hint}".strip())
        self.cause, self.hint = cause, hint


class NewscoderWarning(UserWarning):
    """Something about the input or the result that the user should know."""


# Python would show a warning only the first time that a line runs. Users' own filters come before this one.
warnings.filterwarnings("always", category=NewscoderWarning, append=True)


def suggest(name: str, known: Iterable[str]) -> str:
    """Word the sentence that follows an unknown name: the closest known one, or else the choices."""
    by_case = {choice.casefold(): choice for choice in known}
    if close := get_close_matches(name.casefold(), by_case, n=1):
        return f'Did you mean "{by_case[close[0]]}"?'
    return f"Choose from: {some(by_case.values(), 12)}."


def some(names: Iterable[object], limit: int = 5) -> str:
    """List the first few names, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - limit:,} more" if len(texts) > limit else ""
    return ", ".join(texts[:limit]) + rest


def count(number: int, noun: str) -> str:
    """Word "1 row" and "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


_MODULES_OF_EXTRA = {
    "neural": ("torch", "transformers"),
    "vectors": ("gensim",),
    "cluster": ("distributed",),
}


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES_OF_EXTRA[extra])


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        python = " on Python 3.13 or older" if extra == "vectors" and sys.version_info >= (3, 14) else ""
        raise NewscoderError(
            f'{purpose} needs the "{extra}" extra{python}.',
            f'In the newscoder folder, run: pip install ".[{extra}]". If you installed with uv, repeat that '
            f'line with ".[{extra}]" in place of the dot.',
        )
