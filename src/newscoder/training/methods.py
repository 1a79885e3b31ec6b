"""The methods paragraph for a paper."""

import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.metadata import version

from newscoder.core.errors import count, some
from newscoder.core.scores import Verdict
from newscoder.systems.part import Part
from newscoder.training.report import VariableReport
from newscoder.version import __version__

_CLEANING = {
    "light": "texts in lower case without stop words or special characters",
    "full": "lemmatised texts without stop words, special characters or proper nouns",
}


def methods_paragraph(
    parts: Sequence[Part], entries: Mapping[str, VariableReport], method: str, seed: int, facts: Sequence[str]
) -> str:
    """`facts` are further sentences on what the classifier read and learned from."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy"))
    sentences = [
        f"Texts were coded automatically with newscoder {__version__} "
        f"(Python {platform.python_version()}, {libraries}; seed {seed})."
    ]
    for part in parts:
        names = some((variable.name for variable in part.variables), 12)
        sentences.append(f"For {names}, the classifier was {_described(part)}.")
    sentences += facts
    sentences += [
        f"{variable.name} applies only where {variable.only_if}, so only such documents were used for it."
        for variable in (entry.variable for entry in entries.values() if entry.system)
        if variable.only_if
    ]
    verdicts = Counter(entry.scores.verdict for entry in entries.values())
    if not parts:
        return " ".join(sentences)
    if all(entry.scores.alpha is None for entry in entries.values()):
        return " ".join([*sentences, "Its codes have not been validated against human codes."])
    counted = ", ".join(f"{kind}: {verdicts[kind]}" for kind in Verdict if verdicts[kind])
    sentences += [
        f"Reliability was measured {method}.",
        "The classifier was treated as one more coder. Krippendorff's alpha against the human codes and "
        "macro-F1 were computed, with 95% intervals from a Bayesian bootstrap of whole groups of documents.",
        *_levels(entries),
        *_abstentions(entries),
        "Following Krippendorff, a variable is reliable from an alpha of .80 and tentative from .667.",
        f"The verdicts on {count(len(entries), 'variable')} were {counted}.",
    ]
    return " ".join(sentences)


def _levels(entries: Mapping[str, VariableReport]) -> list[str]:
    return [
        f"Alpha is {level} for {some(names, 12)}."
        for level in ("ordinal", "interval")
        if (names := [name for name, entry in entries.items() if entry.variable.level == level])
    ]


def _abstentions(entries: Mapping[str, VariableReport]) -> list[str]:
    blanks = [f"{e.scores.abstained:,} for {name}" for name, e in entries.items() if e.scores.abstained]
    return (
        [f"Documents that the classifier left blank were not scored: {some(blanks, 12)}."] if blanks else []
    )


def _described(part: Part) -> str:
    recipe = part.recipe
    ruled = [v.name for v in part.variables if v.keywords and v.positive is not None]
    extras = [
        _CLEANING.get(recipe.cleaning.level),
        "publishers' appended matter removed" if recipe.cleaning.strip_appended else None,
        f'training rows balanced by the method "{recipe.balance}"' if recipe.balance != "none" else None,
        f"a rule that gives the positive code of {some(ruled, 12)} wherever a keyword stands"
        if recipe.keywords == "rule" and ruled
        else None,
    ]
    return ", with ".join([part.describe(), *filter(None, extras)])
