"""The verdict on merged data, which `estimate` gives from a random sample of the unreviewed rest."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from newscoder.archive.archive import Archive
from newscoder.archive.double_coding import double_coding, model_scores
from newscoder.archive.population import Measure, Population
from newscoder.core.errors import some
from newscoder.core.scores import RELIABLE_ALPHA, TENTATIVE_ALPHA, Interval, Verdict, verdict
from newscoder.core.variable import MIN_EXAMPLES, NOT_CODED, Variable
from newscoder.core.wording import alpha_with_interval, percent
from newscoder.estimation.merged_marks import MergedMarks
from newscoder.stats.merged import MergedCounts, merged_alpha_interval, recall_bound
from newscoder.stats.metrics import confusion
from newscoder.stats.prevalence import MIN_CHECKED


@dataclass(frozen=True)
class MergedVerdict:
    by_people: int
    by_model: int
    checked: int
    """The items of the random sample."""
    verdict: Verdict
    alpha: float | None = None
    alpha_ci: Interval | None = None
    recall: float | None = None
    """Of two codes, the share of all positive items that the data code as positive."""
    recall_at_least: float | None = None
    """With 95% confidence."""
    people_alpha: float | None = None
    people_alpha_ci: Interval | None = None
    reviewer_alpha: float | None = None
    reviewer_alpha_ci: Interval | None = None

    @property
    def humans(self) -> str:
        """Word the people's own alpha, if it is known."""
        if self.people_alpha is not None:
            return alpha_with_interval(self.people_alpha, self.people_alpha_ci)
        return (
            ""
            if self.reviewer_alpha is None
            else alpha_with_interval(self.reviewer_alpha, self.reviewer_alpha_ci)
        )


@dataclass(frozen=True)
class MergedVerdicts:
    variables: dict[str, MergedVerdict]
    marked: Sequence[str] = ()
    """Those among them that are passages, values or fields of events."""

    headers = ("merged data", "by people", "by the model", "alpha [95%]", "verdict", "recall at least")

    def __bool__(self) -> bool:
        return bool(self.variables)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {**asdict(judged), "verdict": str(judged.verdict)}
            for name, judged in self.variables.items()
        }

    @property
    def rows(self) -> list[list[str]]:
        return [
            [
                *(name, f"{judged.by_people:,}", f"{judged.by_model:,}"),
                *(
                    alpha_with_interval(judged.alpha, judged.alpha_ci) if judged.alpha_ci else "",
                    str(judged.verdict),
                    _floor(judged.recall_at_least),
                ),
            ]
            for name, judged in self.variables.items()
        ]

    @property
    def notes(self) -> list[str]:
        """What a reader must know beside the table."""
        scored = {name: judged for name, judged in self.variables.items() if judged.alpha_ci}
        open_ = [
            name
            for name, judged in scored.items()
            if judged.alpha_ci
            and any(judged.alpha_ci[0] < x <= judged.alpha_ci[1] for x in (TENTATIVE_ALPHA, RELIABLE_ALPHA))
        ]
        notes = []
        if open_:
            notes.append(
                f"Alpha's interval crosses a limit for {some(open_, 12)}. A larger sample would settle it."
            )
        if lacking := [
            name for name, judged in self.variables.items() if judged.verdict is Verdict.NOT_VALIDATED
        ]:
            notes.append(f"No random sample of the unreviewed items has checked {some(lacking, 12)}.")
        return [*notes, *self._reviewers]

    @property
    def methods(self) -> str:
        """Say who coded what, and how the result was judged."""
        alike: dict[tuple[int, int], list[str]] = {}
        for name, judged in self.variables.items():
            alike.setdefault((judged.by_people, judged.by_model), []).append(name)
        counts = [
            f"{people:,} and {model:,}" + (f" for {some(names, 12)}" if len(alike) > 1 else "")
            for (people, model), names in alike.items()
        ]
        sentences = [
            "The final data have people's codes where there were any, and else the classifier's. "
            f"The numbers of items coded by people and by the classifier were {'; '.join(counts)}."
        ]
        if scored := {name: judged for name, judged in self.variables.items() if judged.alpha is not None}:
            results = [
                f"{alpha_with_interval(v.alpha, v.alpha_ci)} for {n} ({v.verdict})" for n, v in scored.items()
            ]
            intervals = []
            if scored.keys() - self.marked:
                intervals.append("the posterior distribution of the mistakes among the unread ones")
            if marked := [name for name in self.marked if name in scored]:
                intervals.append(f"a Bayesian bootstrap for {some(marked, 12)}")
            sentences += [
                "Krippendorff's alpha of these data against human codes was estimated from a random sample "
                f"of the unreviewed items, with a 95% interval from {', and from '.join(intervals)}. "
                f"It was {some(results, 12)}.",
                *self._reviewers,
            ]
        return " ".join(sentences) if self else ""

    @property
    def _reviewers(self) -> list[str]:
        scored = {name: judged for name, judged in self.variables.items() if judged.alpha is not None}
        measured = {name: judged.humans for name, judged in scored.items() if judged.humans}
        trusted = [name for name in scored if name not in measured]
        listed = some((f"{alpha} for {name}" for name, alpha in measured.items()), 12)
        notes = [f"This allows for the people's own alpha of {listed}."] if measured else []
        if trusted:
            notes.append(
                f"For want of double coding, the people's codes count as right for {some(trusted, 12)}."
            )
        return notes


