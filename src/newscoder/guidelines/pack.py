"""A pack of guidelines, as its TOML file states it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from newscoder.core.errors import NewscoderError
from newscoder.core.settings import configure
from newscoder.files.toml_file import TomlKind

PACKS = TomlKind("pack", "guidelines", format=1)

RuleLevel = Literal["avoid", "consider", "good"]
Wording = Annotated[str, Field(pattern=r"\S")]
Wordings = tuple[Wording, ...]


@dataclass(frozen=True, kw_only=True)
class Guideline:
    id: Wording
    level: RuleLevel
    advice: Wording
    source: Wording
    label: str = ""
    better: str = ""
    better_for: Mapping[Wording, str] = field(default_factory=dict)
    """A better wording for passages that match a pattern. The first match wins, then `better`."""
    missing: str = ""
    """The advice for a draft that lacks this. Only a rule that has it is ever missing."""
    scope: Literal["subject", "headline", "everywhere"] = "subject"
    patterns: Wordings = ()
    """Wording that counts wherever it stands."""
    claims: Wordings = ()
    """Patterns that count unless they are negated or refuted."""
    openers: Wordings = ()
    sequels: Wordings = ()
    """Patterns that count only in or just after a sentence with an opener."""
    unless: Wordings = ()
    """Patterns that clear a whole sentence."""
    examples: Wordings = ()
    counterexamples: Wordings = ()
    hints: Wordings = ()
    """Patterns too loose to count alone. A sentence with one needs to be less like the examples."""
    threshold: Annotated[float, Field(gt=0, le=1)] = 0.3

    @property
    def has_patterns(self) -> bool:
        return bool(self.patterns or self.claims or self.sequels)


@dataclass(frozen=True, kw_only=True)
class Subject:
    name: str = ""
    patterns: Wordings = ()
    """One match puts a draft on the subject. Without any patterns, every draft is on it."""
    hints: Wordings = ()
    """So do matches of two of these."""
    ignore: Wordings = ()
    """Look-alikes, within which no pattern or hint counts."""
    neutral: Wordings = ()
    """Ordinary sentences on the subject: counterexamples for every rule."""


@dataclass(frozen=True, kw_only=True)
class Denial:
    negations: Wordings = ("not|no|never|nor|neither|cannot|rarely|seldom|\\w+n't",)
    refutations: Wordings = ("myths?|misconceptions?|not true|untrue|wrongly|mistakenly",)
    before: Wordings = ()
    """Refute the next sentence."""
    after: Wordings = ("^(?:that|this) is (?:a myth|false|not true|wrong)",)
    """Refute the sentence before."""


@dataclass(frozen=True, kw_only=True)
class Region:
    name: Wording
    text: Wording
    aliases: Wordings = ()


@dataclass(frozen=True, kw_only=True)
class Pack:
    name: str
    title: Wording
    language: str = "en"
    notice: str = ""
    terms: Mapping[str, Wording] = field(default_factory=dict)
    subject: Subject = field(default_factory=Subject)
    denial: Denial = field(default_factory=Denial)
    region: tuple[Region, ...] = ()
    rule: tuple[Guideline, ...] = ()

    @property
    def subject_name(self) -> str:
        return self.subject.name or "the pack's subject"

    def region_text(self, name: str | None) -> str:
        """Give what stands for `{region}` in advice. The first region is the default."""
        if name is None:
            return self.region[0].text if self.region else ""
        texts = {key.casefold(): one.text for one in self.region for key in (one.name, *one.aliases)}
        if (key := " ".join(name.casefold().replace("-", " ").split())) in texts:
            return texts[key]
        choices = ", ".join(one.name for one in self.region) or "none, so leave the region out"
        raise NewscoderError(f'The pack {self.name} has no region "{name}". Its regions: {choices}.')


def read_pack(name: str | Path) -> Pack:
    """Read a shipped pack by its name, or a TOML file. Its patterns are checked when they are compiled."""
    owner, table = f"The pack {name}", PACKS.read(name)
    for key, kind in (("subject", Subject), ("denial", Denial)):
        if isinstance(table.get(key), dict):
            table[key] = configure(kind, table[key], f"{owner}, [{key}],")
    table["region"] = [
        configure(Region, one, f"{owner}, [[region]],") for one in _tables(table, "region", owner)
    ]
    table["rule"] = [_rule(one, n, owner) for n, one in enumerate(_tables(table, "rule", owner), 1)]
    pack = configure(Pack, table | {"name": str(name)}, owner)
    _check_rules(pack, owner)
    return pack


def _tables(table: Mapping[str, Any], key: str, owner: str) -> list[dict[str, Any]]:
    found = table.get(key, [])
    if not (isinstance(found, list) and all(isinstance(one, dict) for one in found)):
        raise NewscoderError(f"{owner} must start each {key} with the line [[{key}]], in double brackets.")
    return found


def _rule(table: Mapping[str, Any], number: int, owner: str) -> Guideline:
    return configure(Guideline, table, f'{owner}, rule "{table.get("id", f"number {number}")}",')


def _check_rules(pack: Pack, owner: str) -> None:
    if not pack.rule:
        raise NewscoderError(f"{owner} has no rules. Start each with the line [[rule]].")
    ids = [rule.id for rule in pack.rule]
    for rule in pack.rule:
        place = f'{owner}, rule "{rule.id}",'
        if ids.count(rule.id) > 1:
            raise NewscoderError(f"{place} occurs twice. Give each rule a different id.")
        if rule.id in ("id", "file", "status", "rules_not_run"):
            raise NewscoderError(f"{place} has the name of a column in check's table. Give it another id.")
        if not (rule.has_patterns or rule.examples):
            raise NewscoderError(f"{place} can find nothing. Give it patterns, claims or examples.")
        if rule.hints and not rule.examples:
            raise NewscoderError(f"{place} has hints, which work only with examples. Add some.")
        if bool(rule.openers) != bool(rule.sequels):
            raise NewscoderError(f"{place} needs both openers and sequels, or neither.")
        if rule.missing and rule.level != "good":
            raise NewscoderError(f'{place} has "missing", which only a rule of the level "good" can be.')
        if "{region}" in rule.advice + rule.better + rule.missing and not pack.region:
            raise NewscoderError(f"{place} uses {{region}}, and the pack has no [[region]]. Add one.")
