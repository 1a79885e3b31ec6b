"""Learn the variables that are no per-item categories, and mark the study's texts without their own marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from newscoder.coding.second_coder import SecondCoder
from newscoder.core.context import Context
from newscoder.core.errors import count, some
from newscoder.core.hints import Usage
from newscoder.core.recipe import Recipe
from newscoder.core.run import duration, remark
from newscoder.core.variable import MIN_EXAMPLES, Variable
from newscoder.dataset.study import Study
from newscoder.features.encoder import EncoderId, load_encoder
from newscoder.features.hub import UnavailableError
from newscoder.features.provenance import short_name
from newscoder.marking.extractor import Extractor
from newscoder.marking.learning import FOLDS, learn
from newscoder.marking.marker import Marker
from newscoder.marking.marks import Article, Example, Mark
from newscoder.marking.table import marks_by_id
from newscoder.marking.tagger import steps_for
from newscoder.model.parts import without_examples
from newscoder.stats.splits import folds
from newscoder.systems import make_system, system_class
from newscoder.systems.best import Best
from newscoder.systems.ensemble.encoders import LARGE_MULTILINGUAL, SMALL_ENGLISH, SMALL_MULTILINGUAL
from newscoder.systems.ensemble.system import Auto
from newscoder.systems.language_model import LanguageModel

LARGE_TAGGER = "FacebookAI/roberta-base"
"""Unlike the sentence encoders, it tells capitals from small letters."""
_DEPTHS = {
    SMALL_ENGLISH: (0.5, 1.0),
    SMALL_MULTILINGUAL: (0.5, 0.75),
    LARGE_TAGGER: (0.5, 0.75),
    LARGE_MULTILINGUAL: (0.5, 0.75),
}
_TOO_FEW = f"it takes marks in {MIN_EXAMPLES} different texts"


@dataclass(frozen=True)
class TestedMarker:
    marker: Marker | Extractor | None = None
    found: Sequence[Sequence[Mark] | None] = ()
    """For each document of the study. None where nothing was found out."""
    method: str = ""
    warnings: Sequence[str] = ()
    usage: Mapping[str, Usage] = field(default_factory=dict)
    """Of a language model."""


def examples_of(study: Study) -> list[Example]:
    """Give people's marks for each document."""
    if not study.marked_variables:
        return [Example(Article.of(document), (), ()) for document in study.documents]
    by_id, names = marks_by_id(study.marks), study.read.columns
    return [
        Example(Article.of(document), [m for m in by_id.get(document.id, ()) if m.variable in read], read)
        for document, row in zip(study.documents, study.read.to_numpy(), strict=True)
        for read in [frozenset(names[row])]
    ]


def extractor_for(
    recipe: Recipe, variables: Sequence[Variable], notes: Mapping[str, str]
) -> Extractor | None:
    """Give the language model that is to find the marks, if the system is one."""
    system, asked = make_system(recipe), [variable for variable in variables if variable.kind != "text"]
    if not (isinstance(system, LanguageModel) and asked):
        return None
    return Extractor.of(system.model, without_examples(asked), recipe.cleaning.language, notes)


def ask_for_marks(study: Study, extractor: Extractor, second: SecondCoder, context: Context) -> TestedMarker:
    examples = examples_of(study)
    asked = {row: example.article for row, example in enumerate(examples) if example.read}
    if not asked:
        return TestedMarker(extractor, [None for _ in examples])
    context = second.context(context, [extractor.prompt])
    second.announce(extractor.prompt, [article.text for article in asked.values()])
    found = dict(zip(asked, extractor.mark(list(asked.values()), context), strict=True))
    method = "on coded documents from which the language model learned nothing"
    marks = [found.get(row) for row in range(len(examples))]
    return TestedMarker(extractor, marks, method, usage=second.session.take_usage())


def learn_marks(study: Study, recipe: Recipe, groups: np.ndarray, context: Context) -> TestedMarker:
    examples = examples_of(study)
    variables, warnings = _learnable(study.marked_variables, examples, groups)
    if variables and not system_class(recipe.system).learns:
        listed = some(variable.name for variable in variables)
        return TestedMarker(warnings=[f"{recipe.system} finds no marks, so these are left out: {listed}."])
    if not variables:
        return TestedMarker(warnings=warnings)
    names = {variable.name for variable in variables}
    rows = [row for row, each in enumerate(examples) if names & set(each.read) and each.article.text.strip()]
    taught = [examples[row] for row in rows]
    taught = [Example(e.article, [m for m in e.marks if m.variable in names], e.read) for e in taught]
    has_marks = np.array([[bool(each.of(v.name)) for v in variables] for each in taught], dtype=int)
    encoder = _encoder(recipe, context)
    words = sum(len(each.article.text) for each in taught) // 5
    seconds = FOLDS * steps_for(words) / 60 + words / (2e4 if encoder else 5e4)
    remark(f"Learning to mark {count(len(variables), 'variable')}. This should take {duration(seconds)}.")
    fold_of = folds(has_marks, groups[rows], FOLDS, context.seed)
    learned = learn(without_examples(variables), taught, fold_of, recipe.cleaning.language, encoder, context)
    found = dict(zip(rows, learned.out_of_fold, strict=True))
    method = (
        f"by {FOLDS}-fold cross-validation, with copies of a story and documents of one group kept together"
    )
    return TestedMarker(learned.marker, [found.get(row) for row in range(len(examples))], method, warnings)


def describe_marker(marker: Marker | Extractor) -> str:
    """Name the method in a noun phrase, for the methods paragraph."""
    if isinstance(marker, Extractor):
        return f"the language model {marker.prompt.model}, whose quotations counted only if the text had them"
    vectors = f"token embeddings ({short_name(marker.encoder.name)})" if marker.encoder else "hashed words"
    return f"a convolutional tagger on {vectors}, with logistic regressions that chose among its candidates"


def _learnable(
    variables: Sequence[Variable], examples: Sequence[Example], groups: np.ndarray
) -> tuple[list[Variable], list[str]]:
    kept, skipped, free = [], [], []
    for variable in variables:
        marked = {group for group, each in zip(groups, examples, strict=True) if each.of(variable.name)}
        if variable.kind == "text":
            free.append(variable.name)
        elif len(marked) < MIN_EXAMPLES:
            skipped.append(variable.name)
        else:
            kept.append(variable)
    if free:
        remark(f"Free text is not learned: {some(free)}. Group its answers into a category to learn that.")
    return kept, [f"Skipped for too few examples ({_TOO_FEW}): {some(skipped, 30)}."] if skipped else []


def _encoder(recipe: Recipe, context: Context) -> EncoderId | None:
    """Systems that need no pretrained model for codes need none for marks."""
    system = make_system(recipe)
    if not system.uses_device:
        return None
    english = (system.language if isinstance(system, Auto) else recipe.cleaning.language) == "en"
    if isinstance(system, Best):
        name = LARGE_TAGGER if english else LARGE_MULTILINGUAL
    else:
        name = SMALL_ENGLISH if english else SMALL_MULTILINGUAL
    try:
        return load_encoder(name, context, _DEPTHS[name], quantized=True).id
    except UnavailableError as error:
        raise UnavailableError(error.cause, "Or use --system fast, which needs no encoder.") from error
