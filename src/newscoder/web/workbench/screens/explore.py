"""Explore: themes, words, similar texts and open cases, and the steps from those to the codebook."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from pydantic import Field

from newscoder.core.errors import NewscoderError
from newscoder.exploration.result import NO_FINDINGS
from newscoder.project import exploring, open_cases, people, results, rounds, search, texts, themes
from newscoder.project.project import Project
from newscoder.study.store.corpus import THEME
from newscoder.web.workbench.frame import Id, NavigationEntry, Study, Text, Ticked, go, page
from newscoder.web.workbench.screens.jobs import Background, started
from newscoder.web.workbench.screens.texts import Wanted, exclude_texts

router = APIRouter(prefix="/explore")
NAVIGATION = [
    NavigationEntry(
        15,
        "Explore",
        "/explore",
        "M10.5 17a6.5 6.5 0 1 0-.01 0zM15.5 15.5L20 20",
        manual="texts.md#explore-themes",
    )
]

Level = Literal["broad", "medium", "fine"]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Numbers = Annotated[list[Number], Form(default_factory=list)]


@router.get("")
def overview(request: Request, project: Study, executor: Background, level: Level = "medium") -> Response:
    found, proposals = themes.find(project), themes.proposals(project)
    rows = [
        (theme, proposals.get(themes.key_of(theme)), exploring.shown(project, theme.typical)[:1])
        for theme in (found.at(level) if found else ())
        if found
        and (exploring.numbers(project, theme.typical) or exploring.numbers(project, found.members(theme)))
    ]
    return page(
        request,
        "explore.html",
        found=found,
        result=results.find(project, themes.FOLDER),
        level=level,
        rows=rows,
        captions=texts.captions(project, [text for *_, first in rows for text in first]),
        connection=executor.connection,
        caution=NO_FINDINGS,
    )


@router.post("")
def find_themes(request: Request, project: Study, words_only: Ticked = False) -> Response:
    themes.start(project, words_only)
    return started(request, "/explore")


@router.post("/names/{level}")
def propose_names(request: Request, project: Study, executor: Background, level: Level) -> Response:
    if not executor.connection:
        raise NewscoderError("Connect a language model first, under Model.")
    themes.start_naming(project, executor.connection.model, level)
    return started(request, f"/explore?level={level}")


@router.get("/themes/{level}/{number}")
def theme(request: Request, project: Study, level: Level, number: Id) -> Response:
    found = themes.require(project)
    chosen = found.get(level, number)
    typical, borderline = (exploring.shown(project, ids) for ids in (chosen.typical, chosen.borderline))
    rest = [
        text for text in exploring.shown(project, found.members(chosen)) if text not in typical + borderline
    ]
    lists = {"Typical": typical, "Borderline": borderline, "Others, at random": exploring.sample(rest, 10)}
    finer = found.at({"broad": "medium", "medium": "fine"}.get(level, ""))
    return page(
        request,
        "explore_theme.html",
        theme=chosen,
        version=found.version,
        proposal=themes.proposals(project).get(themes.key_of(chosen)),
        lists={name: _excerpts(project, each) for name, each in lists.items() if each},
        finer=[each for each in finer if each.within == number],
        caution=NO_FINDINGS,
    )


@router.post("/themes/{level}/{number}/draft")
def draft_theme(
    request: Request, project: Study, level: Level, number: Id, version: Text, label: Text = ""
) -> Response:
    chosen = themes.require(project).get(level, number, version)
    definition = notes = ""
    if (proposal := themes.proposals(project).get(themes.key_of(chosen))) and proposal.name == label:
        definition = proposal.definition
        notes = f"The language model {proposal.model} proposed the first name and definition."
    examples = exploring.shown(project, chosen.typical)
    return _drafted(
        request,
        exploring.draft(project, label, chosen.phrases[: exploring.KEYWORDS], examples, definition, notes),
    )


@router.post("/themes/{level}/{number}/exclude")
def exclude_theme(
    request: Request, project: Study, level: Level, number: Id, version: Text, confirmed: Ticked = False
) -> Response:
    found = themes.require(project)
    chosen = found.get(level, number, version)
    ids = exploring.numbers(project, found.members(chosen, with_copies=True))
    reason = f"{THEME} “{chosen.name}”, in an automatic grouping of {found.distinct:,} distinct texts"
    return exclude_texts(request, project, ids, reason, confirmed)


@router.post("/draft/search")
def draft_search(request: Request, project: Study, wanted: Wanted, label: Text = "") -> Response:
    return _drafted(request, exploring.draft_from_search(project, label, wanted))


@router.post("/draft/examples")
def draft_examples(request: Request, project: Study, examples: Numbers, label: Text = "") -> Response:
    return _drafted(request, exploring.draft_from_examples(project, label, examples))


def _drafted(request: Request, name: str) -> Response:
    done = "Added a draft. Check its definition, keywords and examples, and then start a pilot under Rounds."
    return go(request, f"/codebook/variable?{urlencode({'name': name})}", done)


@router.get("/words")
def words(request: Request, project: Study) -> Response:
    """Each field comes twice, once for each selection."""
    names = ("search", "source", "since", "until", "code")
    forms = [{name: request.query_params.get(f"{name}{side}", "") for name in names} for side in (1, 2)]
    sides, mistake = [], ""
    try:
        chosen = [
            exploring.selected(project, search.TextFilter(*(form[name] for name in names[:-1])), form["code"])
            for form in forms
        ]
        sides = exploring.compare(project, *chosen) if texts.total(project) else []
        if len(sides) == 1 and any(forms[1].values()):
            mistake = "The second selection has no texts beside those of the first."
    except NewscoderError as error:
        mistake = error.cause
    return page(
        request,
        "explore_words.html",
        forms=forms,
        sides=sides,
        mistake=mistake,
        outlets=texts.outlets(project),
        codes=exploring.coded(project),
        most=exploring.COMPARED,
    )


@router.get("/contexts")
def contexts(request: Request, project: Study, word: str = "") -> Response:
    lines, mistake = [], ""
    try:
        lines = exploring.contexts(project, word) if word.strip() else []
    except NewscoderError as error:
        mistake = error.cause
    return page(request, "explore_contexts.html", word=word, lines=lines, mistake=mistake)


@dataclass(frozen=True)
class Like:
    """What to start from. The first that is given counts."""

    passage: str = ""
    code: str = ""
    text: Annotated[int, Query(ge=0, lt=2**53)] = 0

    def closest(self, project: Project, found: themes.Themes) -> list[int]:
        if self.passage.strip():
            closest = exploring.shown(project, found.index.closest([self.passage]))
        elif self.code:
            closest = exploring.like_code(project, found.index, self.code)
        elif self.text:
            closest = exploring.shown(project, found.index.closest(exploring.openings(project, [self.text])))
        else:
            closest = []
        return [text for text in closest if text != self.text]


@router.get("/similar")
def similar(request: Request, project: Study, like: Annotated[Like, Depends()]) -> Response:
    found = themes.find(project)
    return page(
        request,
        "explore_similar.html",
        found=found,
        result=results.find(project, themes.FOLDER),
        like=like,
        caption=texts.captions(project, [like.text]).get(like.text),
        rows=_excerpts(project, like.closest(project, found)[: search.PAGE]) if found else [],
        codes=exploring.coded(project),
        team=people.active(project),
        waits_for=rounds.waits_for(project, "training"),
    )


@router.post("/similar/round")
def start_round(
    request: Request,
    project: Study,
    like: Annotated[Like, Depends()],
    coders: Numbers,
    size: Annotated[int, Form()],
) -> Response:
    plan = rounds.Plan(purpose="training", size=size, coders=coders)
    number = exploring.start_round(project, like.closest(project, themes.require(project)), plan)
    return go(request, f"/rounds/{number}", "Started a training round with the most similar uncoded texts.")


@router.get("/cases")
def cases(request: Request, project: Study) -> Response:
    return page(request, "explore_cases.html", cases=open_cases.listed(project))


def _excerpts(project: Project, found: Sequence[int]) -> list[dict[str, object]]:
    rows = {row["id"]: row for row in texts.summaries(project, found)}
    return [{**rows[text], "text": " ".join(rows[text]["text"][:600].split())} for text in found]
