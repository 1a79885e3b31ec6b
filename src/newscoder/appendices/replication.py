"""The replication folder: codes without texts, the commands, hashes, versions and a script for R."""

import hashlib
import platform
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from importlib.resources import files
from pathlib import Path

import pandas as pd

from newscoder.appendices.commands import ON_CODES, Commands, spelled
from newscoder.appendices.copies import Copies
from newscoder.appendices.human_codes import HumanCodes
from newscoder.appendices.outputs import Output, changed_inputs
from newscoder.appendices.verification import verify
from newscoder.core.errors import NewscoderError
from newscoder.core.options import ReadOptions, StudyOptions
from newscoder.core.run import filtering, track
from newscoder.core.variable import Variable
from newscoder.files.sources import documents_of
from newscoder.files.study_folder import is_study
from newscoder.files.tables import write_table
from newscoder.pages.page import render
from newscoder.regression.formula import parse_formula

_RESULT_TABLES = (
    "estimates",
    "means",
    "differences",
    "trends",
    "coefficients",
    "marginal_effects",
    "effects",
    "counts",
    "tests",
)
_FOLDERS = re.compile(r"(?:[A-Za-z]:)?[\\/]\S*[\\/]")
_REQUIREMENT = re.compile(r"""([\w.-]+)(?:.*extra == ['"]([\w-]+))?""")


