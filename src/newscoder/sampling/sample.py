"""Draw the items of an archive that people should code next."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_64_hexdigest

from newscoder.archive.batches import is_one_table
from newscoder.archive.groups import group_items
from newscoder.archive.population import Population, read_population
from newscoder.archive.roll_up import read_articles
from newscoder.core.api import public
from newscoder.core.codebook import Codebook
from newscoder.core.draw import (
    DRAW,
    PURPOSE,
    PURPOSES,
    RANDOM_PURPOSES,
    WEIGHT,
    Draw,
    Drawn,
    DrawnItem,
    DrawnRow,
    Purpose,
)
from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.options import StudyOptions
from newscoder.core.run import warn
from newscoder.core.variable import Variable
from newscoder.dataset.load_study import study_settings
from newscoder.files.coding_sheet import coding_sheet, write_coding_sheet
from newscoder.files.output import check_output, replacing, replacing_folder, write_sidecar
from newscoder.files.sources import Sources, listed
from newscoder.files.tables import check_table_path, is_table
from newscoder.sampling import drawing
from newscoder.sampling.coders import check_coders, shared_out
from newscoder.sampling.exclusions import Exclusions
from newscoder.sampling.methods import draw_sentence
from newscoder.sampling.options import SampleOptions, SampleReading, text_options
from newscoder.sampling.review import check_goal, pick_for_review
from newscoder.sampling.sheet_texts import SheetTexts
from newscoder.sampling.sheet_variables import as_written, sheet_variables

MAX_FOR_TRAINING = 10_000
FEWEST_FOR_NEW = 30

_FACTS = "sample.meta.json"
"""Readers pass over a file with this ending, so the coders' folder can be given as their sheets."""


@public
def sample(
    coded: Sources,
    n: int | None = None,
    *,
    purpose: Purpose = "validation",
    out: str | os.PathLike[str] | None = None,
    options: SampleOptions,
    reading: SampleReading,
) -> pd.DataFrame:
    """Draw a sheet for people to fill in.

    Args:
        coded: A coded archive, as a path or a DataFrame. For a pilot, any texts.
        n: How many different items to draw. A review can choose that itself, and so can a
            validation sample of the texts that were added since the sheets in `codes`.
        purpose: "pilot" and "validation" draw a random sample, for `estimate`. "training" picks the items
            that would teach the model most, and "review" those that it most likely got wrong.
        out: The file to write, or with `coders` a folder with a workbook for each.

    Returns:
        The sheet, with a row for each item and coder. Keep its columns `sample_*` as they are. Its `attrs`
        have the `draw`, the model's `verdicts`, and a sentence for the `methods`.

    Example:
        >>> sheet = newscoder.sample("coded.csv", 300, by="year", known="study.xlsx", out="check.xlsx")
    """
    _check_request(coded, n, purpose, options, reading)
    path = None if out is None else Path(out)
    if path:
        _check_out(path, n, options)
    book, settings = study_settings(options.codebook, reading, [*listed(coded), *listed(options.source)])
    population = _read(coded, purpose, options, settings, book)
    variables = sheet_variables(population, settings, purpose)
    texts = SheetTexts(population.archive, options.source)
    exclusions = Exclusions.of(population, variables, purpose)
    choice, draw = _drawn(exclusions, variables, purpose, n, options, texts)
    documents = texts.documents(choice.rows)
    if textless := [document.id for document in documents if not document.text.strip()]:
        warn(
            f"The sheet has no text for {count(len(textless), 'item')} ({some(textless)}). "
            "Name the texts with --source, or code the archive --with-text."
        )
    shown = as_written(variables, book)
    sheet = coding_sheet(documents, shown, _bookkeeping(draw, choice))
    sheet = shared_out(sheet, options.coders, options.overlap) if options.coders else sheet
    trained = population.archive.trained & exclusions.free & ~population.in_sheets & (purpose == "validation")
    sheet.attrs = {
        "purpose": purpose,
        "n": draw.size,
        "population": draw.population,
        "by": list(options.by),
        "seed": options.seed,
        "draw": {key: value for key, value in vars(draw).items() if key != "members"},
        "methods": draw_sentence(draw, options),
        "verdicts": {variable.name: population.archive.verdict(variable.name) for variable in variables},
        "trained": {"archive": int(trained.sum()), "sheet": int(trained[choice.rows].sum())},
        "follows_model": " and ".join(population.by_model) if purpose == "validation" else "",
        **choice.facts,
    }
    if path and documents:
        _write(sheet, path, shown, book, draw)
    return sheet


