"""The one thing to do next in a study, with its reason and its cost."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from newscoder.core.errors import count, some
from newscoder.core.recommendations import NEARLY_ALL
from newscoder.core.scores import RELIABLE_ALPHA, TENTATIVE_ALPHA
from newscoder.project import (
    analysis,
    codebooks,
    coded_items,
    events,
    jobs,
    late,
    people,
    reliability,
    results,
    revisions,
    rounds,
    settling,
    texts,
)
from newscoder.project.project import Project
from newscoder.project.reliability import EVALUATION, Reliability
from newscoder.stats.prevalence import MIN_CHECKED

_PILOT, _TRAINING, _VALIDATION = 50, 200, 300
_LONGEST_REVIEW = 2000
"""A longer one is offered under Archive, but is no step to recommend."""


@dataclass(frozen=True)
class Step:
    title: str
    reason: str
    path: str
    items: int = 0
    """How many people have to read for it."""
    is_job: bool = False
    """Its path is posted to, and the computer does the rest."""


def next_step(project: Project, pilot: Mapping[str, float]) -> Step:
    """`pilot` has people's alpha by variable, in the latest round if that is a pilot."""
    known = reliability.of_model(project)
    for steps in (_setting_up(project), _coding(project, pilot), _learning(project, known)):
        if step := next(steps, None):
            return step
    assert known
    return next(_concluding(project, known))


def _setting_up(project: Project) -> Iterator[Step]:
    if not texts.total(project):
        reason = "Drop in downloads from Nexis, Factiva or ProQuest, PDFs, transcripts or a table."
        yield Step("Add your texts", reason, "/texts/files")
    if not codebooks.latest(project).variables:
        yield Step(
            "Write the codebook", "It holds the questions that coders answer about each text.", "/codebook"
        )
    if not rounds.listed(project):
        reason = "Everyone codes the same random items, which shows whether the codebook is clear."
        if len(people.team(project)) == 1:
            reason += " Invite your coders under Team first, or code alone."
        yield _round(project, "Start a pilot", reason, "pilot", _PILOT)


def _coding(project: Project, pilot: Mapping[str, float]) -> Iterator[Step]:
    if changed := revisions.unreviewed(project):
        reason = f"The meaning of {some(changed)} changed after people had coded it."
        yield Step("Look at the codes that a change affects", reason, "/codebook")
    for each in reversed(rounds.listed(project)):
        progress = rounds.progress(project, each["id"]) if not each["closed"] else None
        if progress and (left := progress.items - progress.finished):
            reason = f"{progress.finished:,} of its {count(progress.items, 'item')} are coded."
            if not rounds.coders_of(project, each["id"]):
                reason += " It has no coders: choose some there, or close it."
            yield Step(f"Finish {each['name']}", reason, f"/rounds/{each['id']}", left)
    for number, items in coded_items.sent_back(project).items():
        reason = "Their earlier answers do not count until their coders have looked at them again."
        yield Step("Finish the items that were sent back", reason, f"/rounds/{number}", items)
    if held := late.waiting(project):
        reason = f"{some({each.person_name for each in held})} coded items that reached the study only later."
        yield Step("Accept or discard the late work", reason, "/rounds")
    if disputed := [case for case in settling.cases(project) if case.undecided]:
        reason = "Where coders differ, your decision is what the model learns and the findings count."
        yield Step("Settle the disagreements", reason, "/agreement/disagreements", len(disputed))
    weak = [name for name, alpha in pilot.items() if alpha < TENTATIVE_ALPHA]
    if weak and texts.uncoded(project):
        reason = (
            f"People agree too little on {some(weak)}, and a model is no better than their codes. "
            "Agreement names the cause. Mend that, and then try new items."
        )
        yield _round(project, "Run another pilot", reason, "pilot", _PILOT)


def _learning(project: Project, known: Reliability | None) -> Iterator[Step]:
    purposes = {each["purpose"] for each in rounds.listed(project)}
    can_draw = texts.uncoded(project) > 0 and "validation" not in purposes
    if not known or known.changes:
        is_few = (
            can_draw and "training" not in purposes and coded_items.for_training(project) < _TRAINING // 2
        )
        if (is_few and not known) or analysis.waits_for_codes(project):
            yield _more_examples(project)
        reason = "Then you see how reliable each variable is."
        if known:
            reason = f"It is out of date: {some(known.changes)}."
        yield Step("Train the model", reason, "/model/train", is_job=True)
    assert known
    if not project.coded_archive:
        reason = f"The model gives its codes to all {count(texts.total(project), 'text')}."
        yield Step("Code the archive", reason, "/archive/code", is_job=True)
    if changes := analysis.archive_changes(project):
        reason = f"The coded archive is out of date: {some(changes)}."
        if not coded_items.for_validation(project):
            yield Step("Code the archive", reason, "/archive/code", is_job=True)
        reason += (
            " The model codes what it has not coded yet, people check a small sample of any new texts, "
            "and your findings are then computed again."
        )
        yield Step("Bring the study up to date", reason, "/archive/update", is_job=True)
    if can_draw:
        yield from _improving(project, known)


