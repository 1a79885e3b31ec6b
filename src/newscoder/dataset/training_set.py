"""From a study to what systems learn from."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.recipe import Cleaning
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import MIN_EXAMPLES, NOT_CODED
from newscoder.dataset.study import Study
from newscoder.dataset.texts import Uncoded
from newscoder.text.duplicates import duplicate_groups
from newscoder.text.sentences import Span
from newscoder.text.text import Text


def study_groups(study: Study) -> np.ndarray:
    """Number the rows so that copies of a story, and rows of one `group`, share a number."""
    size = len(study.documents)
    first_of: dict[str, int] = {}
    named = [
        first_of.setdefault(group, row) if (group := document.meta.get("group")) else row
        for row, document in enumerate(study.documents)
    ]
    partners = np.r_[named, duplicate_groups(study.texts)].astype(int)
    links = sparse.coo_array((np.ones(2 * size), (np.tile(np.arange(size), 2), partners)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1])


def training_set(study: Study, cleaning: Cleaning, groups: np.ndarray) -> TrainingSet:
    """Systems read headline and body, and learn from a machine's code where no person gave one."""
    passages, texts = _justifying(study), []
    for document in study.documents:
        shift = len(document.with_headline) - len(document.text)
        marked = passages.get(document.id, {}).items()
        shifted = {name: [(start + shift, end + shift) for start, end in spans] for name, spans in marked}
        texts.append(Text(document.with_headline, cleaning, justifying=shifted))
    return TrainingSet(texts, study.variables, _all_codes(study), groups, np.full(len(texts), -1))


def uncoded_texts(study: Study, cleaning: Cleaning) -> list[Text]:
    """Give texts that no sheet has, or whose row is blank, but none from the group of a coded text."""
    documents = [*study.documents, *study.uncoded]
    groups = study_groups(replace(study, documents=documents))
    coded = np.flatnonzero((_all_codes(study) != NOT_CODED).any(axis=1))
    apart = Uncoded()
    for document in compress(documents, ~np.isin(groups, groups[coded])):
        apart.add(id_key(document.id), document)
    return [Text(document.with_headline, cleaning) for document in apart.sample]


def learnable(study: Study, *, needs_one: bool = True) -> tuple[Study, list[str]]:
    """Keep the variables with enough examples, and give a warning that names the others."""
    taught, inherited = replace(study, targets=_all_codes(study)), _codes_of_whole_articles(study)
    skipped = [variable.name for variable in study.variables if not taught.is_learnable(variable)]
    kept = [variable for variable in study.variables if variable.name not in (*skipped, *inherited)]
    reason = f"too few examples (it takes {MIN_EXAMPLES} of each of two codes): {some(skipped, 30)}."
    notes = [f"Skipped for {reason}"] if skipped else []
    if inherited:
        notes.append(
            f"Skipped {some(inherited, 30)}: all parts of an article have the same code, so it is the "
            "article's. Learn that from the whole articles, or have the parts coded."
        )
    if kept or not needs_one:
        return study.only(kept), notes
    if inherited:
        raise NewscoderError(f"No variable is left. {' '.join(notes)}")
    raise NewscoderError(f"Every variable has {reason} Code more items.", "Run audit for the counts.")


def _codes_of_whole_articles(study: Study) -> list[str]:
    """Name the variables whose codes the sentences or paragraphs only took over when articles were split."""
    articles = np.array([document.meta.get("group", "") for document in study.documents], dtype=object)
    is_part = [document.id.startswith(f"{document.meta.get('group')}#") for document in study.documents]
    if not any(is_part):
        return []
    found = []
    for variable, codes in zip(study.variables, _all_codes(study).T, strict=True):
        rows = np.flatnonzero(np.logical_and(is_part, codes != NOT_CODED))
        parts = pd.Series(codes[rows]).groupby(articles[rows]).agg(["min", "max", "size"])
        several = parts[parts["size"] > 1]
        rarer = several["min"].value_counts().iloc[1:].sum()
        if rarer >= MIN_EXAMPLES and (several["min"] == several["max"]).all():
            found.append(variable.name)
    return found


def machine_taught(study: Study) -> np.ndarray:
    """Mark the documents that have a machine's code for a variable, and no person's."""
    return np.asarray((_all_codes(study) != study.targets).any(axis=1))


def coded_by_people(study: Study) -> tuple[Study, list[str]]:
    """Drop the machines' codes, which must never give a score, and give a warning that says so."""
    taught, by_people = machine_taught(study), (study.targets != NOT_CODED).any(axis=1)
    if not taught.any():
        return study, []
    if not by_people.any():
        raise NewscoderError(
            "All these codes are a machine's, and only people's codes can give a score.",
            "Name a sheet that people filled with --codes.",
        )
    kept = replace(study, machine_targets=None).take(np.flatnonzero(by_people | ~taught))
    return kept, [
        f"Left out a machine's codes for {count(taught.sum(), 'document')}: only people's give a score."
    ]


def without_headlines(study: Study) -> Study:
    """Give the documents as a model of the first release reads them."""
    documents = [replace(document, meta={**document.meta, "title": ""}) for document in study.documents]
    return replace(study, documents=documents)


def has_headlines(study: Study) -> bool:
    return any(document.with_headline != document.text for document in study.documents)


def _justifying(study: Study) -> dict[str, dict[str, list[Span]]]:
    """Give by id and variable the passages that people marked to justify a code."""
    marks = study.marks[study.marks["variable"].isin([variable.name for variable in study.variables])]
    found: dict[str, dict[str, list[Span]]] = {}
    for item, name, start, end in marks[["id", "variable", "start", "end"]].dropna().itertuples(index=False):
        found.setdefault(item, {}).setdefault(name, []).append((int(start), int(end)))
    return found


def _all_codes(study: Study) -> np.ndarray:
    if study.machine_targets is None:
        return study.targets
    return np.where(study.targets == NOT_CODED, study.machine_targets, study.targets)
