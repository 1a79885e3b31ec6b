"""Read around in a study without spoiling a blind check, and act on what turns up."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random

import numpy as np
import pandas as pd

from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable
from newscoder.corpus.query import And, AtLeast, InSection, Near, Or, PhraseQuery, Query
from newscoder.corpus.search import parse_search
from newscoder.exploration import phrases
from newscoder.exploration.cases import best_passage
from newscoder.exploration.likeness import Index, opening
from newscoder.project import (
    browsing,
    codebooks,
    copies,
    draft_examples,
    freshness,
    rounds,
    search,
    settling,
    texts,
)
from newscoder.project.project import Project
from newscoder.study.settling import settle
from newscoder.text.duplicates import duplicate_groups
from newscoder.text.language import study_languages

COMPARED = 600
"""Random texts of each selection."""
CONTEXTS = 100
KEYWORDS = 8
_PHRASES, _EXAMPLES, _SEEDS = 20, 3, 40


@freshness.until_saved
def hidden(project: Project) -> set[int]:
    """Give the texts that somebody has yet to code blind, those that judge the codebook, and their copies."""
    validation = """SELECT text_id FROM round_items JOIN rounds ON id = round_id
                    WHERE purpose = 'validation' AND removal_id IS NULL"""
    blind = [*project.column(validation), *settling.awaited(project)]
    return browsing.awaited(project) | copies.with_copies(project, blind)


def numbers(project: Project, ids: Iterable[str]) -> list[int]:
    """Give the texts of these ids in their order, unless they are excluded."""
    return project.column(
        """SELECT t.id FROM json_each(?) given CROSS JOIN texts t ON t.key = given.value
           WHERE t.removal_id IS NULL ORDER BY given.key""",
        [json.dumps(list(map(id_key, ids)))],
    )


def shown(project: Project, ids: Iterable[str]) -> list[int]:
    return without_hidden(project, numbers(project, ids))


def without_hidden(project: Project, found: Iterable[int]) -> list[int]:
    barred = hidden(project)
    return [text for text in found if text not in barred]


def openings(project: Project, found: Iterable[int]) -> list[str]:
    return [opening(texts.document(project, text).with_headline) for text in found]


def sample(found: Sequence[int], size: int) -> list[int]:
    return Random(0).sample(found, min(size, len(found)))


def languages_of(project: Project) -> list[str]:
    every = project.column("SELECT id FROM texts WHERE removal_id IS NULL")
    return study_languages(openings(project, sample(every, 100))) or ["en"]


@freshness.until_saved
def coded(project: Project) -> dict[str, list[int]]:
    """Give the texts that may be shown by the code that people gave them, as in `topic = 3 (health)`."""
    if not project.one("SELECT 1 FROM answers LIMIT 1"):
        return {}
    settled, found = settle(freshness.records(project)), {}
    for variable, column in zip(settled.variables, settled.codes.T, strict=True):
        for place, code in enumerate(variable.codes):
            if with_code := shown(project, settled.ids_where(column == place)):
                found[f"{variable.name} = {variable.describe(code)}"] = with_code
    return found


def like_code(project: Project, index: Index, code: str) -> list[int]:
    """Give the texts that are most like those with a code, among those that lack a code of its variable."""
    by_code, variable = coded(project), code.partition(" = ")[0]
    if code not in by_code:
        return []
    known = {text for each, found in by_code.items() if each.startswith(f"{variable} = ") for text in found}
    sides = by_code[code], sorted(known.difference(by_code[code]))
    like, unlike = (openings(project, sample(side, _SEEDS)) for side in sides)
    return [
        text for text in shown(project, index.closest(like, unlike, len(known) + 1000)) if text not in known
    ]


def selected(project: Project, wanted: search.TextFilter, code: str = "") -> list[int]:
    found = without_hidden(project, search.every(project, wanted))
    return sorted(set(found).intersection(coded(project).get(code, ()))) if code else found


@dataclass(frozen=True)
class Side:
    """One of two selections."""

    read: int
    distinctive: list[phrases.Phrase]
    words: list[phrases.Phrase]
    pairs: list[phrases.Phrase]


def compare(project: Project, first: Sequence[int], second: Sequence[int]) -> list[Side]:
    """A text that is in both selections counts for the smaller one. Copies count once in each."""
    if len(first) <= len(second):
        second = sorted(set(second).difference(first))
    else:
        first = sorted(set(first).difference(second))
    if len(first) < 2:
        raise NewscoderError("The first selection has fewer than two texts. Widen it.")
    sides = [openings(project, sample(each, COMPARED)) for each in (first, second) if each]
    sides = [[side[place] for place in np.unique(duplicate_groups(side))] for side in sides]
    counts, names = phrases.count_phrases((text for side in sides for text in side), languages_of(project))
    found, everywhere = [], phrases.texts_with(counts)
    for side, part in zip(sides, (counts[: len(sides[0])], counts[len(sides[0]) :]), strict=False):
        here = phrases.texts_with(part)
        distinctive = phrases.distinctive(here, everywhere - here, names, _PHRASES) if second else []
        frequent = (phrases.frequent(part, names, _PHRASES, pairs) for pairs in (False, True))
        found.append(Side(len(side), distinctive, *frequent))
    return found


def contexts(project: Project, word: str) -> list[tuple[int, str, str, str]]:
    """Give a word's first contexts in random texts, each wording once."""
    phrases.word_pattern(word)
    quoted = '"{}"'.format(re.sub('["“”„«»]', " ", word))
    found: dict[tuple[str, str, str], int] = {}
    for text in sample(selected(project, search.TextFilter(quoted)), CONTEXTS):
        for line in islice(phrases.contexts(word, texts.document(project, text).with_headline), 3):
            found.setdefault(line, text)
    return [(text, *line) for line, text in islice(found.items(), CONTEXTS)]