def draw_round(
    folder: Path,
    archive: Path | None,
    n: int | None,
    *,
    purpose: Purpose,
    variables: Sequence[str] = (),
    by: Sequence[str] = (),
    seed: int = 0,
) -> Drawn:
    """Draw for a study, which keeps the draw as a record. Without a coded `archive`, it is a pilot's."""
    purpose = purpose if archive else "pilot"
    options = SampleOptions(codes=folder, by=by, seed=seed)
    book, settings = study_settings(None, StudyOptions(variables=variables), [folder])
    _check_request(folder, n, purpose, options, settings)
    population = _read(archive or folder, purpose, options, settings, book)
    asked = sheet_variables(population, settings, purpose)
    texts = SheetTexts(population.archive, folder)
    choice, draw = _drawn(Exclusions.of(population, asked, purpose), asked, purpose, n, options, texts)
    ids = population.archive.ids(choice.rows)
    weights = [None] * len(ids) if choice.weights is None else choice.weights.tolist()
    return Drawn(draw, tuple(map(DrawnItem, ids, weights, choice.skipped or [()] * len(ids))))


def size_for_new(new: int, scope: int, checked: int) -> int:
    """Check `new` texts at the rate at which `checked` of the `scope` earlier ones were, or a little more."""
    return min(new, max(FEWEST_FOR_NEW, min(round(new * checked / max(scope, 1)), checked)))


def _read(
    coded: Sources, purpose: Purpose, options: SampleOptions, settings: StudyOptions, book: Codebook
) -> Population:
    read = read_articles if options.roll_up else read_population
    return read(
        coded,
        options.codes,
        options.known,
        settings,
        book,
        options.by,
        random=options.random,
        drawing=purpose,
    )


def _drawn(
    exclusions: Exclusions,
    variables: Sequence[Variable],
    purpose: Purpose,
    n: int | None,
    options: SampleOptions,
    texts: SheetTexts,
) -> tuple[drawing.PickedItems, Draw]:
    archive, free, after = exclusions.population.archive, int(exclusions.free.sum()), exclusions.after
    if not free and purpose != "review":
        raise NewscoderError(
            f"{archive.name} has no item left to draw.", "Check --where, --codes and --known."
        )
    if n is None and purpose == "validation":
        if not after:
            raise NewscoderError(
                f"The earlier samples stand for all of {archive.name}, so no new one is needed.",
                "To check more items all the same, give their number with -n.",
            )
        earlier = int((exclusions.population.kept & ~exclusions.stratum).sum())
        n = size_for_new(free, earlier, sum(draw.size for draw in after))
    choice = _choose(exclusions, variables, purpose, n, options, texts)
    ids = archive.ids(choice.rows)
    if not ids and purpose != "review":
        raise NewscoderError(f"{archive.name} holds only texts that are coded already, and copies of them.")
    if ids and n and len(ids) < n:
        warn(f"{archive.name} has only {count(len(ids), 'item')} to draw, so there are fewer than {n:,}.")
    name = xxh3_64_hexdigest(repr([purpose, free, *ids]).encode())[:8]
    return choice, exclusions.draw(name, purpose, len(ids))


