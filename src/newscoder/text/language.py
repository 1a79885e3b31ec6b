"""Whether a text is English, for the tools that know no other language."""

from collections.abc import Sequence

from newscoder.text.words import words

# Frequent in English and rare elsewhere, unlike "a", "in", "was" or "die".
_TELLTALES = frozenset(
    ("the", "and", "that", "with", "this", "from", "have", "were", "they", "which", "would", "said", "his")
)
_SAMPLE = 3000
_LAST_LATIN = "\u024f"


def looks_english(text: str) -> bool:
    """Tell English from other languages. A text too short to judge, such as most headlines, passes."""
    found = [word for word in words(text[:_SAMPLE]) if word.isalpha()]
    letters = "".join(found)
    if sum(letter > _LAST_LATIN for letter in letters) > len(letters) / 2:
        return False
    if sum(word.lower() in _TELLTALES for word in found) >= 0.06 * len(found):
        return True
    import simplemma  # slow to load, and most English has passed by now

    # Names and abbreviations are in no dictionary: skip short words, and capitals unless all are.
    plain = {word.lower() for word in found if len(word) > 3 and (word.islower() or letters.isupper())}
    unknown = sum(not simplemma.is_known(word, lang="en") for word in plain)
    return unknown < max(6 if letters.isupper() else 3, 0.4 * len(plain))


def mostly_english(texts: Sequence[str]) -> bool:
    """Judge a sample, five texts at a time, since a headline says little."""
    sample = texts[:: len(texts) // 200 + 1]
    joined = [" ".join(text[:600] for text in sample[at : at + 5]) for at in range(0, len(sample), 5)]
    return 2 * sum(map(looks_english, joined)) >= len(joined)