def _more_examples(project: Project) -> Step:
    if texts.uncoded(project):
        reason = "A model learns from people's codes. As they arrive, it picks the items that teach it most."
        return _round(project, "Start a training round", reason, "training", _TRAINING)
    reason = (
        f"People have coded every text. A model needs at least {analysis.FEWEST_ITEMS} outside the "
        "validation sample, with examples of each code."
    )
    return Step("Add more texts", reason, "/texts/files")


def _improving(project: Project, known: Reliability) -> Iterator[Step]:
    """Take the cheaper of more training and a review. A model that has been tested stays as it is."""
    if any(each["purpose"] == "review" for each in rounds.listed(project)):
        return
    scores = {name: known.of_archive(name) for name in known.training.variables}
    ways = {name: each.ways_forward for name, each in scores.items() if each and each.ways_forward}
    shares = {
        name: way.review_share for name, way in ways.items() if 0 < (way.review_share or 0) < NEARLY_ALL
    }
    review = math.ceil(max(filter(None, shares.values()), default=0) * texts.uncoded(project))
    more = {name: way.more_items for name, way in ways.items() if way.more_items}
    if (
        more
        and not known.validation
        and (size := max(more.values())) < min(review or math.inf, texts.uncoded(project) / 2)
    ):
        reason = f"By a rough forecast, that lifts {some(more)} to an alpha of {RELIABLE_ALPHA:.2f}."
        yield _round(project, "Code more for training", reason, "training", size)
    if 0 < review <= min(_LONGEST_REVIEW, texts.uncoded(project) / 2):
        reason = (
            f"By a rough forecast, correcting these lifts {some(shares)} to an alpha of {RELIABLE_ALPHA:.2f}."
        )
        yield _round(project, "Review the doubtful items", reason, "review", review)


def _concluding(project: Project, known: Reliability) -> Iterator[Step]:
    checked = coded_items.for_validation(project)
    if size := coded_items.size_for_new_texts(project):
        reason = (
            f"No validation sample stands for the {count(coded_items.without_sample(project), 'text')} that "
            "came after the last one. This round is drawn from those alone, and the earlier ones still count."
        )
        yield _round(project, "Check a sample of the new texts", reason, "validation", size)
    if checked < MIN_CHECKED and texts.uncoded(project):
        reason = (
            "A random sample tells how reliable the model is on this archive, and makes the findings valid."
        )
        yield _round(project, "Start a validation round", reason, "validation", _VALIDATION)
    cause = _failure_of_findings(project)
    if cause and (gaps := coded_items.gaps_in_samples(project)):
        reason = "A sample is random only without gaps. Open the round again, and have those items coded."
        yield Step("Code the items that were passed over", reason, f"/rounds/{min(gaps)}", gaps[min(gaps)])
    samples = [each["name"] for each in rounds.listed(project) if each["purpose"] == "validation"]
    if any(name in cause for name in samples) and texts.uncoded(project):
        reason = f"{cause} Bring those codes back, or draw a new sample. The earlier one's codes still count."
        yield _round(project, "Start another validation round", reason, "validation", _VALIDATION)
    if checked and not known.validation and not analysis.failure(project, EVALUATION):
        reason = "The validation sample gives each variable the verdict that goes into your paper."
        yield Step("Test the model", reason, "/model/evaluate", is_job=True)
    yield from _counting_events(project)
    if stale := analysis.to_refresh(project):
        reason = f"Out of date: {some((job.title for job in stale), 3)}."
        yield Step("Compute the results again", reason, "/findings/refresh", is_job=True)
    if all(changes for _, changes in results.listed(project, [*analysis.FINDINGS, "events"])):
        reason = "Shares, trends, cross-tables and regressions, with valid intervals."
        yield Step("Get your findings", cause or reason, "/findings")
    if known.validation:
        yield from _improving(project, known)
    if not results.is_current(project, analysis.APPENDIX):
        reason = "It has the methods section, the tables, and a replication folder for the journal."
        yield Step("Write the appendix", reason, "/paper/appendix", is_job=True)
    yield Step("Download the data and the appendix", "The appendix describes the study as it is.", "/paper")


def _counting_events(project: Project) -> Iterator[Step]:
    if not results.find(project, events.FOLDER):
        if events.are_asked_for(project) and not analysis.failure(project, events.FOLDER):
            yield Step(
                "List the events", "One event fills many articles. This joins the reports of each.", "/events"
            )
    elif left := events.left_to_check(project):
        reason = (
            "The list misses some events and has some twice. A checked sample gives counts with intervals."
        )
        yield Step("Check a sample of texts for events", reason, "/events/counts", left)


def _failure_of_findings(project: Project) -> str:
    outputs = [job.output for job in jobs.unfinished(project) if job.kind in analysis.FINDINGS]
    return next(filter(None, (analysis.failure(project, output) for output in outputs)), "")


def _round(project: Project, title: str, reason: str, purpose: str, size: int) -> Step:
    """Half of a small archive is left for the validation sample."""
    left = texts.uncoded(project)
    size = max(min(size, left // 2 if purpose == "training" else left), 1)
    return Step(title, reason, f"/rounds/new?purpose={purpose}&size={size}", size)
