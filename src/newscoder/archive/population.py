"""An archive with all that is known of its items: the machine's codes, the people's, and their weights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from newscoder.archive.answers import INELIGIBLE, Answers
from newscoder.archive.design import Design, Weighting
from newscoder.archive.joined_archive import JoinedArchive
from newscoder.archive.joining import no_common_id, read_inputs
from newscoder.archive.samples import find_samples
from newscoder.archive.variables import declaration
from newscoder.core.codebook import Codebook
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.prediction import Prediction
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.files.sources import Sources
from newscoder.stats.sampling import drawn_in_clusters

_TRAINED_EXCESS = 0.1
"""Trained items flatter the model once their share in the sample exceeds that in the archive by this."""


@dataclass(frozen=True)
class Measure:
    """One variable. Each array has an entry for each item of the archive."""

    variable: Variable
    """The machine's codes, then any that only people gave."""
    machine: Prediction
    """Its code is `NOT_CODED` where it abstained, or where by its own codes `only_if` does not hold."""
    eligible: np.ndarray
    """The machine's chance that `only_if` holds."""
    abstained: np.ndarray
    given: np.ndarray
    """The archive's own codes: the machine's, or in merged data the people's where they gave one."""
    human: np.ndarray
    """The position of the people's code, `NOT_CODED` or `INELIGIBLE`."""
    known: np.ndarray
    sampled: np.ndarray
    """An item that is both known and in a sample is known."""
    weights: np.ndarray
    """1 for a known item, the number of other items that a sampled one stands for, and else 0."""

    def as_yes_or_no(self, variable: Variable) -> Self:
        """Take all but the positive code for a no, blanks too: a positive item is missed wherever it lies."""
        positive = variable.codes.index(variable.positive or "")

        def coded(codes: np.ndarray) -> np.ndarray:
            return np.where(codes == positive, positive, 1 - positive)

        yes = self.machine.probabilities[:, positive] * self.eligible
        chances = np.column_stack([1 - yes, yes] if positive else [yes, 1 - yes])
        human = np.where(self.human == NOT_CODED, NOT_CODED, coded(self.human))
        return replace(
            self, variable=variable, machine=Prediction(chances, coded(self.machine.codes)), human=human
        )


