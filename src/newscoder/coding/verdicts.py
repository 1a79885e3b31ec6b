"""Scores hold for the texts, the coder and the gate that they were measured with. These are this run's."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import replace

from newscoder.coding.second_coder import SecondCoder
from newscoder.coding.survey import Survey
from newscoder.coding.totals import Totals
from newscoder.core.errors import some
from newscoder.core.hints import Coder
from newscoder.core.run import remark, warn
from newscoder.core.scores import Scores, Verdict, verdict
from newscoder.marking.extractor import asked_models
from newscoder.model.predictor import Predictor

_MORE_LACKING = 0.1
"""If this many more of the hints are missing than in validation, its scores no longer hold."""


def scores_for_archive(model: Predictor, archive: Survey, reads_headlines: bool) -> Mapping[str, Scores]:
    """Take the scores from training if the archive is like the study, and else from a like evaluation."""
    lacks_headlines = reads_headlines and archive.documents > 0 and not archive.headlines
    reasons = []
    if archive.is_unlike(model.profile):
        reasons.append(
            "The archive is unlike the texts that the model was trained on: its words differ, as with "
            "another subject, country or language."
        )
    if model.trained_on_headlines and lacks_headlines:
        reasons.append(
            "The model learned from texts with their headlines, and this archive has none. Put them into a "
            "column called title if you can."
        )
    if not reasons and (model.profile or not model.evaluations):
        return model.scores
    scores = {name: _unscored(each) for name, each in model.scores.items()}
    alike = [
        each
        for each in model.evaluations
        if not (each.has_headlines and lacks_headlines) and not archive.is_unlike(each.profile)
    ]
    for evaluation in alike:
        scores |= {name: each for name, each in evaluation.scores.items() if each.n >= scores[name].n}
    if not alike:
        reason = " ".join(reasons) or "The archive is unlike the texts that the model was validated on."
        warn(
            f"{reason} So its variables count as not validated. Code a random sample by hand (newscoder "
            "sample --for validation), and score it with newscoder evaluate. "
            "The next run takes those verdicts."
        )
    elif reasons:
        remark("The verdicts are those that evaluate measured on texts like these.")
    return scores


def scores_of_run(model: Predictor, second: SecondCoder, totals: Totals) -> Mapping[str, Scores]:
    scores, said, lacking = dict(model.scores), dict[str, None](), []
    for part in model.parts:
        coder = second.coder_of(part, totals.usage)
        for name in (variable.name for variable in part.variables if variable.name in totals.codes):
            if (known := scores[name].second_coder) is None:
                continue
            share = part.share_asked
            if totals.unhinted.get(name, 0) > (known.lacking + _MORE_LACKING) * totals.asked.get(name, 0):
                share = 0
                lacking.append(name)
            if share and (change := change_of_coder(known.coder, coder)):
                said[change] = None
                if known.coder.model and coder.model:
                    scores[name] = _unscored(scores[name])
                    continue
            if known.shares and share != known.share:
                scores[name] = _at_share(scores[name], share)
    for asked in asked_models(model.marker, totals.usage):
        for name in (variable.name for variable in model.marked_variables):
            if (known := scores[name].second_coder) and (change := change_of_coder(known.coder, asked)):
                said[change], scores[name] = None, _unscored(scores[name])
    for change in said:
        warn(f"{change} To validate it, run evaluate on texts that people coded.")
    if lacking:
        warn(
            f"Far more hints are missing than when the model was validated, for {some(lacking)}. "
            "The verdicts given are those of the model alone."
        )
    elif second.options.ask is not None:
        remark("The verdicts are those that the model's report measured for this share of texts.")
    return scores


def change_of_coder(validated: Coder, now: Coder) -> str:
    if not (validated.model and now.model):
        known = validated.model or now.model
        return f"The verdicts hold only if the table of hints is {known}'s, with one prompt." if known else ""
    before, served = validated.usage.served, now.usage.served
    if validated.model != now.model or (before and not set(served) <= set(before)):
        return (
            f"The model was validated with {some(before or [validated.model])}, and these answers are from "
            f"{some(served or [now.model])}, so it counts as not validated."
        )
    if validated.prompt_digest != now.prompt_digest:
        return "The prompt is not the one that was validated, so the model counts as not validated."
    return ""


def _at_share(scores: Scores, share: float) -> Scores:
    known = scores.second_coder
    assert known
    point = bisect_right(known.shares, share + 1e-9) - 1
    alpha, judged = known.alpha[point], scores.verdict is not Verdict.TOO_FEW
    said = verdict(alpha) if judged and alpha is not None else Verdict.TOO_FEW
    return replace(_unscored(scores), n=scores.n, verdict=said, macro_f1=known.macro_f1[point], alpha=alpha)


def _unscored(scores: Scores) -> Scores:
    """Keep only what is known of the people."""
    people = scores.people_alpha, scores.people_alpha_ci
    return Scores(0, Verdict.NOT_VALIDATED, people_alpha=people[0], people_alpha_ci=people[1])
