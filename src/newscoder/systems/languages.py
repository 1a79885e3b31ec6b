"""Recipes for a study's language, where the user has named none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from newscoder.balancing import balancer_class
from newscoder.core.recipe import Recipe, Setting
from newscoder.core.run import remark, warn
from newscoder.core.settings import setting_names
from newscoder.systems import make_system, system_class
from newscoder.systems.ensemble.system import Auto
from newscoder.text.language import study_languages
from newscoder.text.words import has_stop_words


def in_language_of(texts: Sequence[str], recipes: Sequence[Recipe]) -> list[Recipe]:
    """Set the texts' language as `--language` would, and say so. A named encoder stays."""
    languages = study_languages(texts)
    if not languages:
        warn(
            "The texts are too short to tell their language, so they are read as English. "
            "If that is wrong, name their language."
        )
    if languages in ([], ["en"]):
        return list(recipes)
    adapted = [_adapted(recipe, languages) for recipe in recipes]
    systems = [system for system in map(make_system, adapted) if isinstance(system, Auto)]
    encoders = dict.fromkeys(choice.name for system in systems for choice in system.choices)
    found = "mix the languages" if len(languages) > 1 else "are in the language"
    reading = f" They are read with {' and '.join(encoders)}." if encoders else ""
    remark(f"The texts {found} {', '.join(languages)}.{reading} If that is wrong, name their language.")
    return adapted


def _adapted(recipe: Recipe, languages: Sequence[str]) -> Recipe:
    main, system = languages[0], system_class(recipe.system)

    def with_language(kind: type, settings: Mapping[str, Setting], language: str) -> Mapping[str, Setting]:
        return {"language": language, **settings} if "language" in setting_names(kind) else settings

    setting = main if has_stop_words(main) else "en"
    if issubclass(system, Auto):
        setting = "+".join(languages)
    return replace(
        recipe,
        cleaning=replace(recipe.cleaning, language=main),
        system_settings=with_language(system, recipe.system_settings, setting),
        balance_settings=with_language(balancer_class(recipe.balance), recipe.balance_settings, main),
    )
