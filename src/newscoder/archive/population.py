"""An archive with all that is known of its items: the machine's codes, the people's, and their weights."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from newscoder.archive.answers import Answers
from newscoder.archive.design import FEW_GAPS, SamplingDesign, Weighting
from newscoder.archive.joined_archive import CodeCondition, JoinedArchive
from newscoder.archive.joining import no_common_id, read_inputs
from newscoder.archive.samples import find_samples, stratum_of_draws
from newscoder.archive.variables import declaration
from newscoder.core.codebook import Codebook
from newscoder.core.draw import Draw, Purpose
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.prediction import Prediction
from newscoder.core.run import warn
from newscoder.core.sheet import column_key
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.files.sources import Source, Sources
from newscoder.stats.sampling import drawn_in_clusters
from newscoder.study.records import UNREAD

_TRAINED_EXCESS = 0.1
"""Trained items flatter the model once their share in the sample exceeds that in the archive by this."""


@dataclass(frozen=True)
class Measure:
    """One variable. Each array has an entry for each item of the archive."""

    variable: Variable
    """The machine's codes, then any that only people gave."""
    base: Sequence[str]
    """What an item must meet to count: the variable's `only_if`, `--where` on a code, and being codable."""
    machine: Prediction
    """Its code is `NOT_CODED` where it abstained, or where by its codes the item is outside the base."""
    eligible: np.ndarray
    """The machine's chance that the item is in the base."""
    abstained: np.ndarray
    given: np.ndarray
    """The archive's codes: the machine's, or in merged data the people's where they gave one."""
    human: np.ndarray
    """The position of the people's code, `NOT_CODED`, or outside the base `INELIGIBLE`."""
    weighting: Weighting
    is_judged: bool = True
    """Whether a machine coded all that the base depends on."""

    @property
    def known(self) -> np.ndarray:
        return self.weighting.known

    @property
    def sampled(self) -> np.ndarray:
        """An item that is both known and in a sample is known."""
        return self.weighting.sampled

    @property
    def weights(self) -> np.ndarray:
        """1 for a known item, the number of other items that a sampled one stands for, and else 0."""
        return self.weighting.weights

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

    def measure(self, variable: Variable, within: Sequence[CodeCondition] = ()) -> Measure:
        """Give a variable among the items that truly meet its `only_if`, `--where` and these conditions."""
        conditions = [*self.domain, *within]
        answers, (machine, eligible, abstained) = self.answers(variable), self.machine(variable)
        # A code that only people gave has no chance with the model.
        if further := len(answers.variable.codes) - len(variable.codes):
            machine = replace(machine, probabilities=np.pad(machine.probabilities, ((0, 0), (0, further))))
        weighting = self._weighting([answers], conditions)
        if not conditions:
            human = np.where(weighting.weights > 0, answers.codes, NOT_CODED)
            self.design.check_missing_rows(
                answers.variable, machine.probabilities * eligible[:, None], human, weighting
            )
        given = self._given(variable, answers, machine)
        for condition in conditions:
            other, chance, unsure = self.machine(condition.variable)
            holds = np.isin(other.codes, condition.positions) | unsure
            stays = (
                np.isin(
                    self._given(condition.variable, self.answers(condition.variable), other),
                    condition.positions,
                )
                | unsure
            )
            eligible = eligible * chance * other.probabilities[:, condition.positions].sum(axis=1)
            machine = replace(machine, codes=np.where(holds, machine.codes, NOT_CODED))
            given, abstained = np.where(stays, given, NOT_CODED), abstained & stays
        base = [*filter(None, [variable.only_if]), *(condition.text for condition in self.domain)]
        base += [f"a codable {variable.name}"] if answers.has_uncodable else []
        judges = [*filter(None, [self.parent(variable)]), *(condition.variable for condition in conditions)]
        return Measure(
            answers.variable,
            list(dict.fromkeys([*base, *(condition.text for condition in within)])),
            machine,
            eligible,
            abstained,
            given,
            np.where(weighting.weights > 0, self._within(answers, conditions).codes, NOT_CODED),
            weighting,
            all(map(self.has_model, judges)),
        )

    def _given(self, variable: Variable, answers: Answers, machine: Prediction) -> np.ndarray:
        if variable.name not in self.archive.merged:
            return machine.codes
        by_people = (answers.known != NOT_CODED) | self.archive.by_people(variable.name)
        return np.where(by_people, answers.codes, machine.codes)

    def _within(self, answers: Answers, conditions: Sequence[CodeCondition]) -> Answers:
        for condition in conditions:
            if answers.in_sheets and not (other := self.answers(condition.variable)).in_sheets:
                raise NewscoderError(
                    f"The items with {condition.text} are chosen by the model's codes, and {self.given.name} "
                    f'has no codes for "{condition.variable.choice_of or condition.variable.name}" to '
                    "correct its mistakes with. Code that variable for the sample too."
                )
            answers = answers.within(other, condition.positions) if answers.in_sheets else answers
        return answers

    def numbers(self, column: str) -> np.ndarray:
        """Give the people's answers in a numeric column, and NaN where there is none."""
        answers = self._within(self.answers(replace(self._entry(column), level="interval")), self.domain)
        return np.array([*answers.variable.values, np.nan, np.nan])[answers.codes]

    def known(self, variables: Sequence[Variable]) -> np.ndarray:
        """Mark the items whose answers to all these variables count as they are."""
        return self._known(map(self.answers, self.questions(variables)))

    def _known(self, answers: Iterable[Answers]) -> np.ndarray:
        known, (skipped, hosts) = np.ones(len(self.kept), dtype=bool), self._skipped
        for each in answers:
            marks = each.known != NOT_CODED
            marks[skipped[marks[hosts] & (each.sampled[skipped] != NOT_CODED)]] = True
            known &= marks
        return known

    def weighting(self, names: Collection[str]) -> Weighting:
        """Weigh the items that people answered in all these columns, and in those of `--where`."""
        return self._weighting([self.answers(self._entry(name)) for name in names], self.domain)

    def _weighting(self, asked: Sequence[Answers], conditions: Sequence[CodeCondition]) -> Weighting:
        answers = [self._within(each, conditions) for each in asked]
        known, reached = self._known(answers), np.ones(len(self.kept), dtype=bool)
        for each, restricted in zip(asked, answers, strict=True):
            reached &= self._reached((each.sampled >= 0) | each.tied, restricted.sampled != NOT_CODED, known)
        answered = np.all([each.sampled != NOT_CODED for each in answers], axis=0)
        names = [each.variable for each in asked] + [condition.variable for condition in conditions]
        subject = some(dict.fromkeys(f'"{v.choice_of if self.marks.source(v) else v.name}"' for v in names))
        return self.design.weighting(known, answered & reached, ~answered & reached, subject)

    def _reached(self, has_code: np.ndarray, answered: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Mark the sampled items up to where their coder stopped. The rows after that are a random rest.

        Under `only_if`, rows that need no code do not show that a coder went on with the variable.
        """
        rows, lanes, order, waiting = self._lanes
        blank = ~answered[rows] & self.kept[rows] & ~known[rows]

        def last(marks: np.ndarray) -> np.ndarray:
            found = np.zeros(lanes.max(initial=0) + 1, dtype=int)
            np.maximum.at(found, lanes[marks], order[marks])
            return found[lanes]

        trailing = blank & (order > last(has_code[rows]))
        has_stopped = np.bincount(lanes, trailing)[lanes] > FEW_GAPS
        first = np.full(lanes.max(initial=0) + 1, np.iinfo(int).max)
        np.minimum.at(first, lanes[trailing], order[trailing])
        inside = np.where(has_stopped, order < first[lanes], order <= last(answered[rows] | has_code[rows]))
        reached = np.zeros(len(self.kept), dtype=bool)
        reached[rows[inside & ~(waiting & ~answered[rows] & ~has_code[rows])]] = True
        return reached

    @cached_property
    def _lanes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Give the sampled rows' items, their coder's sheet, their order there, and if nobody has them yet.

        In a study, all coders take their items from one queue.
        """
        table = self.sheets.table[self.sheets.sampled]
        lanes = (
            table.assign(coder=table["coder"].mask(table["in_study"], ""))
            .groupby(["round", "coder"])
            .ngroup()
        )
        order = np.where(table["number"] > 0, table["number"], np.arange(len(table)) + 1)
        waiting = (table["in_study"] & (table["state"] == UNREAD)).to_numpy(dtype=bool)
        return self.archive.find(table["id"]), lanes.to_numpy(dtype=int), order.astype(int), waiting

    @cached_property
    def in_sheets(self) -> np.ndarray:
        """Mark the items that any sheet holds, coded or not."""
        return self.archive.mask(self.sheets.table["id"])

    @cached_property
    def strata(self) -> dict[Draw, np.ndarray]:
        """Mark the items that each drawn sample stands for."""
        return stratum_of_draws(self.given, self.archive, self.kept, bool(self.drawing))

    @cached_property
    def design(self) -> SamplingDesign:
        samples = find_samples(self.sheets, self.archive, self.kept, self.strata, self.random)
        return SamplingDesign(self.archive, self.kept, samples, self.in_sheets)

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
        known, drawn = (archive.mask(sheets.table["id"][rows]) for rows in (sheets.known, sheets.sampled))
        if not (ids := archive.ids(archive.trained & drawn & ~known & self.kept)):
            return True
        weights = self.design.weights(known, drawn, "the variables")[self.kept & ~known]
        trained = archive.trained[self.kept & ~known]
        cause = f"The model was trained on {count(len(ids), 'checked item')}: {some(ids)}."
        if np.average(trained, weights=weights) - trained.mean() <= _TRAINED_EXCESS:
            warn(f"{cause} The intervals are narrower if you give the training sheet with --known.")
            return True
        warn(
            f"{cause} Its codes look too good there, so the estimates rest on the human codes alone. For "
            "narrower intervals, draw a new sample with: newscoder sample --for validation, and give the "
            "training sheet with --known."
        )
        return False

    def require_sample(self) -> None:
        """Refuse sheets that hold no random sample of the items that they leave unknown."""
        given, archive = self.given, self.archive
        ids = given.table["id"]
        if given.sampled.any() and not self.sheets.sampled.any():
            if archive.article_ids is not None and archive.article_ids.isin(ids).any():
                cause = f"{given.name} codes whole articles, and {archive.name} their parts."
                raise NewscoderError(cause, "Add --roll-up any.")
            raise no_common_id(given, ids[given.sampled].unique(), archive)
        if given.sampled.any() or self.in_sheets[self.kept].all():
            return
        if len(random := given.table["sheet"][(given.purposes == "validation") & given.known]):
            raise NewscoderError(
                f"{random.iloc[0]} was given as known, so no sample is left to stand for the other items.",
                "Give it with --codes, and not with --known.",
            )
        hint = "Draw a random sample with: newscoder sample --for validation --known SHEET. Then give both."
        if not given.picked.any():
            raise NewscoderError(
                "The known items are no random sample, and cannot stand for the others.", hint
            )
        first = int(given.picked.argmax())
        raise NewscoderError(
            f"{given.place(first)}: this sheet was drawn for {given.purposes[first]}. Its items were "
            "picked on purpose and are no random sample, so alone it would give wrong shares.",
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
        if marked := self.marked_variable(name):
            return self.marks.having_any(marked)
        declared = declaration(self.archive, self.codebook, name)
        if declared and declared.level != "interval":
            return self.variable(name)
        return declared or Variable(name, ())


def read_population(
    coded: Sources,
    codes: Sources | None,
    known: Sources | None,
    settings: StudyOptions,
    codebook: Codebook | None = None,
    metadata: Sequence[str] = (),
    columns: Collection[str] | None = None,
    *,
    random: bool = False,
    marks: Sources | None = None,
    model_marks: Source | None = None,
    drawing: Purpose | None = None,
) -> Population:
    """Join an archive with the sheets of random samples, `codes`, and with sheets of other items, `known`.

    `metadata` are columns that hold no codes. With `columns`, only those are kept of the archive. `random`
    declares the sheets without weights a simple random sample. `drawing` is the purpose of a draw to come.
    """
    codebook = codebook or Codebook()
    archive, sheets = read_inputs(coded, codes, known, settings, codebook, columns, marks, drawing)
    return Population(
        archive, sheets, settings, codebook, metadata, random=random, model_marks=model_marks, drawing=drawing
    )
