"""The options of `explore`."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from newscoder.core.api import Only, option
from newscoder.core.options import ReadOptions, StudyOptions, force_option, seed_option

ExploreReading = Annotated[StudyOptions, Only((*ReadOptions.__dataclass_fields__, "where"))]

_words = partial(option, panel="Words and similar texts")


@dataclass(frozen=True, kw_only=True)
class ExploreOptions:
    words_only: bool = option(False, "Group by words alone, with no encoder to download.")
    language: str | None = option(None, "The texts' language, such as de, if it is not recognised.", "CODE")
    by: tuple[str, ...] = _words(
        (), "Give the phrases that set apart each value of this column, or each year or month.", "COLUMN"
    )
    word: tuple[str, ...] = _words((), "Show this word or phrase in its contexts. * is any ending.", "WORD")
    like: tuple[str, ...] = _words((), "List the texts that are most like this passage, or this id.", "TEXT")
    seed: int = seed_option()
    force: bool = force_option()