def merged_verdicts(population: Population, variables: Sequence[Variable]) -> MergedVerdicts:
    """Judge the variables of merged data. An archive that is given with a review sheet counts as merged."""
    archive, has_review = population.archive, "review" in population.given.purposes
    verdicts = {
        variable.name: _judged(population, variable)
        for variable in variables
        if variable.name in archive.merged
        or (has_review and archive.machine_cells(variable.name) is not None)
    }
    marks = MergedMarks(population)
    marked = [v for v in population.marked_variables if v.kind != "text" and marks.reviewed(v).any()]
    verdicts |= {variable.name: _judged_marks(population, marks, variable) for variable in marked}
    return MergedVerdicts(verdicts, [variable.name for variable in marked])


def _judged_marks(population: Population, marks: MergedMarks, variable: Variable) -> MergedVerdict:
    """People's marks count as right, so the data can be no more reliable than people are."""
    reviewed, (checked, found) = int(marks.reviewed(variable).sum()), marks.agreement(variable)
    sizes = reviewed, int(population.kept.sum()) - reviewed, checked
    if found is None:
        return MergedVerdict(*sizes, Verdict.NOT_VALIDATED)
    if found.alpha is None or found.alpha_ci is None:
        return MergedVerdict(*sizes, Verdict.TOO_FEW)
    scores = model_scores(variable, population.archive)
    people, people_ci = (scores.people_alpha, scores.people_alpha_ci) if scores else (None, None)
    figures = [found.alpha, *found.alpha_ci]
    if people is not None:
        figures = list(map(min, figures, [people, *(people_ci or (people, people))]))
    alpha, low, high = figures
    return MergedVerdict(
        *sizes, verdict(alpha), alpha, (low, high), people_alpha=people, people_alpha_ci=people_ci
    )


def _judged(population: Population, variable: Variable) -> MergedVerdict:
    measure, archive = population.measure(variable), population.archive
    counts = _counts(population, measure)
    by_model = population.kept & ~_by_people(archive, measure) & (measure.given >= 0)
    sizes = int(counts.reviewed.sum()), int(by_model.sum()), len(counts.human)
    if counts.unseen.any() and (len(counts.human) < MIN_CHECKED or not population.trusts_model):
        return MergedVerdict(*sizes, Verdict.NOT_VALIDATED)
    people = double_coding(variable, archive, population.given)
    clusters = population.clusters
    effect = (
        1 if clusters is None else max(measure.sampled.sum() / max(len(set(clusters[measure.sampled])), 1), 1)
    )
    enough = (counts.reviewed + counts.seen.sum(axis=1) >= MIN_EXAMPLES).sum() >= 2
    found = enough and merged_alpha_interval(
        measure.variable,
        counts,
        (people.people_alpha, people.people_alpha_ci),
        (people.reviewer_alpha, people.reviewer_alpha_ci),
        effect,
    )
    if not found:
        return MergedVerdict(*sizes, Verdict.TOO_FEW)
    recall = None
    if (positive := variable.positive_index) is not None:
        recall = recall_bound(positive, _counts(population, measure.as_yes_or_no(variable)), effect)
    return MergedVerdict(*sizes, verdict(found[0]), *found, *(recall or (None, None)), **asdict(people))


def _by_people(archive: Archive, measure: Measure) -> np.ndarray:
    name = measure.variable.name
    return archive.by_people(name) if name in archive.merged else measure.known


def _counts(population: Population, measure: Measure) -> MergedCounts:
    """Alpha is among the items where a variable applies, as the sample shows for the unread ones."""
    size, human, model = len(measure.variable.codes), measure.human, measure.machine.codes
    by_people, coded = _by_people(population.archive, measure), population.kept & (model != NOT_CODED)
    seen, sample = coded & ~by_people & (human >= 0), coded & measure.sampled & (human >= 0)
    applies = (
        measure.weights[sample].sum() / measure.weights[coded & measure.sampled].sum() if sample.any() else 1
    )
    unseen = np.bincount(model[coded & ~by_people & (human == NOT_CODED)], minlength=size)
    return MergedCounts(
        reviewed=np.bincount(human[population.kept & by_people & (human >= 0)], minlength=size),
        seen=confusion(human[seen], model[seen], size),
        unseen=np.rint(unseen * applies).astype(int),
        human=human[sample],
        model=model[sample],
        weights=measure.weights[sample],
    )


def _floor(bound: float | None) -> str:
    """A lower bound is never rounded up."""
    return "" if bound is None else percent(np.floor(bound * 1000) / 1000)
