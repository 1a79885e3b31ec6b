"""A prompt's examples lie beside the model's folder, which people pass on, and never in it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from newscoder.core.recipe import Recipe
from newscoder.core.run import warn
from newscoder.llm.prompt import redacted, without_gaps
from newscoder.systems.part import Part

_PROMPTS = "prompts.json"


def examples_folder(model: Path) -> Path:
    """Name the folder beside a model's for all that quotes the study's texts."""
    folder = model.expanduser()
    folder = folder if folder.name not in ("", "..") else folder.resolve()
    return folder.with_name(f"{folder.name}-examples")


def quoting_prompts(parts: Sequence[Part]) -> list[str]:
    prompts = dict.fromkeys(part.recipe.prompt.instructions for part in parts if part.recipe.prompt)
    return [prompt for prompt in prompts if prompt != redacted(prompt)]


def write_prompts(parts: Sequence[Part], examples: Path) -> None:
    if prompts := quoting_prompts(parts):
        (examples / _PROMPTS).write_text(json.dumps(prompts, indent=1), encoding="utf-8")


def read_prompts(model: Path) -> Mapping[str, str]:
    """Give the whole prompts that lie beside a model, by their redacted form."""
    with suppress(OSError, ValueError, TypeError):
        return {redacted(each): each for each in json.loads((examples_folder(model) / _PROMPTS).read_bytes())}
    return {}


def with_redacted_prompt(recipe: Recipe) -> Recipe:
    if not (prompt := recipe.prompt):
        return recipe
    return replace(recipe, prompt=replace(prompt, instructions=redacted(prompt.instructions)))


def with_whole_prompt(recipe: Recipe, model: Path) -> Recipe:
    """Without its examples it is another prompt, for which no run takes the verdicts."""
    if not (prompt := recipe.prompt) or prompt.instructions == without_gaps(prompt.instructions):
        return recipe
    if not (whole := read_prompts(model).get(prompt.instructions)):
        warn(
            f"The model's prompt had examples, which are in {examples_folder(model) / _PROMPTS}. That file "
            "is missing, so the language model is asked without them, and the verdicts from training do not "
            "hold. Put the folder back beside the model's, or run evaluate."
        )
    return replace(recipe, prompt=replace(prompt, instructions=whole or without_gaps(prompt.instructions)))