class Replication:
    def __init__(
        self,
        outputs: Sequence[Output],
        codes: HumanCodes,
        variables: Sequence[Variable],
        folder: Path,
        with_text: bool,
    ) -> None:
        self.outputs, self.folder = outputs, folder
        needed = [variable.name for variable in variables]
        needed += [name for output in outputs for name in _columns_named(output)]
        counted = list(_counted_passages(outputs, variables))
        self.copies = Copies(folder, needed, counted, with_text, codes.pseudonyms)
        self.commands = Commands(outputs, self.copies, codes)
        self.gaps: list[str] = []
        """What the folder lacks, in sentences."""
        self.verified: list[str] = []
        """The outputs whose figures were found again from the folder."""

    def write(self) -> None:
        self.folder.mkdir()
        # What there is to say of the files was said when they were used.
        with filtering(lambda message: False):
            for output in self.outputs:
                if output.command == "sample" and "members" in output.facts:
                    self.copies.draw(output.facts["draw"] | {"members": output.facts["members"]})
            scripts = self._scripts()
            for output in self.outputs:
                self._copy_results(output)
            texts = self._hash_texts()
            self._copy_texts()
        for name, lines in scripts.items():
            self._text(name, "\n".join(["#!/bin/sh", "# Run this inside its folder.", "set -e", *lines, ""]))
        self._text("requirements.txt", "".join(f"{line}\n" for line in _versions()))
        self._text("load.R", _template("load.R"))
        if texts:
            self._text("check_texts.py", _template("check_texts.py.txt"))
        digests = {path: entry["sha256"] for output in self.outputs for path, entry in output.inputs()}
        readme = render(
            "appendices/templates/README.md",
            scripts=scripts,
            tables=self.copies.dropped,
            downloads={
                name: path.is_file() and digests.get(path) for path, name in self.commands.downloads.items()
            },
            texts=texts,
            with_text=self.copies.with_text,
            verified=self.verified,
            gaps=self.gaps,
            python=platform.python_version(),
            versions=sorted({output.record["version"] for output in self.outputs if output.record}),
        )
        self._text("README.md", readme)

    def _scripts(self) -> dict[str, list[str]]:
        scripts: dict[str, list[str]] = {"estimates.sh": [], "study.sh": []}
        for output in track(self.outputs, "Repeating the estimates"):
            ending = ["--out", self.commands.reruns[output.path], "--force"]
            try:
                line = spelled([*self.commands.words(output, from_codes=False), *ending])
                if output.command == "sample" and changed_inputs(output, self.outputs):
                    line = "# Drawn from files that were since replaced: " + " ".join(line.splitlines())
                scripts["study.sh"].append(line)
                if output.command in ON_CODES:
                    verify(output, words := self.commands.words(output, from_codes=True), self.folder)
                    scripts["estimates.sh"].append(spelled([*words, *ending]))
                    self.verified.append(self.copies.pseudonyms.within(output.name))
            except NewscoderError as error:
                cause = _FOLDERS.sub("", error.cause).rstrip(".")
                gap = f"The replication folder cannot repeat {output.name}: {cause}."
                self.gaps.append(self.copies.pseudonyms.within(gap))
        return {name: lines for name, lines in scripts.items() if lines}

    def _copy_results(self, output: Output) -> None:
        if output.command in ("code", "merge"):
            self.copies.archive(output.path, StudyOptions())
        if output.command == "events":
            for name in ("events.csv", "reports.csv"):
                self.copies.archive(output.path / name, StudyOptions())
        for file in (output.path / f"{name}.csv" for name in _RESULT_TABLES):
            if output.command in ("estimate", "regress", "events") and file.is_file():
                target = self.folder / "results" / self.commands.reruns[output.path].partition("/")[2]
                target.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target / file.name)

    def _hash_texts(self) -> int:
        """Two downloads of the same articles never have the same bytes, so each text gets a hash too."""
        hashes: dict[tuple[str, str], None] = {}
        for command, argument in (("code", "source"), ("read", "out"), ("train", "study")):
            for output in [output for output in self.outputs if output.command == command and not hashes]:
                given = {k: v for k, v in output.arguments.items() if k in vars(ReadOptions())}
                options = ReadOptions() if command == "read" else replace(ReadOptions(**given), metadata=None)
                with suppress(NewscoderError):
                    documents = documents_of(output.named(argument), options)
                    hashes |= dict.fromkeys((d.id, _text_hash(d.text)) for d in documents if d.text.strip())
        if hashes:
            table = pd.DataFrame(list(hashes), columns=["id", "sha256"])
            write_table(self.folder / "text_hashes.csv", [table])
        else:
            self.gaps.append("The replication folder has no hashes of the texts, as no record leads to them.")
        return len(hashes)

    def _copy_texts(self) -> None:
        for path, name in self.commands.downloads.items() if self.copies.with_text else ():
            (target := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            if is_study(path):
                rows = ({"id": d.id, **d.meta, "text": d.text} for d in documents_of([path], ReadOptions()))
                write_table(target, [pd.DataFrame(rows, dtype=object).fillna("")])
            elif path.is_dir() and not self.folder.resolve().is_relative_to(path):
                shutil.copytree(path, target)
            elif path.is_file():
                shutil.copyfile(path, target)
            else:
                self.gaps.append(f"The replication folder lacks {name}, which could not be copied.")

    def _text(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8", newline="\n")


def _columns_named(output: Output) -> Iterator[str]:
    """Give the columns that an analysis is about, or by which it groups its items."""
    by = output.arguments.get("by") or ()
    yield from [by] if isinstance(by, str) else by
    yield from filter(None, map(output.arguments.get, ("cluster", "group_column", "weight")))
    if output.command in ("agreement", "estimate"):
        yield from output.facts.get("variables", ())
    if output.command == "regress":
        formula = parse_formula(output.facts["formula"])
        yield from (*formula.columns, *formula.fixed_effects)


def _counted_passages(
    outputs: Sequence[Output], variables: Sequence[Variable]
) -> Iterator[tuple[Variable, set[str]]]:
    """Give each variable of passages with the wordings that have a share, or that name a group."""
    rows = [row for output in outputs if output.command == "estimate" for row in output.facts["estimates"]]
    for name, variable in {v.name: v for v in variables if v.kind == "passage"}.items():
        wordings = {row["code"] for row in rows if row["variable"] == name}
        wordings |= {row["by"][name] for row in rows if name in row.get("by", ())}
        if wordings:
            yield variable, wordings


def _text_hash(text: str) -> str:
    """As `check_texts.py` has it."""
    return hashlib.sha256("".join(text.casefold().split()).encode(errors="replace")).hexdigest()


def _template(name: str) -> str:
    return (files("newscoder.appendices") / "templates" / name).read_text("utf-8")


def _versions() -> Iterator[str]:
    """Pin newscoder and its requirements. Those of an extra are only noted, since few studies need them."""
    wanted = filter(None, map(_REQUIREMENT.match, ["newscoder", *(metadata.requires("newscoder") or ())]))
    for name, extra in (match.groups("") for match in wanted):
        with suppress(metadata.PackageNotFoundError):
            if not extra.startswith("test"):
                pin = f"{name}=={metadata.version(name).partition('+')[0]}"
                yield f"# {pin}, of the extra {extra}" if extra else pin
