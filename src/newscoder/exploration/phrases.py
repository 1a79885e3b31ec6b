"""The words and short phrases of texts: frequent ones, distinctive ones, and a word in its contexts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from newscoder.core.errors import NewscoderError
from newscoder.text.words import has_stop_words, stop_words

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"  # `\w` lacks vowel signs
_TOKEN = re.compile(rf"[{_UNSPACED}]+|(?:[^\W\d_{_UNSPACED}]+[{_MARKS}]*)+|\S")
_MOST_PHRASES = 100_000
_PRIOR = 0.1
"""The weight of all texts' phrases in a comparison, as a share of their number."""
_LEAST_Z = 1.0
_CONTEXT = 55
_ALSO_ENGLISH = ("no", "nor", "not", "said", "says", "ll", "re", "ve")
"""A classifier needs these, and they describe no theme. The last are what "we'll" and its like leave."""


@dataclass(frozen=True)
class Phrase:
    phrase: str
    texts: int
    """How many texts of the selection have it."""
    others: int
    """How many of those that it is compared with."""


def phrases_in(text: str, stops: frozenset[str]) -> list[str]:
    """Give words, and pairs of words with at most a stop word between. Without spaces, pairs of letters."""
    found: list[str] = []
    previous = between = ""
    for token in _TOKEN.findall(unicodedata.normalize("NFC", text.replace("İ", "i").lower())):
        if len(token) == 1:
            previous = ""
        elif token in stops:
            previous, between = "" if between else previous, f"{token} "
        elif token[0] >= "\u0e00" and re.match(f"[{_UNSPACED}]", token):
            found += (token[at : at + 2] for at in range(len(token) - 1))
            previous = ""
        else:
            found.append(token)
            if previous:
                found.append(f"{previous} {between}{token}")
            previous, between = token, ""
    return found


def counter(languages: Sequence[str], **settings: object) -> CountVectorizer:
    stops = frozenset[str]().union(*(stop_words(each) for each in languages if has_stop_words(each)))
    if "en" in languages:
        stops = stops.union(_ALSO_ENGLISH)
    return CountVectorizer(analyzer=partial(phrases_in, stops=stops), dtype=np.float32, **settings)


def count_phrases(texts: Iterable[str], languages: Sequence[str]) -> tuple[sparse.csr_matrix, np.ndarray]:
    """Give texts x phrases, and the phrases. Those of a single text are left out."""
    counting = counter(languages, min_df=2, max_features=_MOST_PHRASES)
    try:
        return counting.fit_transform(texts), counting.get_feature_names_out()
    except ValueError as error:
        raise NewscoderError(
            "These texts have no words in common. Add more texts, or longer ones."
        ) from error


def texts_with(counts: sparse.csr_matrix) -> np.ndarray:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def frequent(counts: sparse.csr_matrix, names: np.ndarray, number: int, pairs: bool) -> list[Phrase]:
    found = texts_with(counts)
    order = (at for at in np.argsort(-found, kind="stable") if found[at] > 1 and (" " in names[at]) == pairs)
    return [Phrase(names[at], int(found[at]), 0) for at, _ in zip(order, range(number), strict=False)]


def log_odds_z(here: np.ndarray, there: np.ndarray) -> np.ndarray:
    """The z-scores of log odds ratios with an informative prior (Monroe, Colaresi and Quinn 2008)."""
    prior = _PRIOR * (here + there) + 0.01
    one, other = here + prior, there + prior
    with np.errstate(divide="ignore", invalid="ignore"):  # a single phrase has no odds
        difference = np.log(one / (one.sum() - one)) - np.log(other / (other.sum() - other))
    return np.nan_to_num(difference / np.sqrt(1 / one + 1 / other))


def distinctive(here: np.ndarray, there: np.ndarray, names: np.ndarray, number: int) -> list[Phrase]:
    """`here` and `there` count the texts with each phrase. Of phrases that say the same, one is given."""
    z, chosen = log_odds_z(here, there), list[Phrase]()
    for at in np.argsort(-z, kind="stable")[: 10 * number]:
        if len(chosen) == number or z[at] < _LEAST_Z:
            break
        new = Phrase(names[at], int(here[at]), int(there[at]))
        if any(f" {new.phrase} " in f" {old.phrase} " and old.texts >= 0.7 * new.texts for old in chosen):
            continue
        parts = [
            old for old in chosen if f" {old.phrase} " in f" {new.phrase} " and new.texts >= 0.7 * old.texts
        ]
        place = chosen.index(parts[0]) if parts else len(chosen)
        chosen = [*chosen[:place], new, *(old for old in chosen[place:] if old not in parts)]
    return chosen


@lru_cache
def word_pattern(word: str) -> re.Pattern[str]:
    """`*` stands for any ending."""
    parts = unicodedata.normalize("NFC", word).split()
    if not parts or not all(re.fullmatch(r"\*?[^*]+\*?[^*]*", part) for part in parts):
        raise NewscoderError("Give a word or a phrase. * stands for any ending.")
    pattern = " ".join(rf"[\w{_MARKS}]*".join(map(re.escape, part.split("*"))) for part in parts)
    if not re.search(f"[{_UNSPACED}]", word):
        pattern = rf"(?<![\w{_MARKS}]){pattern}(?![\w{_MARKS}])"
    return re.compile(pattern, re.IGNORECASE)


def contexts(word: str, text: str) -> Iterator[tuple[str, str, str]]:
    """Give what stands before, the word or phrase itself, and what follows."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    for match in word_pattern(word).finditer(text):
        start, end = match.span()
        before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = before.partition(" ")[2] or before
        if end + _CONTEXT < len(text):
            after = after.rpartition(" ")[0] or after
        yield before, match[0], after
