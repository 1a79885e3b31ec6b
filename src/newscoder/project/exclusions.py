"""The steps that exclude texts from the corpus.

A step with a rule stands until it is undone: texts that are added, corrected or brought back pass it too.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from newscoder.core.errors import NewscoderError
from newscoder.project import copies, removals, search, texts
from newscoder.project.project import Project
from newscoder.study.store.corpus import THEME, AppliedExclusion, exclusions_of


@dataclass(frozen=True)
class Rule:
    """It excludes what a filter finds or does not find, the copies of a story, or the texts of an upload."""

    filter: search.TextFilter | None = None
    keeps_matches: bool = False
    copies: bool = False
    upload: int = 0

    @property
    def reason(self) -> str:
        if self.filter:
            return f"{'Not matching' if self.keeps_matches else 'Matching'}: {self.filter.describe()}"
        return "Exact and near copies"


def caught(project: Project, rule: Rule, after: int = 0) -> list[int]:
    """Give the texts of the corpus that a rule excludes. `after` spares looking at the older ones."""
    if rule.copies:
        return copies.to_drop(project)
    if rule.filter is None:
        return project.column(
            "SELECT id FROM texts WHERE upload_id = ? AND +removal_id IS NULL", [rule.upload]
        )
    matches = search.every(project, rule.filter, after)
    if rule.keeps_matches:
        return sorted(set(search.every(project, search.TextFilter(), after)).difference(matches))
    return matches


def exclude(project: Project, reason: str, ids: Collection[int], rule: Rule | None = None) -> int:
    """Add a step, and give its removal, which can be undone."""
    return removals.remove(project, "texts", reason, ids, asdict(rule) if rule else None)


def steps(project: Project) -> list[AppliedExclusion]:
    with project.snapshot() as database:
        return exclusions_of(database)


def has_theme(project: Project) -> bool:
    """A theme is a list of texts and no rule, so it cannot judge later ones."""
    return any(row["subject"].startswith(THEME) for row in removals.standing(project, "texts"))


def rules(project: Project) -> dict[int, Rule]:
    """Give the rules that stand, by their removals, in their order."""
    standing = (row for row in removals.standing(project, "texts") if row["rule"])
    return {row["id"]: _rule(json.loads(row["rule"])) for row in standing}


def _rule(stored: Mapping[str, Any]) -> Rule:
    return Rule(**{**stored, "filter": stored["filter"] and search.TextFilter(**stored["filter"])})


def apply(project: Project, after: int = 0) -> int:
    """Let the texts after this one pass the standing rules, and count those that do not."""
    excluded = 0
    for removal, rule in rules(project).items():
        removals.extend(project, "texts", removal, ids := caught(project, rule, after))
        excluded += len(ids)
    return excluded


def reconsider(project: Project, changed: Collection[int]) -> None:
    """Judge anew the texts whose date or outlet has changed."""
    filters = [removal for removal, rule in rules(project).items() if rule.filter]
    project.run(
        """UPDATE texts SET removal_id = NULL WHERE id IN (SELECT value FROM json_each(?))
           AND +removal_id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(changed)), json.dumps(filters)],
    )
    apply(project, min(changed, default=1) - 1)


def reconsider_copies(project: Project) -> None:
    """After texts were erased, a copy may be the only one of its story."""
    for removal, rule in rules(project).items():
        if rule.copies:
            project.run("UPDATE texts SET removal_id = NULL WHERE removal_id = ?", [removal])
            apply(project)


def rename_outlet(project: Project, old: str, new: str) -> None:
    """Under the name of another outlet, the two are one. A step that names the outlet follows it."""
    new = " ".join(new.split())
    with project.transaction():
        texts.rename_outlet(project, old, new)
        for removal, rule in rules(project).items():
            if rule.filter and rule.filter.source == old:
                renamed = replace(rule, filter=replace(rule.filter, source=new))
                project.run(
                    "UPDATE removals SET subject = ?, rule = ? WHERE id = ?",
                    [renamed.reason, json.dumps(asdict(renamed)), removal],
                )
    if any(rule.filter and rule.filter.source == new for rule in rules(project).values()):
        reconsider(project, project.column("SELECT id FROM texts WHERE source = ?", [new]))


def restore_outlets(project: Project) -> None:
    renamed = project.column("SELECT DISTINCT source FROM texts WHERE source != source_as_read")
    as_read = project.column("SELECT DISTINCT source_as_read FROM texts WHERE source != source_as_read")
    for rule in rules(project).values():
        if rule.filter and rule.filter.source and rule.filter.source in (*renamed, *as_read):
            raise NewscoderError(f"The step “{rule.reason}” rests on the present names. Undo it first.")
    texts.restore_outlets(project)
