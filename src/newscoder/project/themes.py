"""A study's themes, found in the background, and the names that a language model proposes for them."""

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

import pandas as pd

from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions
from newscoder.core.run import track
from newscoder.exploration.explore import check_enough
from newscoder.exploration.likeness import INDEX, Index, opening
from newscoder.exploration.naming import Proposal, propose
from newscoder.exploration.result import LEVELS, MARKER, Theme
from newscoder.files.output import replacing
from newscoder.files.tables import read_table
from newscoder.llm.client import Client
from newscoder.llm.endpoint import Endpoint
from newscoder.project import exploring, kinds, results, texts
from newscoder.project.freshness import TEXTS, digest, file_digest
from newscoder.project.kinds import Kind
from newscoder.project.project import Project

FOLDER, NAMES = "themes", "theme-names.json"
_ITEMS = "items.csv"
_OPENINGS, _OPENING = 5, 400

KINDS = [
    Kind(
        name="explore",
        functions={"explore": ("words_only",)},
        rests_on=[TEXTS],
        files=[MARKER, _ITEMS, INDEX],
    ),
    Kind(
        name="theme names",
        functions={"themes.name_themes": ("llm", "level")},
        asks_language_model=lambda project, job: True,
    ),
]


def start(project: Project, words_only: bool) -> int:
    check_enough(texts.total(project))
    arguments = {"source": ".", "out": FOLDER, "words_only": words_only, "force": True}
    return kinds.queue(project, "explore", "Finding themes", FOLDER, [("explore", arguments)])


@dataclass(frozen=True)
class Themes:
    path: Path
    version: str
    """It differs after each new grouping, in which a number may stand for another theme."""
    themes: Sequence[Theme]
    distinct: int
    searched: int
    has_encoder: bool
    languages: Sequence[str]

    def at(self, level: str) -> list[Theme]:
        return [theme for theme in self.themes if theme.level == level]

    def get(self, level: str, number: int, version: str = "") -> Theme:
        found = [theme for theme in self.at(level) if theme.number == number]
        if not found or version not in ("", self.version):
            raise NewscoderError("There is no such theme. The texts may have been grouped anew.")
        return found[0]

    def members(self, theme: Theme, with_copies: bool = False) -> list[str]:
        items = _items(self.path, self.version)
        inside = items[LEVELS[theme.level]] == str(theme.number)
        return list(items["id"][inside & ((items["duplicate_of"] == "") | with_copies)])

    @property
    def index(self) -> Index:
        return _index(self.path, self.version)


@lru_cache(maxsize=1)
def _items(folder: Path, version: str) -> pd.DataFrame:
    return pd.concat(read_table(folder / _ITEMS, ReadOptions()), ignore_index=True)


@lru_cache(maxsize=1)
def _index(folder: Path, version: str) -> Index:
    return Index.load(folder)


def find(project: Project) -> Themes | None:
    result = results.find(project, FOLDER)
    if (
        not result
        or {MARKER, _ITEMS, INDEX}.intersection(result.damaged)
        or not (facts := result.facts(MARKER))
    ):
        return None
    return Themes(
        result.path,
        digest([file_digest(result.path / name) for name in (MARKER, _ITEMS)]),
        [Theme(**each) for each in facts["themes"]],
        facts["distinct"],
        facts["searched"],
        bool(facts["encoder"]),
        facts["languages"],
    )


def require(project: Project) -> Themes:
    if found := find(project):
        return found
    raise NewscoderError("This needs the themes. Find them under Explore first.")


def start_naming(project: Project, model: str, level: str) -> int:
    require(project)
    call = "themes.name_themes", {"llm": model, "level": level}
    return kinds.queue(project, "theme names", f"Asking {model} for names", NAMES, [call])


def proposals(project: Project) -> dict[str, Proposal]:
    """Give them by `key_of` their themes."""
    with suppress(OSError, ValueError, TypeError, AttributeError):  # they can be asked for again
        kept = json.loads((project.folder / NAMES).read_bytes())
        return {key: Proposal(**each) for key, each in kept.items()}
    return {}


def key_of(theme: Theme) -> str:
    return digest([theme.phrases, theme.typical])


def name_themes(llm: str, level: str, endpoint: str = "", send_texts: bool = False) -> None:
    """This runs in the child process."""
    if not (server := Endpoint.named(endpoint, send_texts)):
        raise NewscoderError("No language model is connected.", "Give --endpoint.")
    with Project(".") as project, closing(Client(server, llm)) as client:
        named, new = proposals(project), 0
        for theme in track(require(project).at(level), "Naming the themes"):
            shown = exploring.shown(project, theme.typical)[:_OPENINGS]
            openings = [opening(texts.document(project, text).with_headline)[:_OPENING] for text in shown]
            if openings and (proposal := propose(client, theme.phrases, openings)):
                named[key_of(theme)], new = proposal, new + 1
                with replacing(project.folder / NAMES) as path:
                    path.write_text(json.dumps({key: asdict(each) for key, each in named.items()}), "utf-8")
    if not new:
        raise NewscoderError(f"{llm} gave no answer that has a name and a definition. Try another model.")
