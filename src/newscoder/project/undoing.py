"""Undo a deletion, and say what has come back. The study may have moved on since."""

import json

from newscoder.core.errors import NewscoderError, count
from newscoder.project import codebooks, exclusions, links, removals, revisions, texts
from newscoder.project.project import Project


def undo(project: Project, removal: int) -> tuple[removals.Kind, str]:
    """Give the kind of what was deleted, and a message."""
    with project.transaction():
        if not (row := project.one("SELECT * FROM removals WHERE id = ? AND undone IS NULL", [removal])):
            raise NewscoderError("This has been undone already.")
        kind, name, before = row["kind"], row["subject"], texts.total(project)
        message = f"{name} is back, with the codes."
        if kind == "variable":
            restored = codebooks.restore(project, json.loads(row["rule"])["variable"])
            if restored != name:
                message += f" Another variable has its name now, so it is called {restored}."
        elif kind == "round" and (shared := _in_other_rounds(project, removal)):
            message += f" {count(shared, 'item')} of it went into other rounds too."
        elif kind == "memo":
            message = "The memo is back."
        removals.undo(project, removal)
    if kind == "texts":
        still_out = exclusions.apply(project)
        message = f"Brought back {count(texts.total(project) - before, 'text')}."
        if still_out:
            message += f" The other steps exclude {still_out:,} that this one had taken."
    if kind == "person":
        links.remember(project)
    revisions.pass_over_harmless(project)
    if revisions.unreviewed(project):
        message += " Some codes are from before a change of the codebook. Look at them under Codebook."
    return kind, message


def _in_other_rounds(project: Project, removal: int) -> int:
    return int(
        project.value(
            """SELECT count(*) FROM round_items JOIN rounds ON id = round_id
               WHERE removal_id = ? AND text_id IN (
                   SELECT text_id FROM round_items JOIN rounds ON id = round_id WHERE removal_id IS NULL)""",
            [removal],
        )
    )