class Population(JoinedArchive):
    """Works out one variable at a time, so that a large archive's probabilities are not all held at once."""

    def measure(self, variable: Variable) -> Measure:
        answers, (machine, eligible, abstained) = self.answers(variable), self.machine(variable)
        # A code that only people gave has no chance with the model.
        further = len(answers.variable.codes) - len(variable.codes)
        machine = replace(machine, probabilities=np.pad(machine.probabilities, ((0, 0), (0, further))))
        weighting = self.weighting([variable.name])
        human = np.where(weighting.weights > 0, answers.codes, NOT_CODED)
        self.design.check_missing_rows(
            answers.variable, machine.probabilities * eligible[:, None], human, weighting
        )
        given = machine.codes
        if variable.name in self.archive.merged:
            by_people = (answers.known != NOT_CODED) | self.archive.by_people(variable.name)
            given = np.where(by_people, answers.codes, given)
        return Measure(
            answers.variable,
            machine,
            eligible,
            abstained,
            given,
            human,
            weighting.known,
            weighting.sampled,
            weighting.weights,
        )

    def numbers(self, column: str) -> np.ndarray:
        """Give the people's answers in a numeric column, and NaN where there is none."""
        answers = self.answers(replace(self._entry(column), level="interval"))
        return np.array([*answers.variable.values, np.nan, np.nan])[answers.codes]

    def known(self, names: Collection[str]) -> np.ndarray:
        """Mark the items whose codes in all these columns count as they are."""
        known = np.ones(len(self.kept), dtype=bool)
        for answers in (self.answers(self._entry(name)) for name in names):
            own = answers.known != NOT_CODED
            skipped, hosts = self._skipped
            own[skipped[own[hosts] & (answers.sampled[skipped] != NOT_CODED)]] = True
            known &= own
        return known

    def weighting(self, names: Collection[str]) -> Weighting:
        """Weigh the items that people answered in all these columns."""
        answers = [self.answers(self._entry(name)) for name in names]
        answered = np.all([each.sampled != NOT_CODED for each in answers], axis=0)
        weighting = self.design.weighting(self.known(names), answered, some(names))
        for each in answers:
            if each.in_sheets and (parent := self.parent(each.variable)):
                weighting = self._for_eligible(weighting, each, self.answers(parent))
        return weighting

    def _for_eligible(self, weighting: Weighting, answers: Answers, parent: Answers) -> Weighting:
        """Only an eligible item can be left blank, so the eligible ones that were coded stand in for it."""
        if not ((parent.sampled >= 0) & (answers.sampled == NOT_CODED)).any():
            return weighting
        above = self.design.weighting(weighting.known, parent.sampled != NOT_CODED, parent.variable.name)
        weights, ruled_out = weighting.weights.copy(), answers.sampled == INELIGIBLE
        for side in (ruled_out, ~ruled_out):
            if (own := weighting.sampled & side).any():
                weights[own] *= above.weights[above.sampled & side].sum() / weights[own].sum() or 1
        return replace(weighting, weights=weights)

    @cached_property
    def in_sheets(self) -> np.ndarray:
        """Mark the items that any sheet holds, coded or not."""
        return self.archive.mask(self.sheets.pool.rows["id"])

    @cached_property
    def design(self) -> Design:
        samples = find_samples(self.sheets, self.archive, self.kept)
        return Design(self.archive, self.kept, samples, self.in_sheets)

    @property
    def description(self) -> str:
        return self.design.name

    @cached_property
    def articles(self) -> np.ndarray | None:
        """Number the article of each item, if the items are parts of articles."""
        ids = self.archive.article_ids
        return None if ids is None else pd.factorize(ids)[0]

    @cached_property
    def clusters(self) -> np.ndarray | None:
        """The articles, if their units were drawn together. `sample` draws each unit by itself."""
        drawn = np.zeros(len(self.kept), dtype=bool)
        for sample in self.design.samples:
            drawn[sample.rows] |= not sample.draw
        if self.articles is not None and drawn_in_clusters(self.articles[self.kept], drawn[self.kept]):
            return self.articles
        return None

    @cached_property
    def trusts_model(self) -> bool:
        """A model is nearly flawless on its training texts, so a sample of them would hide its errors."""
        sheets, archive = self.sheets, self.archive
        known, drawn = (archive.mask(sheets.pool.rows["id"][rows]) for rows in (sheets.known, sheets.sampled))
        if not (ids := archive.ids(archive.trained & drawn & ~known & self.kept)):
            return True
        weights = self.design.weighting(known, drawn, "the variables").weights[self.kept & ~known]
        trained = archive.trained[self.kept & ~known]
        cause = f"The model was trained on {count(len(ids), 'checked item')}: {some(ids)}."
        if np.average(trained, weights=weights) - trained.mean() <= _TRAINED_EXCESS:
            warn(
                f"{cause} That does no harm if they were drawn at random with the rest, after training. "
                "The intervals are narrower if you give the training sheet with --known."
            )
            return True
        warn(
            f"{cause} Its codes look too good there, so the estimates rest on the human codes alone, and "
            "hold only if those are a random sample of the archive. Draw a new one with: newscoder sample "
            "--for validation, and give the training sheet with --known."
        )
        return False

    def require_sample(self) -> None:
        """Refuse sheets that hold no random sample of the items that they leave unknown."""
        given, archive = self.given, self.archive
        ids = given.pool.rows["id"]
        if given.sampled.any() and not self.sheets.sampled.any():
            if archive.article_ids is not None and archive.article_ids.isin(ids).any():
                cause = f"{given.pool.name} codes whole articles, and {archive.name} their parts."
                raise NewscoderError(cause, "Add --roll-up any.")
            raise no_common_id(given, ids[given.sampled].unique(), archive)
        if given.sampled.any() or self.in_sheets[self.kept].all():
            return
        if len(random := given.sheet_of_row[given.purposes == "validation"]):
            raise NewscoderError(
                f"{random[0]} was given as known, so no sample is left to stand for the other items.",
                "Give it with --codes, and not with --known.",
            )
        hint = "Draw a random sample with: newscoder sample --for validation --known SHEET. Then give both."
        if not given.picked.any():
            raise NewscoderError(
                "The known items are no random sample, and cannot stand for the others.", hint
            )
        first = int(given.picked.argmax())
        raise NewscoderError(
            f"{given.pool.place(first)}: this sheet was drawn for {given.purposes[first]}. It holds the "
            "hardest items and is no random sample, so alone it would give wrong shares.",
            hint,
        )

    @cached_property
    def _skipped(self) -> np.ndarray:
        pairs = self.archive.find(name for pair in self.sheets.skipped for name in pair).reshape(-1, 2)
        return np.asarray(pairs[(pairs >= 0).all(axis=1)].T)

    def _entry(self, name: str) -> Variable:
        """Give what is known of a column so far. It may hold too many numbers to be a variable."""
        if (key := column_key(name)) in self._variables:
            return self._variables[key]
        declared = declaration(self.archive, self.codebook, name)
        return (
            self.variable(name)
            if declared and declared.level != "interval"
            else declared or Variable(name, ())
        )


def read_population(
    coded: Sources,
    codes: Sources | None,
    known: Sources | None,
    settings: StudyOptions,
    codebook: Codebook | None = None,
    metadata: Sequence[str] = (),
    columns: Collection[str] | None = None,
) -> Population:
    """Join an archive with the sheets of random samples, `codes`, and with sheets of other items, `known`.

    `metadata` are columns that hold no codes. With `columns`, only those are kept of the archive.
    """
    codebook = codebook or Codebook()
    return Population(
        *read_inputs(coded, codes, known, settings, codebook, columns), settings, codebook, metadata
    )
