"""Which recipes enter a comparison, and what each is called."""

from collections.abc import Sequence
from dataclasses import replace

from newscoder.balancing import make_balancer
from newscoder.comparison.result import Entrant, spelled
from newscoder.core.errors import NewscoderError
from newscoder.core.recipe import Recipe, Setting
from newscoder.core.variable import Variable
from newscoder.systems import system_class
from newscoder.systems.part import conflict
from newscoder.text.cleaning import check_cleaning


def enter(recipes: Sequence[Recipe], variables: Sequence[Variable]) -> tuple[list[Entrant], list[str]]:
    """Leave out the recipes that cannot work or would only repeat another, and give the reasons."""
    kept = []
    reasons: dict[str, None] = {}
    for recipe in recipes:
        check_cleaning(recipe.cleaning)
        if reason := conflict(recipe):
            reasons[f"{recipe.system} with {recipe.balance} was left out: {reason}."] = None
        elif (reason := _idle_keywords(recipe, variables)) and replace(recipe, keywords="off") in recipes:
            reasons[f"Keywords as {recipe.keywords} were left out: {reason}."] = None
        elif reason and recipe.keywords == "rule":
            raise NewscoderError(f"A keyword rule cannot work: {reason}.", "Add them to the --codebook.")
        else:
            kept.append(recipe)
    if not kept:
        raise NewscoderError(" ".join(reasons), "Choose another --system or --balance.")
    amounts = [getattr(make_balancer(recipe), "amount", None) for recipe in kept]
    return list(map(Entrant, kept, _labels(kept), amounts)), list(reasons)


def _idle_keywords(recipe: Recipe, variables: Sequence[Variable]) -> str | None:
    if recipe.keywords == "rule" and not any(v.keywords and v.positive is not None for v in variables):
        return "no variable with two codes has keywords"
    if recipe.keywords == "features" and not any(variable.keywords for variable in variables):
        return "no variable has keywords"
    if recipe.keywords == "features" and not system_class(recipe.system).uses_keywords:
        return f"{recipe.system} takes none"
    return None


def _labels(recipes: Sequence[Recipe]) -> list[str]:
    """Name only what varies, as in "tfidf + smote (k=7), clean=light"."""
    systems = _varying([(recipe.system, dict(recipe.system_settings)) for recipe in recipes])
    ways = _varying([(recipe.balance, dict(recipe.balance_settings)) for recipe in recipes])
    others = _varying(
        [
            (
                "",
                {
                    "clean": r.cleaning.level,
                    "strip_appended": r.cleaning.strip_appended,
                    "keywords": r.keywords,
                },
            )
            for r in recipes
        ]
    )
    return [
        recipe.system
        + (f" ({chosen})" if chosen else "")
        + (" + hints" if recipe.hints else "")
        + (f" + {recipe.balance}" if recipe.balance != "none" else "")
        + (f" ({way})" if way else "")
        + (f", {other}" if other else "")
        for recipe, chosen, way, other in zip(recipes, systems, ways, others, strict=True)
    ]


def _varying(settings: Sequence[tuple[str, dict[str, Setting]]]) -> list[str]:
    """Spell each method's settings that have several values under its name."""
    values: dict[tuple[str, str], set[Setting]] = {}
    for name, chosen in settings:
        for key, value in chosen.items():
            values.setdefault((name, key), set()).add(value)
    return [
        spelled({k: v for k, v in chosen.items() if len(values[name, k]) > 1}) for name, chosen in settings
    ]