def keywords_of(query: Query) -> Iterator[str]:
    """Give the phrases that a search looks for."""
    match query:
        case PhraseQuery(words):
            yield " ".join(words).replace("?", "*")
        case And(parts) | Or(parts):
            for part in parts:
                yield from keywords_of(part)
        case Near(left, right, negated=negated):
            yield from keywords_of(left if negated else Or((left, right)))
        case AtLeast(_, part) | InSection(_, part):
            yield from keywords_of(part)


def draft_from_search(project: Project, label: str, wanted: search.TextFilter) -> str:
    keywords = list(dict.fromkeys(keywords_of(parse_search(wanted.search))))
    return draft(project, label, keywords, sample(selected(project, wanted), _EXAMPLES))


def draft_from_examples(project: Project, label: str, examples: Sequence[int]) -> str:
    if len(examples := without_hidden(project, examples)) < 2:
        raise NewscoderError("Tick at least two examples.")
    side, *_ = compare(project, examples, selected(project, search.TextFilter()))
    shared = sorted(
        (each for each in side.distinctive if each.texts > 1), key=lambda p: (-p.texts, -p.others)
    )
    return draft(project, label, [each.phrase for each in shared[:KEYWORDS]], examples)


def draft(
    project: Project,
    label: str,
    keywords: Sequence[str],
    examples: Sequence[int],
    definition: str = "",
    notes: str = "",
) -> str:
    """Add a question of yes or no to the codebook, and give its name."""
    label, languages = " ".join(label.split())[:200], languages_of(project)
    if not (name := "_".join(re.findall(r"\w+", label.lower())[:4])):
        raise NewscoderError("Say in a few words what the variable is about.")
    if find_column(name, (variable.name for variable in codebooks.latest(project).variables)):
        raise NewscoderError(f'The codebook has a variable "{name}" already. Choose other words.')
    passages = {
        text: best_passage(texts.document(project, text).with_headline, keywords, languages)
        for text in examples[:_EXAMPLES]
    }
    variable = Variable(
        name,
        ("0", "1"),
        positive="1",
        label=label,
        definition=definition or f"The text is about {label}.",
        code_labels={"0": "no", "1": "yes"},
        keywords=tuple(keywords),
        examples={"1": tuple(dict.fromkeys(passages.values()))} if passages else {},
    )
    with project.transaction():
        codebooks.put(project, variable, notes, is_new=True)
        draft_examples.note(project, passages)
    return name


def start_round(project: Project, found: Sequence[int], plan: rounds.Plan) -> int:
    """Start a training round on the first of these texts that no round has had."""
    rounds.check(project, plan)
    taken = set(
        project.column(
            "SELECT text_id FROM round_items JOIN rounds ON id = round_id WHERE removal_id IS NULL"
        )
    )
    ids = [texts.document(project, text).id for text in found if text not in taken][: plan.size]
    with project.transaction():
        number = rounds.create(project, plan, pd.DataFrame({"id": ids}))
        project.run("UPDATE round_items SET picked = ? WHERE round_id = ?", [rounds.BY_LIKENESS, number])
    return number
