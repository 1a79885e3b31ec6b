"""How much people have coded for each use. Which rounds count for it is decided in `study.roles`."""

import numpy as np

from newscoder.core.draw import Draw, outside_of
from newscoder.core.variable import MIN_EXAMPLES
from newscoder.project import coded_archive, freshness
from newscoder.project.freshness import answered, until_saved
from newscoder.project.project import Project
from newscoder.sampling.sample import size_for_new
from newscoder.study import roles
from newscoder.study.settling import settle


@until_saved
def for_training(project: Project) -> int:
    records = freshness.records(project)
    return answered(records, roles.for_training(records))


@until_saved
def for_validation(project: Project) -> int:
    records = freshness.records(project)
    return answered(records, roles.for_validation(records))


def sent_back(project: Project) -> dict[int, int]:
    """Count by round the items that wait for a coder's second look."""
    return project.pairs(
        "SELECT round_id, count(DISTINCT text_id) FROM work WHERE state = 'returned' GROUP BY round_id"
    )


def in_reviews(project: Project) -> int:
    records = freshness.records(project)
    return answered(records, records.in_rounds(lambda each: each.purpose == "review"))


@until_saved
def teach_a_variable(project: Project) -> bool:
    """Say whether any variable has enough examples for a model."""
    records = freshness.records(project)
    among = roles.for_training(records)
    for codes in settle(records, among=among).codes.T:
        if (np.bincount(codes[codes >= 0]) >= MIN_EXAMPLES).sum() >= 2:
            return True
    marks = records.annotations[among[records.annotations["reading"]]]
    found = marks["variable"][(marks["value"] != "") | (marks["text"] != "")].value_counts()
    return any(found.get(v.name, 0) >= MIN_EXAMPLES for v in records.variables if v.is_marked)


@until_saved
def without_sample(project: Project) -> int:
    """Count the uncoded texts that came after the last validation sample, and that none stands for."""
    records, draws = freshness.records(project), _validation_draws(project)
    if not draws or not all(draw.members for draw in draws):
        return 0
    ids = np.array(coded_archive.ids_of(project), dtype=object)
    coded = set(records.readings["id"][roles.for_agreement(records)])
    return len(set(ids[outside_of(draws, ids)]) - coded)


def size_for_new_texts(project: Project) -> int:
    """Give the size of the validation sample that those texts need, or 0."""
    if not (new := without_sample(project)):
        return 0
    earlier = sum(draw.scope for draw in _validation_draws(project))
    return size_for_new(new, earlier, for_validation(project))


def gaps_in_samples(project: Project) -> dict[int, int]:
    """Count by validation round the items that nobody coded, though later ones were."""
    return project.pairs(
        """SELECT round_id, count(*) FROM round_items i
           JOIN rounds r ON r.id = round_id JOIN texts t ON t.id = text_id
           WHERE purpose = 'validation' AND r.removal_id IS NULL AND t.removal_id IS NULL
             AND NOT EXISTS (SELECT 1 FROM work WHERE text_id = i.text_id AND state = 'done')
             AND position < (SELECT max(position) FROM round_items JOIN work USING (round_id, text_id)
                             WHERE round_id = r.id AND state = 'done')
           GROUP BY round_id"""
    )


def _validation_draws(project: Project) -> list[Draw]:
    records = freshness.records(project)
    rounds = (
        records.rounds[each] for each in records.readings["round"][roles.for_validation(records)].unique()
    )
    return [each.draw for each in rounds if each.draw]
