"""What `train` and `compare` check before any long work."""

from collections.abc import Sequence

from newscoder.core.errors import NewscoderError, count
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.core.training_set import CodedSentences
from newscoder.dataset.sentence_codes import load_sentence_codes
from newscoder.dataset.study import Study
from newscoder.files.sources import Source
from newscoder.systems import system_class
from newscoder.systems.languages import in_language_of
from newscoder.text.cleaning import check_cleaning, clean
from newscoder.text.language import mostly_english
from newscoder.text.text import Text
from newscoder.training.cautions import purposes
from newscoder.training.experiment import names_language
from newscoder.training.options import LearningOptions


def in_study_language(study: Study, recipes: Sequence[Recipe], options: LearningOptions) -> Sequence[Recipe]:
    """Find the texts' language, unless the user has named one."""
    named = options.language or names_language(options.settings)
    return recipes if named or not study.documents else in_language_of(study.texts, recipes)


def study_warnings(study: Study, recipes: Sequence[Recipe]) -> list[str]:
    """Say what is doubtful about learning this study in these ways."""
    warnings = []
    if drawn := purposes(study)["validation"]:
        warnings.append(
            f"The model learns from {count(drawn, 'row')} of a sample --for validation, so that sample can "
            "no longer test it. To test it, draw a fresh one."
        )
    for cleaning in dict.fromkeys(recipe.cleaning for recipe in recipes):
        check_cleaning(cleaning)
        if cleaning.level != "none" and (empty := _emptied(study, cleaning)):
            warnings.append(
                f"--clean {cleaning.level} leaves {count(empty, 'text')} empty. "
                "They still count in every score."
            )
    in_english = any(r.cleaning.language == "en" and "language" not in r.system_settings for r in recipes)
    if in_english and not mostly_english(study.texts):
        warnings.append(
            "These texts do not look English, but are read as English. Name their language, as in "
            "--language de, or name none to have it found."
        )
    return list(dict.fromkeys(warnings))


def coded_sentences(
    source: Source | None, study: Study, recipes: Sequence[Recipe], cleaning: Cleaning
) -> CodedSentences | None:
    if source is None:
        return None
    if not any(system_class(recipe.system).uses_sentences for recipe in recipes):
        subject = f"{recipes[0].system} makes no" if len(recipes) == 1 else "None of these systems makes"
        raise NewscoderError(
            f"{subject} use of codes for sentences.", "For --sentences, use --system multitask."
        )
    return load_sentence_codes(source, study, cleaning)


def _emptied(study: Study, cleaning: Cleaning) -> int:
    """Its first words clear nearly every text, and spare cleaning it twice."""
    texts = (document.with_headline for document in study.documents)
    return sum(not clean(text[:100], cleaning) and not Text(text, cleaning).content for text in texts)
