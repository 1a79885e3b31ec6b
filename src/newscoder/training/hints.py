"""A second machine coder in training: what it is asked, and its answers beside the people's codes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from newscoder.coding.second_coder import SecondCoder
from newscoder.core.document import id_key
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.hints import Hints
from newscoder.core.options import StudyOptions
from newscoder.core.recipe import Recipe
from newscoder.core.systems import TAKE_HINTS
from newscoder.core.training_set import TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.load_study import CodebookLike, study_settings
from newscoder.dataset.study import Study
from newscoder.files.sources import Sources, listed
from newscoder.llm.options import HintOptions
from newscoder.llm.prompt import build_prompt
from newscoder.llm.session import FILTER_ADVICE
from newscoder.systems import make_system
from newscoder.systems.hinting import LEAST_HINTS
from newscoder.systems.language_model import LanguageModel

_SUSPICIOUS = 50
"""No machine agrees with people on this many items in a row."""


def coders_notes(
    study: Study | Sources | None, codebook: CodebookLike, reading: StudyOptions
) -> Mapping[str, str]:
    """Give the codebook's advice for coders, which a language model gets too."""
    return study_settings(codebook, reading, [] if isinstance(study, Study) else listed(study))[0].notes


def with_second_coder(
    recipes: Sequence[Recipe], options: HintOptions, variables: Sequence[Variable], notes: Mapping[str, str]
) -> list[Recipe]:
    """Give each language model its prompt, and put a twin with hints after each recipe that takes them."""
    wanted = options.hints is not None or bool(options.llm)
    if options.ask is not None and not wanted:
        raise NewscoderError(
            "There are no hints to use for a share of the texts.", "--ask needs --llm or --hints."
        )
    if wanted and not any(map(_takes_hints, recipes)):
        raise NewscoderError(
            f"Only the systems {some(TAKE_HINTS)} take hints.",
            "Choose one with --system. To let the language model code alone, write --system llm:MODEL only.",
        )
    prompt = build_prompt(options.llm, variables, notes) if options.llm else None
    found = []
    for recipe in recipes:
        if isinstance(system := make_system(recipe), LanguageModel):
            system.check_named()
            recipe = replace(recipe, prompt=build_prompt(system.model, variables, notes, system.quotes))
        found.append(recipe)
        if wanted and _takes_hints(recipe):
            found.append(replace(recipe, hints=True, prompt=prompt, ask=options.ask))
    return found


def study_hints(study: Study, recipe: Recipe, second: SecondCoder) -> tuple[list[Hints], list[str]]:
    """Get a hint for each code of the people, and give warnings. A machine's code is no test of a machine."""
    coded = study.targets != NOT_CODED
    rows = np.flatnonzero(coded.any(axis=1)).tolist()
    if second.table:
        found, warnings = _from_table(study.take(np.array(rows, dtype=int)), second)
    else:
        assert recipe.prompt
        texts = [study.documents[row].with_headline for row in rows]
        second.announce(recipe.prompt, texts)
        found, warnings = second.session.ask(recipe.prompt, texts), []
        if filtered := second.session.filtered:
            _check_filter(found, filtered)
    hints: list[Hints] = [{} for _ in study.documents]
    for row, given in zip(rows, found, strict=True):
        hints[row] = {
            v.name: given[v.name] for n, v in enumerate(study.variables) if coded[row, n] and v.name in given
        }
    return hints, warnings + _doubts(
        study, hints, second.table.name if second.table else "The language model"
    )


def with_hints(data: TrainingSet, hints: Sequence[Hints]) -> TrainingSet:
    return replace(data, texts=[text.hinted(given) for text, given in zip(data.texts, hints, strict=True)])


def _takes_hints(recipe: Recipe) -> bool:
    return recipe.system.partition(":")[0] in TAKE_HINTS


def _check_filter(found: Sequence[Hints], filtered: int) -> None:
    if sum(map(bool, found)) < LEAST_HINTS:
        raise NewscoderError(
            f"The server's content filter blocked {count(filtered, 'text')}, which leaves too few answers to "
            f"learn from. {FILTER_ADVICE}"
        )


def _from_table(study: Study, second: SecondCoder) -> tuple[list[Hints], list[str]]:
    assert second.table
    ids = [document.id for document in study.documents]
    seen = [id_key(name) in second.table.trained_on for name in ids]
    found = [{} if known else given for given, known in zip(second.table.lookup(ids), seen, strict=True)]
    warning = (
        f"The model behind {second.table.name} had learned the people's codes of "
        f"{count(sum(seen), 'document')}, so its hints for those go unused."
    )
    if all(seen):
        raise NewscoderError(f"{warning} No others are left.")
    return found, [warning] if any(seen) else []


def _doubts(study: Study, hints: Sequence[Hints], source: str) -> list[str]:
    few, copied = [], []
    for variable, human in zip(study.variables, study.targets.T, strict=True):
        agree = [
            given[variable.name].code == variable.codes[code]
            for given, code in zip(hints, human.tolist(), strict=True)
            if variable.name in given
        ]
        if len(agree) < LEAST_HINTS:
            few.append(variable.name)
        if len(agree) >= _SUSPICIOUS and all(agree):
            copied.append(variable.name)
    if len(few) == len(study.variables):
        ids = some((document.id for document in study.documents), 3)
        raise NewscoderError(
            f"{source} has answers for fewer than {LEAST_HINTS} of the texts that people coded, whose ids "
            f"are {ids}. That is too few to learn how far to trust them."
        )
    warnings = []
    if few:
        warnings.append(
            f"Learned without hints, as fewer than {LEAST_HINTS} coded texts have one: {some(few, 12)}."
        )
    if copied:
        warnings.append(
            f"The hints equal the people's codes on every text, for {some(copied, 12)}. If either was copied "
            "from the other, the scores mean nothing."
        )
    return warnings
