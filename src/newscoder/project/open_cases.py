"""What a definition leaves open: the kinds of case on which coders differ, or the model differs from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from newscoder.core.variable import Variable
from newscoder.exploration.cases import best_passage, kinds_of_case
from newscoder.project import codebooks, exploring, search, settling, suspects, texts
from newscoder.project.project import Project
from newscoder.study.records import NO_PASSAGE

_ORDINARY = 100


@dataclass(frozen=True)
class OpenCase:
    variable: str
    codes: tuple[str, ...]
    """Those in question. A variable that is no category has none."""
    round: int
    text: int
    passage: str
    by_model: bool


@dataclass(frozen=True)
class OpenCases:
    variable: Variable
    codes: tuple[str, ...]
    kinds: dict[str, list[OpenCase]]
    """By a phrase that they share. The rest are under ""."""


def listed(project: Project) -> list[OpenCases]:
    """Give the commonest confusions first."""
    variables = {variable.name: variable for variable in codebooks.latest(project).variables}
    hidden, grouped = (
        exploring.hidden(project),
        defaultdict[tuple[str, tuple[str, ...]], dict[int, OpenCase]](dict),
    )
    for doubt in (*_disputes(project), *_mistakes(project)):
        if doubt.text not in hidden and doubt.variable in variables:
            grouped[doubt.variable, doubt.codes].setdefault(doubt.text, doubt)
    if not grouped:
        return []
    languages = exploring.languages_of(project)
    others = exploring.openings(
        project, exploring.sample(exploring.selected(project, search.TextFilter()), _ORDINARY)
    )
    found, ordinary = [], dict[str, list[str]]()
    for (name, codes), by_text in sorted(grouped.items(), key=lambda pair: -len(pair[1])):
        variable = variables[name]
        cues = [variable.label, variable.definition, *variable.keywords, *variable.code_definitions.values()]
        doubts = [_with_passage(project, doubt, cues, languages) for doubt in by_text.values()]
        if name not in ordinary:
            ordinary[name] = [best_passage(text, cues, languages) for text in others]
        kinds = kinds_of_case([doubt.passage for doubt in doubts], ordinary[name], languages)
        found.append(
            OpenCases(variable, codes, {k: [doubts[at] for at in rows] for k, rows in kinds.items()})
        )
    return found


def _with_passage(
    project: Project, doubt: OpenCase, cues: Sequence[str], languages: Sequence[str]
) -> OpenCase:
    if doubt.passage:
        return doubt
    return replace(
        doubt, passage=best_passage(texts.document(project, doubt.text).with_headline, cues, languages)
    )


def _disputes(project: Project) -> Iterator[OpenCase]:
    for case in settling.cases(project):
        for name in case.disputed:
            codes = tuple(sorted({given[name] for given in case.codes.values() if name in given}))
            marks = [
                mark for (_, variable), marks in case.reasons.items() if variable == name for mark in marks
            ]
            marks += [m for said in case.marks.values() for each in said.values() for m in each.get(name, ())]
            spans = [slice(mark.start, mark.end) for mark in marks if mark.start != NO_PASSAGE]
            passage = texts.document(project, case.text).text[spans[0]][:400] if spans else ""
            yield OpenCase(name, codes, case.round, case.text, passage, by_model=False)


def _mistakes(project: Project) -> Iterator[OpenCase]:
    for each in suspects.left(project):
        if each.model != each.human:
            name, codes = each.variable.name, tuple(sorted((each.human, each.model)))
            if each.variable.choice_of:
                name, codes = each.variable.choice_of, each.variable.choice_codes[:1]
            yield OpenCase(name, codes, each.round, each.text, each.evidence, by_model=True)
