"""A whole draft against a pack."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import xxhash

from newscoder.core.context import Context
from newscoder.core.errors import count
from newscoder.core.run import warn
from newscoder.features.encoder import DEFAULT_ENCODER, load_encoder
from newscoder.features.hub import UnavailableError
from newscoder.guidelines.draft import Draft, DraftError, check_size, plain, split_draft, title_apart
from newscoder.guidelines.examples import Likeness
from newscoder.guidelines.matching import Matcher, SentenceMarks, Topic, standing
from newscoder.guidelines.pack import Guideline, Pack
from newscoder.guidelines.review import About, DraftReview, Finding, Status
from newscoder.text.language import looks_english
from newscoder.text.sentences import Span

T = TypeVar("T")

REMEMBERED = 20_000
"""Sentences whose results are kept in memory, by hash, so that an edit costs only what it changed."""

_NO_HEADLINE = (
    "No headline was recognised, so none was checked. Put it alone on the first line, without a full stop."
)


class Checker:
    def __init__(self, pack: Pack, encoder: str = DEFAULT_ENCODER) -> None:
        self.pack = pack
        self._encoder = encoder
        self._matcher = Matcher(pack)
        self._topics: dict[bytes, Topic] = {}
        self._marks: dict[bytes, SentenceMarks] = {}

    @cached_property
    def likeness(self) -> Likeness | None:
        """Loaded on first use. None if the pack has no examples, or the encoder is not to be had."""
        if not (needing := [rule.id for rule in self.pack.rule if rule.examples]):
            return None
        context = Context(device="cpu")
        try:
            return Likeness(self.pack, self._matcher.negations, load_encoder(self._encoder, context), context)
        except UnavailableError as error:
            warn(f"{_without_encoder(needing)} {error}")
            return None

    def review(
        self,
        text: str,
        *,
        title: str = "",
        region: str | None = None,
        name: str = "The draft",
        about: About = About.SUBJECT,
    ) -> DraftReview:
        """Check a draft. One that is empty, too long or in another language is refused by its `name`."""
        region_text = self.pack.region_text(region)
        apart = title_apart(text, title)
        check_size(apart + text, name)
        if self.pack.language == "en" and not looks_english(text):
            raise DraftError(
                f"{name} does not look like English, and the pack {self.pack.name} is English, so it was not "
                "checked. Use a pack in the draft's language."
            )
        draft = split_draft(apart + text, self.pack.language, titled=bool(apart))
        sentences = [plain(draft.text[start:end])[0] for start, end in draft.spans]
        mentions_subject = self._mentions_subject(sentences)
        on_subject = mentions_subject if about == About.DETECT else about == About.SUBJECT
        marks = self._marks_of(sentences, on_subject)
        findings = [
            _in_its_field(self._finding(rule, apart + text, draft, span, region_text), len(apart))
            for span, rule in sorted(self._passages(draft, marks), key=lambda passage: passage[0])
        ]
        if not on_subject:
            message = self._other_subject(about, mentions_subject)
            return DraftReview(
                Status.OTHER_SUBJECT, message, tuple(findings), mentions_subject=mentions_subject
            )
        found = {finding.rule for finding in findings}
        wanted = [rule for rule in self.pack.rule if rule.missing and rule.id not in found]
        findings += [_missing(rule, region_text) for rule in wanted]
        headline = "" if draft.headline is None else sentences[draft.headline]
        not_run = () if self.likeness else tuple(rule.id for rule in self.pack.rule if rule.examples)
        not_applied = () if headline else tuple(r.id for r in self.pack.rule if r.scope == "headline")
        message = _summary(findings)
        if not mentions_subject:
            message += f" It was checked as a story on {self.pack.subject_name}, though it may not be one."
        review = DraftReview(
            Status.CHECKED,
            message,
            tuple(findings),
            not_run,
            not_applied,
            headline=headline,
            mentions_subject=mentions_subject,
        )
        if not_applied:
            review = review.with_gaps([_NO_HEADLINE])
        if not_run:
            review = review.with_gaps([_without_encoder(not_run)])
        return review

    def forget(self) -> None:
        self._topics.clear()
        self._marks.clear()

    def _mentions_subject(self, sentences: Sequence[str]) -> bool:
        """One mention anywhere is enough."""
        keys = [_key(sentence) for sentence in sentences]
        topics = [
            self._topics.get(key) or self._matcher.topic(s) for key, s in zip(keys, sentences, strict=True)
        ]
        _remember(self._topics, dict(zip(keys, topics, strict=True)))
        hinted = len({hint for topic in topics for hint in topic.hints}) >= 2
        return hinted or any(topic.named for topic in topics)

    def _marks_of(self, sentences: Sequence[str], on_subject: bool) -> list[SentenceMarks]:
        """Only a draft on the subject is encoded, and of that only the sentences not seen before."""
        rules = [rule for rule in self.pack.rule if on_subject or rule.scope == "everywhere"]
        keys = [_key(f"{on_subject} {sentence}") for sentence in sentences]
        marks = {key: self._marks[key] for key in keys if key in self._marks}
        new = {key: sentence for key, sentence in zip(keys, sentences, strict=True) if key not in marks}
        model = self.likeness if on_subject and new else None
        scores = model.scores(list(new.values())) if model else [()] * len(new)
        for (key, sentence), row in zip(new.items(), scores, strict=True):
            likeness = {rule.id: score for rule, score in zip(rules, row, strict=False)}
            marks[key] = self._matcher.marks(sentence, rules, likeness)
        _remember(self._marks, marks)
        return [marks[key] for key in keys]

    def _passages(self, draft: Draft, marks: Sequence[SentenceMarks]) -> Iterator[tuple[Span, Guideline]]:
        for n, (start, end) in enumerate(draft.spans):
            places = plain(draft.text[start:end])[1] if marks[n].by_rule else []
            for rule in self.pack.rule:
                if rule.scope != "headline" or n == draft.headline:
                    for a, b in standing(marks, n, rule):
                        yield (start + places[a], start + places[b - 1] + 1), rule

    def _finding(self, rule: Guideline, given: str, draft: Draft, span: Span, region_text: str) -> Finding:
        start, end = draft.as_given(*span)
        better = "" if rule.missing else self._matcher.better(rule, plain(draft.text[slice(*span)])[0])
        return Finding(
            rule=rule.id,
            level=rule.level,
            start=start,
            end=end,
            text=given[start:end],
            advice=rule.advice.replace("{region}", region_text),
            better=better.replace("{region}", region_text),
            source=rule.source,
        )

    def _other_subject(self, about: About, mentions_subject: bool) -> str:
        subject = self.pack.subject_name
        if about == About.OTHER:
            doubt = f" It does seem to mention {subject}." if mentions_subject else ""
            return (
                f"You said that this is on another subject, so the rules on {subject} were not applied. "
                f"That is not approval.{doubt}"
            )
        return (
            f"No mention of {subject} was recognised, so the rules for that subject were not applied. "
            "That is not approval: if the draft does deal with it, go through the guidelines yourself."
        )


def _missing(rule: Guideline, region_text: str) -> Finding:
    advice, better = (text.replace("{region}", region_text) for text in (rule.missing, rule.better))
    return Finding(
        rule=rule.id,
        level="missing",
        start=None,
        end=None,
        text="",
        advice=advice,
        better=better,
        source=rule.source,
    )


def _in_its_field(finding: Finding, title_length: int) -> Finding:
    assert finding.start is not None and finding.end is not None
    if finding.start < title_length:
        return replace(finding, field="title")
    return replace(finding, start=finding.start - title_length, end=finding.end - title_length)


def _summary(findings: Sequence[Finding]) -> str:
    avoid, consider, missing = (
        sum(f.level == level for f in findings) for level in ("avoid", "consider", "missing")
    )
    if avoid + consider + missing:
        return (
            f"{count(avoid, 'passage')} to avoid, {consider} to consider, {count(missing, 'thing')} missing. "
            "The check can miss things, so read the rest too."
        )
    return "Nothing was flagged. That is not approval: the check can miss things, so read the draft too."


def _without_encoder(ids: Sequence[str]) -> str:
    return (
        "Without the sentence encoder only the patterns ran. These rules did not run on their examples, "
        f"and will miss more: {', '.join(ids)}."
    )


def _key(sentence: str) -> bytes:
    return xxhash.xxh3_128_digest(sentence.encode())


def _remember(memory: dict[bytes, T], results: dict[bytes, T]) -> None:
    if len(memory) > REMEMBERED:
        memory.clear()
    memory.update(results)
