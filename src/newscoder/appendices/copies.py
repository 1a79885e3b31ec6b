"""Copies of a study's tables for the replication folder, without their texts."""

import json
import posixpath
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import pandas as pd

from newscoder.appendices.human_codes import CodedSheet
from newscoder.appendices.pseudonyms import Pseudonyms
from newscoder.archive.marks import label_of
from newscoder.core.coding import FINAL
from newscoder.core.columns import BY, EVIDENCE
from newscoder.core.document import RESERVED_COLUMNS
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import Variable, code_key
from newscoder.dataset.conditions import WORDS, word_count
from newscoder.files.record import read_sidecar, sidecar_path
from newscoder.files.tables import read_table, write_table

_PROSE = re.compile(
    rf"(original_)?text(_before|_after)?|.+{EVIDENCE}|(sub)?title|headline|lead|body|content|snippet|abstract"
    r"|summary|comments?|notes?|quot(e|ation)s?"
)
_LONG = re.compile(r"(\S+\s+){7}\S|^(?!https?:).{100}", re.DOTALL)
"""A cell of eight words, or of as many letters in a script without spaces, may be a quotation."""
_PHRASE = 4
"""So may a column in which most rows have a phrase of their own, with this many words."""
_NOT_PASSED_ON = ("record", "warnings", "language_models")


