"""Figures as a paper would print them, the same in the terminal and in reports."""

import re

from newscoder.core.scores import Interval, verdict

NOT_DEFINED = "not defined"


def figure(value: float | None, digits: int = 2) -> str:
    return NOT_DEFINED if value is None else f"{value:z.{digits}f}"


def percent(share: float | None, digits: int = 1) -> str:
    return NOT_DEFINED if share is None else f"{share:z.{digits}%}"


def p_value(p: float | None) -> str:
    if p is None:
        return ""
    return "<.001" if p < 0.001 else f"{p:.3f}".lstrip("0")


def with_interval(value: float | None, interval: Interval | None, digits: int = 2) -> str:
    if interval is None:
        return figure(value, digits)
    return f"{figure(value, digits)} [{figure(interval[0], digits)}, {figure(interval[1], digits)}]"


def alpha_figure(alpha: float | None) -> str:
    """Give two digits, or as many more as keep an alpha on its side of a verdict's limit: 0.799, not 0.80."""
    if alpha is None:
        return NOT_DEFINED
    digits = 2
    while verdict(round(float(alpha), digits)) != verdict(alpha):
        digits += 1
    return figure(alpha, digits)


def alpha_with_interval(alpha: float | None, interval: Interval | None) -> str:
    if interval is None:
        return alpha_figure(alpha)
    return f"{alpha_figure(alpha)} [{figure(interval[0])}, {figure(interval[1])}]"


def without_flags(message: str) -> str:
    """Leave out the advice that only a terminal can follow. The first sentence says what is wrong."""
    first, *advice = re.split(r"(?<=[.?])\s+(?=[A-Z-])", message)
    return " ".join(
        [first, *(one for one in advice if not re.search(r"(?<!\S)-(?:-\w|[a-z]\b)|newscoder \w", one))]
    )
