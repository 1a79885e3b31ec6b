"""The recorded commands, rewritten so that they run inside the replication folder."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from newscoder.appendices.closing import codebook_of, options_of, without_examples
from newscoder.appendices.copies import Copies, free_name
from newscoder.appendices.human_codes import HumanCodes
from newscoder.appendices.outputs import Output
from newscoder.core.codebook import Codebook
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import column_key
from newscoder.files import study_folder
from newscoder.files.codebook import codebook_text
from newscoder.files.tables import is_table

ON_CODES = ("agreement", "merge", "events", "estimate", "regress")
"""These need no texts."""
_ON_TEXTS_AND_CODES = ("train", "compare", "evaluate")
_ON_SAMPLES = ("estimate", "regress", "sample")
_SHEETS = ("--codes", "--known", "--marks", "--links")
_TABLES = ("--metadata", "--hints", "--model-marks", "--reports")
_FILES = ("--source", "--aliases", "--sentences", "--validation", "--test", "--settings")
_DROPPED = ("--out", "--report", "--worksheet", "--workers", "--codebook", "--coder-column")
"""With their values. The copies are plain tables, and the output and the codebook get new names."""
_CONDITION = re.compile(r"\s*(.+?)\s*(!?=)\s*(.*)")
_PLAIN = re.compile(r"[\w./:=+-]+")

_Words = Iterator[tuple[str, str]]
"""Each is a flag, or "" for an argument, and a file within the replication folder."""


@dataclass(frozen=True)
class _Run:
    output: Output
    options: StudyOptions
    from_codes: bool
    has_sheets: bool
    """Its codes are given apart from its texts."""


class Commands:
    def __init__(self, outputs: Sequence[Output], copies: Copies, codes: HumanCodes) -> None:
        self.outputs = {output.path: output for output in outputs}
        self.copies, self.codes, self.pseudonyms = copies, codes, codes.pseudonyms
        self.reruns: dict[Path, str] = {}
        for output in outputs:
            self.reruns[output.path] = free_name(
                "rerun", self.pseudonyms.within(output.name), self.reruns.values()
            )
        self.downloads: dict[Path, str] = {}
        """The files that hold texts, each with the place where a reader is to put their own copy."""
        self.codebooks: dict[str, str] = {}

    def words(self, output: Output, from_codes: bool) -> list[str]:
        """With `from_codes`, a command reads the coded archive's copy, and not the output of `code`."""
        if not output.record:
            raise NewscoderError("it has no record of its command, as it is from the first release")
        recorded = [str(word) for word in output.record["command_line"][2:]]
        if any(re.fullmatch(r"<\w+>", word) for word in recorded):
            raise NewscoderError("it was made in Python, from data that were in no file")
        book, options = codebook_of(output), options_of(output)
        if book and book.sheets and "--codes" not in recorded and output.command in ("train", "compare"):
            recorded += [word for sheet in book.sheets for word in ("--codes", _beside(book, sheet))]
        if book and (table := book.settings.get("metadata")) and "--metadata" not in recorded:
            recorded += ["--metadata", _beside(book, table)]
        run = _Run(output, options, from_codes, "--codes" in recorded)
        dropped = [*_DROPPED]
        if output.command != "sample":
            dropped.append("--coder")
        if from_codes:
            dropped.append("--source")
        if from_codes and output.command == "events":  # linking needs the texts, so its result is given
            dropped += ["--links", "--link-column", "--sample", "--reports"]

        files: list[tuple[str, str]] = []
        settings, pending, has_flags = [], iter(recorded), False
        for word in pending:
            has_flags |= word.startswith("-")
            if word in dropped:
                next(pending, None)
            elif word == "--coder":
                settings += [word, self.pseudonyms.of(next(pending, ""))]
            elif word == "--where":
                settings += [word, self._condition(next(pending, ""), options)]
            elif word in ("--marks-out", "--sample"):
                settings += [word, self._rerun_of(output.locate(next(pending, ""))[0])]
            elif word in (*_SHEETS, *_TABLES, *_FILES, "--series") or not has_flags:
                flag, named = (word, next(pending, "")) if has_flags else ("", word)
                files += [each for path in output.locate(named) for each in self._stand_ins(run, flag, path)]
            else:
                settings.append(word)
        if from_codes and output.command == "events":
            files.append(("--reports", self.copies.archive(output.path / "reports.csv", StudyOptions())))
        if book and output.command not in ("read", "code"):
            files.append(("--codebook", self._codebook(book, options)))
        pairs = sorted(dict.fromkeys(files), key=lambda pair: bool(pair[0]))
        return [output.command, *(word for pair in pairs for word in pair if word), *settings]

    def _condition(self, text: str, options: StudyOptions) -> str:
        """The copies name their coders in the column `coder`."""
        parts = _CONDITION.fullmatch(text)
        if parts and column_key(parts[1]) in ("coder", column_key(options.coder_column or "")):
            return f"coder{parts[2]}{self.pseudonyms.of(parts[3])}"
        return text

    def _rerun_of(self, path: Path) -> str:
        return self.reruns.setdefault(path, free_name("rerun", path.name, self.reruns.values()))

    def _stand_ins(self, run: _Run, flag: str, path: Path) -> _Words:
        """Give the flags and files that take the place of one file of a command."""
        command, made = run.output.command, self.outputs.get(path) or self.outputs.get(path.parent)
        if flag == "--marks" and command == "events":
            is_made_again = path in self.reruns and not run.from_codes
            yield flag, self.reruns[path] if is_made_again else self.copies.archive(path, run.options)
        elif study_folder.is_study(path):
            yield from self._study(run, flag, path)
        elif flag == "--series":
            yield flag, self.copies.series(path)
        elif flag in _SHEETS or (not flag and command == "agreement"):
            yield from self._coded(run, flag, path)
        elif not flag and command in _ON_TEXTS_AND_CODES and made and made.command == "sample":
            yield from (("", name) for name in self._texts_of(made))  # drawn again, the sheet would be blank
            yield from self._coded(run, "--codes", path)
        elif path in self.reruns and not run.from_codes:
            yield flag, self.reruns[path]
        elif flag in _TABLES or (not flag and command in ON_CODES and is_table(path)):
            yield flag, self.copies.archive(path, run.options)
        elif run.from_codes:
            raise NewscoderError(f"it reads the texts in {path.name}")
        elif not flag and command in _ON_TEXTS_AND_CODES and not run.has_sheets and is_table(path):
            yield flag, self._download(path, f"coded-texts{path.suffix}")
            yield from self._coded(run, "--codes", path)
        else:
            yield flag, self._download(path, path.name)

    def _texts_of(self, output: Output) -> Iterator[str]:
        """Follow a sample back to the texts that it was drawn from."""
        for path in output.named("source") or output.named("coded"):
            earlier = self.outputs.get(path)
            if earlier and earlier.command in ("code", "merge") and earlier.time <= output.time:
                yield from self._texts_of(earlier)
            else:
                name = "texts.csv" if study_folder.is_study(path) else path.name
                yield self.reruns.get(path) or self._download(path, name)

    def _coded(self, run: _Run, flag: str, path: Path) -> _Words:
        for each in self.codes.sheets(path, run.output):
            yield "--marks" if each.is_marks else flag, self.copies.sheet(each)

    def _study(self, run: _Run, flag: str, folder: Path) -> _Words:
        """A study's folder stands for its texts, or for those of its rounds that the command read."""
        command, sheets = run.output.command, self.codes.sheets(folder, run.output)
        if (not flag and command != "agreement") or flag == "--source":
            yield flag, self._download(folder, "texts.csv")
            if command not in _ON_TEXTS_AND_CODES:
                return
            flag = "--codes"
            sheets = [each for each in sheets if (each.purpose == "validation") == (command == "evaluate")]
        random = "validation" if any(each.purpose == "validation" for each in sheets) else "pilot"
        for each in sheets:
            if each.is_marks:
                if command != "sample":
                    yield "--marks", self.copies.sheet(each)
            elif flag == "--codes" and command in _ON_SAMPLES and each.purpose != random:
                yield "--known", self.copies.sheet(each)
            else:
                yield flag, self.copies.sheet(each)

    def _download(self, path: Path, name: str) -> str:
        free = free_name("downloads", self.pseudonyms.within(name), self.downloads.values())
        return self.downloads.setdefault(path, free)

    def _codebook(self, book: Codebook, options: StudyOptions) -> str:
        applied = ("metadata", "worksheet", "coders", "coder_column")
        settings = {name: value for name, value in book.settings.items() if name not in applied}
        if "where" in settings:
            settings["where"] = [self._condition(text, options) for text in settings["where"]]
        book = replace(
            book if self.copies.with_text else without_examples(book), sheets=(), settings=settings
        )
        if (text := codebook_text(book)) not in self.codebooks:
            name = self.codebooks[text] = free_name("data", "codebook.toml", self.codebooks.values())
            (self.copies.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.copies.folder / name).write_text(text, encoding="utf-8")
        return self.codebooks[text]


def _beside(book: Codebook, sheet: str | Path) -> str:
    return str(Path(book.name).parent / sheet)


def spelled(words: Sequence[str]) -> str:
    """Quote for sh. Where double quotes are safe they are used, since Windows' shells take those too."""
    quoted = (
        word if _PLAIN.fullmatch(word) else shlex.quote(word) if re.search(r'["$`\\!]', word) else f'"{word}"'
        for word in words
    )
    return " ".join(["newscoder", *quoted])
