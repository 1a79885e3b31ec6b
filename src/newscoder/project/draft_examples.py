"""The examples that a draft variable takes from texts which nobody has coded.

A random sample may draw such a text later. Its coders, and a language model, would then find the answer in
the codebook. The sample must stay as it was drawn, so the example goes.
"""

import json
from collections.abc import Mapping

from newscoder.core.errors import count, some
from newscoder.core.run import warn
from newscoder.project import codebooks, copies
from newscoder.project.project import Project

_QUOTED = "texts quoted in drafts"


def note(project: Project, passages: Mapping[int, str]) -> None:
    """`passages` has each example by the text that it is from."""
    project.set(_QUOTED, json.dumps([*_quoted(project), *passages.items()]))


def withdraw(project: Project, drawn: list[int]) -> None:
    if not (quoted := _quoted(project)):
        return
    given_away = copies.with_copies(project, drawn)
    passages = {passage for text, passage in quoted if text in given_away}
    if removed := codebooks.remove_examples(project, passages):
        warn(
            f"Took {count(sum(removed.values()), 'example')} out of {some(removed)}, since this round has "
            "drawn their texts, and those must be coded blind. Codebook, Versions still has them."
        )


def _quoted(project: Project) -> list[tuple[int, str]]:
    return [(text, passage) for text, passage in json.loads(project.setting(_QUOTED) or "[]")]