def _check_request(
    coded: Sources, n: int | None, purpose: str, options: SampleOptions, reading: StudyOptions
) -> None:
    if purpose not in PURPOSES:
        raise NewscoderError(f'There is no purpose "{purpose}".', f"Give --for one of {some(PURPOSES)}.")
    if n is None and purpose != "review" and not (purpose == "validation" and options.codes is not None):
        raise NewscoderError(
            f"A sample for {purpose} needs a number of items.", "Give it with -n, as in -n 300."
        )
    if n is not None and n < 1:
        raise NewscoderError(f"-n must be 1 or more, not {n}.")
    if purpose == "training" and (n or 0) > MAX_FOR_TRAINING:
        raise NewscoderError(
            f"At most {MAX_FOR_TRAINING:,} items are picked for training. Train between rounds."
        )
    if purpose not in RANDOM_PURPOSES and options.by:
        raise NewscoderError(
            "Only a random sample is spread over groups.",
            f"Leave out --by. For {purpose} in one group, use --where.",
        )
    if purpose != "review" and (options.target is not None or options.recall is not None):
        raise NewscoderError("Only a review has a target.", "--target and --recall go with --for review.")
    if (unused := text_options(reading)) and options.source is None and is_one_table(coded):
        flag = f"--{unused[0].replace('_', '-')}"
        raise NewscoderError(
            f"{flag} is for files of texts, and here is only a table.", "Name them with --source."
        )
    check_goal(n, options.target, options.recall)
    check_coders(options.coders, options.overlap, n)


def _check_out(path: Path, n: int | None, options: SampleOptions) -> None:
    if not options.coders:
        check_table_path(path, n)
    elif is_table(path):
        raise NewscoderError(
            f"Each coder gets a workbook, so {path} should be a folder.",
            f"Write --out {path.with_suffix('')}.",
        )
    check_output(path, options.force, _FACTS if options.coders else None)


def _choose(
    exclusions: Exclusions,
    variables: Sequence[Variable],
    purpose: Purpose,
    n: int | None,
    options: SampleOptions,
    texts: SheetTexts,
) -> drawing.PickedItems:
    population = exclusions.population
    if purpose == "review" or n is None:
        picks, review = pick_for_review(
            population, exclusions.free, exclusions.sampled, n=n, target=options.target, recall=options.recall
        )
        choice = drawing.without_sampled(population, picks, exclusions.sampled, n)
        return replace(choice, facts={"review": asdict(review)})
    if purpose == "training":
        return drawing.for_training(
            population, variables, exclusions.free, exclusions.sampled, n, texts, options.seed
        )
    groups, rows = (
        group_items(population.archive, options.by, exclusions.free),
        np.flatnonzero(exclusions.free),
    )
    if purpose == "pilot":
        return drawing.for_pilot(groups, rows, np.flatnonzero(exclusions.in_codes), n, texts, options.seed)
    return drawing.for_validation(population, variables, groups, rows, n, options.seed)


def _bookkeeping(draw: Draw, choice: drawing.PickedItems) -> dict[str, Any]:
    skipped = choice.skipped or [()] * draw.size
    return {
        WEIGHT: np.full(draw.size, np.nan) if choice.weights is None else choice.weights.round(4),
        PURPOSE: draw.purpose,
        DRAW: [str(DrawnRow(draw, number, ids)) for number, ids in enumerate(skipped, 1)],
    }


def _write(
    sheet: pd.DataFrame, path: Path, variables: Sequence[Variable], book: Codebook, draw: Draw
) -> None:
    facts = {key: value for key, value in sheet.attrs.items() if key != "verdicts"}  # those mark an archive
    facts["members"] = draw.to_dict()["members"]
    if "coder" not in sheet:
        with replacing(path) as new:
            write_coding_sheet(new, sheet, variables, book.notes)
        write_sidecar(path, facts)
        return
    with replacing_folder(path) as folder:
        for coder, rows in sheet.groupby("coder", sort=False):
            write_coding_sheet(folder / f"{coder}.xlsx", rows, variables, book.notes)
        (folder / _FACTS).write_text(json.dumps(facts, indent=1), encoding="utf-8")
