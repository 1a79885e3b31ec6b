"""What each checked item weighs, and whether the samples can stand for the items that are not known."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from newscoder.archive.archive import Archive
from newscoder.archive.samples import KNOWN_HINT, RandomSample
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.variable import Variable
from newscoder.dataset.conditions import parse_condition
from newscoder.stats.prevalence import MIN_CHECKED, effective_size
from newscoder.stats.sampling import surprise

FEW_GAPS = 2
_GAP_SHARE = 0.05
"""A sample may have `FEW_GAPS` blanks and ties amid its coded rows, or else this share of them."""
_NEGLIGIBLE = 0.002
"""A sample may lack this part of the items that it is to stand for."""
_UNLIKELY = -np.log(1e-5)
_FILL_IN = "Give the whole sheet, with a code in every row that was read: a blank does not mean no."


@dataclass(frozen=True)
class Weighting:
    """An entry for each item of the archive."""

    known: np.ndarray
    sampled: np.ndarray
    weights: np.ndarray
    """1 for a known item. Those of the sampled items add up to the number of all others."""
    gaps: np.ndarray
    """Marks the few drawn items that people passed over or are tied on. They are not `sampled`."""
    with_gaps: np.ndarray
    """The weights as they would be if those had codes."""


@dataclass(frozen=True)
class SamplingDesign:
    archive: Archive
    kept: np.ndarray
    samples: Sequence[RandomSample]
    in_sheets: np.ndarray
    """Marks the items that any sheet holds."""
    _last: dict[bytes, Weighting] = field(default_factory=dict)
    """Most variables are answered on the same items as the one before."""

    @cached_property
    def strata(self) -> np.ndarray:
        """Number the parts of the archive that have samples of their own, the earliest first."""
        strata, covered = np.zeros(len(self.kept), dtype=np.int16), np.zeros(len(self.kept), dtype=bool)
        drawn = [(sample.draw, sample.scope & self.kept) for sample in self.samples if sample.draw]
        for _, scope in sorted(drawn, key=lambda pair: (len(pair[0].after), pair[0].last_date)):
            if covered.any() and not covered[scope].any():
                strata[scope] = strata.max() + 1
            covered |= scope
        return strata

    def weighting(self, known: np.ndarray, answered: np.ndarray, gaps: np.ndarray, subject: str) -> Weighting:
        """Take the items that known sheets and that samples answer. `subject` names the variables."""
        known, gaps = known & self.kept, gaps & self.kept & ~known
        if (key := np.packbits([known, answered, gaps]).tobytes()) not in self._last:
            self._check_gaps(gaps, answered & self.kept & ~known, subject)
            weights = self.weights(known, answered, subject)
            with_gaps = self.weights(known, answered | gaps, subject) if gaps.any() else weights
            self._last.clear()
            self._last[key] = Weighting(known, weights > 0, weights + known, gaps, with_gaps + known)
        return self._last[key]

    def weights(self, known: np.ndarray, answered: np.ndarray, subject: str) -> np.ndarray:
        """Where samples overlap, each counts by its effective number of items per item in its scope."""
        rest = self.kept & ~known
        weights, rates = np.zeros((2, len(rest)))
        refusals = []
        for sample in self.samples:
            if not (filled := answered[sample.rows] & sample.scope[sample.rows]).any():
                continue
            _check_whole(sample)
            try:
                self._check_passed_over(sample, known, answered, subject)
            except NewscoderError as refusal:
                # A later sample can take its place. This one's items then stand for themselves.
                refusals.append(refusal)
                continue
            part = np.bincount(sample.rows[filled], sample.weights[filled], len(rest))
            # Once the items that were checked before stand for themselves, it covers its whole scope.
            if sample.earlier and (earlier := answered & sample.scope & (part == 0)).any():
                stands_for = sample.draw.population if sample.draw else sample.weights.sum()
                part[earlier] = part.sum() / stands_for * sample.earlier / earlier.sum()
            if (part := part * rest).any():
                weights += effective_size(part) * part / part.sum()
                rates += effective_size(part) / (sample.scope & rest).sum() * sample.scope
        if refusals and (rest & (rates == 0)).any():
            raise refusals[0]
        if not weights.any():
            return weights
        self._check_scope(rest & (rates == 0), subject)
        if (weights[rest] > 0).all():
            return rest * 1.0
        weights /= np.where(rates > 0, rates, 1)
        stated, true = np.bincount(self.strata, weights), np.bincount(self.strata, rest)
        weights *= (true / np.maximum(stated, 1e-12))[self.strata]
        return weights * rest.sum() / weights.sum()

    def blank(self, answered: np.ndarray) -> int:
        """Count the drawn items that nobody answered."""
        drawn = np.unique(np.concatenate([np.zeros(0, dtype=int), *(sample.rows for sample in self.samples)]))
        return int((self.kept[drawn] & ~answered[drawn]).sum())

    def _check_gaps(self, gaps: np.ndarray, answered: np.ndarray, subject: str) -> None:
        if (number := int(gaps.sum())) <= max(FEW_GAPS, _GAP_SHARE * (number + answered.sum())):
            return
        sheets = some(dict.fromkeys(sample.sheet for sample in self.samples if gaps[sample.rows].any()))
        raise NewscoderError(
            f"{sheets} has no code for {subject} on {count(number, 'item')} amid coded ones: "
            f"{some(self.archive.ids(gaps), 8)}. They are blank, skipped, or tied between coders, and "
            "leaving them out would give wrong figures. Code or settle them.",
            'If a blank means no, write that code into the codebook, as in blank = "0". If the question is '
            "asked of some items only, write its only_if there. If an item cannot be coded, give it a code "
            "that the codebook lists under missing.",
        )

    def check_missing_rows(
        self, variable: Variable, predicted: np.ndarray, human: np.ndarray, weighting: Weighting
    ) -> None:
        """Refuse a sample that is clearly unlike the archive, as when it was filtered by its codes."""
        rest, sampled = self.kept & ~weighting.known, weighting.sampled
        used = [sample for sample in self.samples if sampled[sample.rows].any()]
        doubtful = [s for s in used if not s.draw or (weighting.weights > 0)[s.rows].sum() < s.draw.size]
        if not doubtful or sampled.sum() < MIN_CHECKED or (sampled == rest).all():
            return
        sheets = some(dict.fromkeys(sample.sheet for sample in doubtful))
        weights = weighting.weights[rest]
        hint = _FILL_IN + ("" if doubtful[0].draw else " If it is no random sample, give it with --known.")
        for code, scores in zip(variable.codes, predicted.T, strict=True):
            if variable.positive in (None, code) and surprise(scores[rest], weights) > _UNLIKELY:
                raise NewscoderError(
                    f'The coded rows of {sheets} are no random sample: the model expects "{variable.name}" = '
                    f"{code} in {weights @ scores[rest] / weights.sum():.0%} of them, and in "
                    f"{scores[rest].mean():.0%} of the archive. Rows seem to be missing because of their "
                    "codes.",
                    hint,
                )
        given = np.unique(human[sampled & (human >= 0)])
        if len(given) == 1 and _is_implausible(variable, predicted[rest], int(given[0]), doubtful, sampled):
            raise NewscoderError(
                f'Every coded row of {sheets} has "{variable.name}" = {variable.codes[given[0]]}, so that is '
                "no random sample. The other rows seem to be missing because of their codes.",
                hint,
            )

    @property
    def name(self) -> str:
        """A noun phrase, for the methods paragraph."""
        if self.strata.any():
            return f"probability samples, one for each of {self.strata.max() + 1} parts of the archive"
        if len(self.samples) > 1:
            return f"{len(self.samples)} pooled probability samples"
        is_weighted = all(sample.is_weighted for sample in self.samples)
        return "a probability sample with known weights" if is_weighted else "a simple random sample"

    @property
    def remark(self) -> str:
        sentences = [
            f"{sample.sheet} counts as a simple random sample of the archive, as declared."
            for sample in self.samples
            if not sample.is_weighted
        ]
        if (number := len(self.samples)) > 1:
            sentences.insert(
                0, f"The checked items pool {number} samples, each by its weights and its effective size."
            )
        if self.strata.any():
            sentences.append(f"Each of {self.strata.max() + 1} parts of the archive has a sample of its own.")
        return " ".join(sentences) or ("The checked items count by their sample_weight." if number else "")

    def _check_passed_over(
        self, sample: RandomSample, known: np.ndarray, answered: np.ndarray, subject: str
    ) -> None:
        if not (draw := sample.draw) or not draw.known:
            return
        coded = (known | answered) & sample.scope
        coded[sample.rows] = False
        examples = self.archive.find(draw.known_ids)
        absent = self.archive.ids(examples[(examples >= 0) & ~self.in_sheets[examples]])
        uncoded = draw.known - max(draw.scope - sample.scope.sum(), 0) - coded.sum()
        if absent or uncoded > _NEGLIGIBLE * draw.scope:
            cause = f"{sample.sheet} was drawn without {count(draw.known, 'item')} that people had coded"
            if absent:
                raise NewscoderError(
                    f"{cause}, such as {some(absent)}, and cannot stand for them.", KNOWN_HINT
                )
            raise NewscoderError(
                f"{cause}, and cannot stand for them. But {uncoded:,} of those have no code for {subject} "
                "here. A tie between coders is no code until it is settled.",
                "Give all their codes with --known, or choose other variables with -v.",
            )

    def _check_scope(self, outside: np.ndarray, subject: str) -> None:
        if (number := int(outside.sum())) <= _NEGLIGIBLE * self.kept.sum():
            return
        items = (
            f"{count(number, 'item')} of {self.archive.name}, such as {some(self.archive.ids(outside), 3)}"
        )
        if waiting := [sample.sheet for sample in self.samples if sample.scope[outside].any()]:
            raise NewscoderError(
                f"{waiting[0]} has no codes for {subject} yet, and no other sample stands for {items}. "
                "Code its items."
            )
        more = (
            "Draw a sample of those with: newscoder sample CODED --for validation --codes EARLIER_SHEET. "
            "Then give both sheets with --codes."
        )
        for sample in self.samples:
            if sample.draw and (where := sample.draw.where):
                same = " ".join(f'--where "{condition}"' for condition in where)
                by_model = any(self.archive.has_chances(parse_condition(text).column) for text in where)
                raise NewscoderError(
                    f"{sample.sheet} was drawn only where {' and '.join(where)}"
                    f"{' by the model' if by_model else ''}, and cannot stand for {items}.",
                    more if by_model else f"Give the same {same} here. Or: {more}",
                )
        raise NewscoderError(
            f"No validation sample stands for {items}. They were not among the texts when "
            f"{self.samples[-1].sheet} was drawn, and need a small sample of their own.",
            more,
        )


def _check_whole(sample: RandomSample) -> None:
    if sample.lost:
        raise NewscoderError(
            f"{sample.sheet} lacks {count(sample.lost, 'row')} of its draw, and not from the end. They may "
            "be missing because of their codes, so the others are no random sample.",
            "Give every coder's sheet, filled or not. Restore deleted rows and changed ids: the same sample "
            "command with another --out draws the same rows.",
        )


def _is_implausible(
    variable: Variable, predicted: np.ndarray, code: int, samples: Sequence[RandomSample], sampled: np.ndarray
) -> bool:
    """Judge a sample with one code only: by the model's share of it, or by the gaps in the sheet's order.

    A coder who stops early, and a sheet that is shared out in turns, leave gaps of few different lengths.
    """
    scores = predicted[:, code]
    if scores.var(dtype=float) > 1e-12:
        share = scores.mean(dtype=float) / predicted.sum(axis=1).mean(dtype=float)
        return bool(share < 0.5 and -sampled.sum() * np.log(share) > _UNLIKELY)
    gaps = (np.diff(np.sort(s.numbers[sampled[s.rows]])) for s in samples if s.numbers is not None)
    return variable.positive_index in (None, code) and any(len(np.unique(steps)) > 3 for steps in gaps)
