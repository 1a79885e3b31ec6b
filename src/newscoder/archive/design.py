"""What each checked item weighs, and whether the samples can stand for the items that are not known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from newscoder.archive.archive import Archive
from newscoder.archive.samples import KNOWN_HINT, RandomSample
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.variable import Variable
from newscoder.stats.prevalence import MIN_CHECKED, effective_size
from newscoder.stats.sampling import surprise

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


@dataclass(frozen=True)
class Design:
    archive: Archive
    kept: np.ndarray
    samples: Sequence[RandomSample]
    in_sheets: np.ndarray
    """Marks the items that any sheet holds."""

    def weighting(self, known: np.ndarray, answered: np.ndarray, subject: str) -> Weighting:
        """Take the items that known sheets and that samples answer. `subject` names the variables.

        Where samples overlap, each counts by the effective number of items that it has per item in its scope.
        """
        rest = self.kept & ~known
        weights, rates = np.zeros((2, len(rest)))
        for sample in self.samples:
            if not (filled := answered[sample.rows] & sample.scope[sample.rows]).any():
                continue
            self._check_passed_over(sample, known, answered, subject)
            own = np.bincount(sample.rows[filled], sample.weights[filled], len(rest))
            # Once the items that were checked before stand for themselves, it covers its whole scope.
            size = (sample.scope & rest).sum()
            if (earlier := answered & sample.scope & (own == 0)).any() and sample.earlier:
                stands_for = sample.draw.population if sample.draw else sample.weights.sum()
                own[earlier] = own.sum() / stands_for * sample.earlier / earlier.sum()
            if (own := own * rest).any():
                weights += effective_size(own) * own / own.sum()
                rates += effective_size(own) / size * sample.scope
        if weights.any():
            self._check_scope(rest & (rates == 0))
            weights /= np.where(rates > 0, rates, 1)
            weights = weights * rest.sum() / weights.sum() if (weights[rest] == 0).any() else rest * 1.0
        return Weighting(known & self.kept, weights > 0, weights + (known & self.kept))

    def blank(self, answered: np.ndarray) -> int:
        """Count the drawn items that nobody answered."""
        drawn = np.unique(np.concatenate([np.zeros(0, dtype=int), *(sample.rows for sample in self.samples)]))
        return int((self.kept & ~answered)[drawn].sum())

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
        if len(self.samples) > 1:
            return f"{len(self.samples)} pooled probability samples"
        is_weighted = all(sample.is_weighted for sample in self.samples)
        return "a probability sample with known weights" if is_weighted else "a simple random sample"

    @property
    def remark(self) -> str:
        sentences = [
            f"{sample.sheet} has no sample_weight, so it counts as a simple random sample of the archive."
            for sample in self.samples
            if not sample.is_weighted
        ]
        if (number := len(self.samples)) > 1:
            sentences.insert(
                0, f"The checked items pool {number} samples, each by its weights and its effective size."
            )
        return " ".join(sentences or ["The checked items count by their sample_weight."] * number)

    def _check_passed_over(
        self, sample: RandomSample, known: np.ndarray, answered: np.ndarray, subject: str
    ) -> None:
        if not (draw := sample.draw) or not draw.known:
            return
        coded = (known | answered) & sample.scope
        coded[sample.rows] = False
        witnesses = self.archive.find(draw.known_ids)
        absent = self.archive.ids(witnesses[(witnesses >= 0) & ~self.in_sheets[witnesses]])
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

    def _check_scope(self, outside: np.ndarray) -> None:
        if outside.sum() > _NEGLIGIBLE * self.kept.sum():
            sample = next(sample for sample in self.samples if sample.draw and sample.draw.where)
            assert sample.draw
            raise NewscoderError(
                f"{sample.sheet} was drawn only where {' and '.join(sample.draw.where)}, and cannot stand "
                f"for {count(int(outside.sum()), 'other item')} of {self.archive.name}.",
                "Give the same "
                + " ".join(f'--where "{condition}"' for condition in sample.draw.where)
                + " here.",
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
    return variable.positive_index in (None, code) and any(len(np.unique(own)) > 3 for own in gaps)
