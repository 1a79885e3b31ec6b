"""What a pack finds in one sentence, before its neighbours are considered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields

from newscoder.guidelines.pack import Guideline, Pack
from newscoder.guidelines.patterns import Patterns, compile_patterns, merged
from newscoder.text.sentences import Span

HINTED = 0.6
"""The share of a rule's threshold that a sentence with a hint must reach."""

_CLAUSE_END = re.compile(
    r"[,;:.!?()—–]| - |\b(?:but|and|because|after|when|until|before|so|who)\b", re.IGNORECASE
)
_NEGATION_WORDS = 8
_SEQUEL_REACH = 2


@dataclass(frozen=True)
class Topic:
    named: bool
    hints: frozenset[int]
    """The positions of the subject's hints that occur."""


@dataclass(frozen=True)
class RuleMarks:
    """Spans in the plain sentence."""

    firm: list[Span]
    deniable: list[Span]
    """These fall if a neighbour refutes the sentence."""
    sequels: list[Span]
    opens: bool


@dataclass(frozen=True)
class SentenceMarks:
    """All that is remembered of a sentence. It holds no text."""

    by_rule: Mapping[str, RuleMarks]
    refutes_next: bool
    refutes_previous: bool


@dataclass(frozen=True)
class _CompiledRule:
    patterns: Patterns
    claims: Patterns
    openers: Patterns
    sequels: Patterns
    unless: Patterns
    hints: Patterns
    better_for: Patterns


class Matcher:
    def __init__(self, pack: Pack) -> None:
        def compiled(place: str, *lists: Iterable[str]) -> list[Patterns]:
            return [compile_patterns(one, pack.terms, f"The pack {pack.name}, {place},") for one in lists]

        subject, denial = pack.subject, pack.denial
        self._subject, self._subject_hints, self._ignore = compiled(
            "[subject]", subject.patterns, subject.hints, subject.ignore
        )
        self.negations, self._refutations, self._before, self._after = compiled(
            "[denial]", denial.negations, denial.refutations, denial.before, denial.after
        )
        keys = [key.name for key in fields(_CompiledRule)]
        self._rules = {
            rule.id: _CompiledRule(*compiled(f'rule "{rule.id}"', *(getattr(rule, key) for key in keys)))
            for rule in pack.rule
        }

    def topic(self, sentence: str) -> Topic:
        sentence = self._without_look_alikes(sentence)
        hints = frozenset(n for n, hint in enumerate(self._subject_hints.compiled) if hint.search(sentence))
        return Topic(not self._subject.compiled or self._subject.occur_in(sentence), hints)

    def marks(
        self, sentence: str, rules: Sequence[Guideline], likeness: Mapping[str, float]
    ) -> SentenceMarks:
        """`likeness` is the sentence's score by rule id, where the encoder has seen it."""
        refuted = self._refutations.occur_in(sentence)
        on_subject = self._without_look_alikes(sentence)
        by_rule = {}
        for rule in rules:
            seen = sentence if rule.scope == "everywhere" else on_subject
            if marks := self._rule_marks(rule, seen, refuted, likeness.get(rule.id, 0)):
                by_rule[rule.id] = marks
        return SentenceMarks(by_rule, self._before.occur_in(sentence), self._after.occur_in(sentence))

    def better(self, rule: Guideline, passage: str) -> str:
        choices = zip(self._rules[rule.id].better_for.compiled, rule.better_for.values(), strict=True)
        return next((wording for pattern, wording in choices if pattern.search(passage)), rule.better)

    def _rule_marks(self, rule: Guideline, sentence: str, refuted: bool, score: float) -> RuleMarks | None:
        compiled = self._rules[rule.id]
        firm, claims, sequels = (
            p.spans(sentence) for p in (compiled.patterns, compiled.claims, compiled.sequels)
        )
        stated = [span for span in claims if not (refuted or self._is_negated(sentence, span))]
        # The examples speak only where no pattern has: a negated claim is still very like them.
        if not (firm or claims or refuted) and self._is_like(rule, sentence, score):
            stated = [(0, len(sentence))]
        if (firm or stated or sequels) and compiled.unless.occur_in(sentence):
            firm, stated, sequels = [], [], []
        opens = compiled.openers.occur_in(sentence)
        return RuleMarks(firm, stated, sequels, opens) if firm or stated or sequels or opens else None

    def _is_like(self, rule: Guideline, sentence: str, score: float) -> bool:
        if score >= rule.threshold:
            return True
        return score >= HINTED * rule.threshold and self._rules[rule.id].hints.occur_in(sentence)

    def _is_negated(self, sentence: str, claim: Span) -> bool:
        clause = _CLAUSE_END.split(sentence[: claim[0]])[-1]
        return self.negations.occur_in(" ".join(clause.split()[-_NEGATION_WORDS:]))

    def _without_look_alikes(self, sentence: str) -> str:
        for start, end in self._ignore.spans(sentence):
            sentence = sentence[:start] + "x" * (end - start) + sentence[end:]
        return sentence


def standing(marks: Sequence[SentenceMarks], n: int, rule: Guideline) -> list[Span]:
    """Give a rule's spans in sentence `n` that stand once the neighbours have had their say."""
    if not (here := marks[n].by_rule.get(rule.id)):
        return []
    refuted = (n > 0 and marks[n - 1].refutes_next) or any(m.refutes_previous for m in marks[n + 1 : n + 2])
    opened = any(
        m.by_rule[rule.id].opens for m in marks[max(0, n - _SEQUEL_REACH) : n + 1] if rule.id in m.by_rule
    )
    return merged(here.firm + ([] if refuted else here.deniable) + (here.sequels if opened else []))