class Copies:
    """Writes each table once.

    `needed` are the columns that stay, however long their cells are. `counted` are the variables of
    passages, each with the wordings that the results name.
    """

    def __init__(
        self,
        folder: Path,
        needed: Collection[str],
        counted: Sequence[tuple[Variable, Collection[str]]],
        with_text: bool,
        pseudonyms: Pseudonyms,
    ) -> None:
        self.folder, self.counted, self.with_text, self.pseudonyms = folder, counted, with_text, pseudonyms
        self.needed = set(map(column_key, [*needed, "id", "date", "source", "coder"]))
        self.dropped: dict[str, list[str]] = {}
        """By the path of each copy within the folder, the columns that it lacks."""
        self._made: dict[object, str] = {}
        self._numbers: dict[str, int] = {}

    def archive(self, path: Path, options: StudyOptions) -> str:
        """`--where` may count words, so a text leaves their number behind."""

        def batches() -> Iterator[pd.DataFrame]:
            for batch in read_table(path, options):
                counts = "text" in batch and "variable" not in batch and not find_column(WORDS, batch.columns)
                yield batch.assign(**{WORDS: batch["text"].map(word_count).astype(str)}) if counts else batch

        is_new, name = (
            path not in self._made,
            self._write(path, self.pseudonyms.within(path.name.partition(".")[0]), batches),
        )
        if is_new and (facts := read_sidecar(path)) and "verdicts" in facts:
            facts = {key: value for key, value in facts.items() if key not in _NOT_PASSED_ON}
            for key in () if self.with_text else facts.keys() & {"variables", "marked_variables"}:
                facts[key] = [variable | {"examples": {}} for variable in facts[key]]
            for entry, key in ((facts, "marks_file"), (facts.get("merged", {}), "model_marks")):
                if entry.get(key) and (marks := (path.parent / entry[key]).resolve()).is_file():
                    entry[key] = posixpath.relpath(
                        self.archive(marks, StudyOptions()), posixpath.dirname(name)
                    )
            sidecar_path(self.folder / name).write_text(json.dumps(facts, indent=1), encoding="utf-8")
        return name

    def draw(self, facts: Mapping[str, Any]) -> None:
        """A sheet's cells cannot list the items that its sample stands for, so those lie beside it."""
        if facts.get("members"):
            path = self.folder / free_name("data", f"draw-{facts['name']}.meta.json", ())
            path.parent.mkdir(parents=True, exist_ok=True)
            draw = {name: value for name, value in facts.items() if name != "members"}
            path.write_text(json.dumps({"draw": draw, "members": facts["members"]}), encoding="utf-8")

    def series(self, path: Path) -> str:
        """An agency's table holds no article, and is passed on as it is."""
        if not path.is_file():
            raise NewscoderError(f"its series {path.name} is no longer where it was")
        if path not in self._made:
            self._made[path] = free_name("series", path.name, self._made.values())
            (self.folder / self._made[path]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, self.folder / self._made[path])
        return self._made[path]

    def sheet(self, coded: CodedSheet) -> str:
        """What only the file's own format said is applied: its missing values, and what is no variable.

        The copy is named for its purpose, since the name of a sheet can say who coded it.
        """
        sheet, frame = coded.sheet, coded.sheet.frame.copy()
        for column, notes in sheet.notes.items():
            is_kept = column in RESERVED_COLUMNS or column.endswith(BY) or column_key(column) in self.needed
            if column in frame and notes.no_variable and not is_kept:
                del frame[column]
            elif column in frame:
                frame[column] = frame[column].mask(frame[column].isin(notes.missing), "")
        for draw in coded.draws:
            self.draw(draw.to_dict())
        if Path(sheet.name).stem.casefold() == FINAL:
            return self._write(sheet.name, FINAL, lambda: [frame])
        number = self._numbers.setdefault(sheet.name, len(self._numbers) + 1)
        return self._write(
            sheet.name, f"{'marks' if coded.is_marks else coded.purpose}-{number}", lambda: [frame]
        )

    def _pseudonymous(self, batch: pd.DataFrame) -> pd.DataFrame:
        """A column such as `checked_by` may hold the names too."""
        changes = {}
        for column, cells in batch.items():
            distinct = cells.unique().tolist()
            if column == "coder" or (
                column_key(str(column)) not in self.needed and self.pseudonyms.are(distinct)
            ):
                changes[str(column)] = cells.map({name: self.pseudonyms.of(name) for name in distinct})
        return batch.assign(**changes)

    def _write(self, key: object, stem: str, batches: Callable[[], Iterable[pd.DataFrame]]) -> str:
        if key in self._made:
            return self._made[key]
        is_prose: dict[str, bool] = {}
        for batch in batches():
            for column in batch:
                is_prose[column] = is_prose.get(column) or self._is_prose(column, batch[column])
        if has_wordings := bool(
            self.counted and is_prose.get("text") and {"variable", "start"} <= set(is_prose)
        ):
            is_prose["text"] = False
        name = self._made[key] = free_name("data", f"{stem}.csv", self.dropped)
        self.dropped[name] = [column for column, prose in is_prose.items() if prose]
        columns = [column for column, prose in is_prose.items() if not prose]
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        parts = (batch.reindex(columns=columns, fill_value="") for batch in batches())
        if has_wordings:
            self.dropped[name].append("any words of passages that the results do not name")
            parts = (self._only_counted_words(batch) for batch in parts)
        write_table(self.folder / name, map(self._pseudonymous, parts))
        return name

    def _only_counted_words(self, marks: pd.DataFrame) -> pd.DataFrame:
        """A share of passages can be repeated from the wording that names it, which is published anyway."""
        words, names = pd.Series("", marks.index, dtype=object), marks["variable"].map(column_key)
        for variable, wordings in self.counted:
            cells, spelling = (
                marks["text"][names == column_key(variable.name)],
                {code_key(w): w for w in wordings},
            )
            kept = {cell: spelling.get(code_key(label_of(cell, variable)), "") for cell in cells.unique()}
            words[cells.index] = cells.map(kept)
        return marks.assign(text=words)

    def _is_prose(self, column: str, cells: pd.Series) -> bool:
        key = column_key(column)
        if (
            self.with_text
            or key.startswith("sample_")
            or (key in self.needed and key not in ("text", "title"))
        ):
            return False
        distinct = [cell[:500] for cell in set(cells.tolist())]
        if _PROSE.fullmatch(key) or any(map(_LONG.search, distinct)):
            return True
        return sum(len(cell.split()) >= _PHRASE for cell in distinct) > len(cells) / 2


def free_name(folder: str, name: str, taken: Collection[str]) -> str:
    """Give a path that every system and shell takes, and that differs from the others in any letter case."""
    name, others = re.sub(r"[^\w.-]+", "_", name).strip("._") or "file", {each.casefold() for each in taken}
    paths = chain([f"{folder}/{name}"], (f"{folder}/{number}/{name}" for number in count(2)))
    return next(path for path in paths if path.casefold() not in others)
