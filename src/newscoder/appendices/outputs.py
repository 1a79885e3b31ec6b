"""Find the outputs of a study, and read what each says of itself."""

import glob
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newscoder.core.api import note_input
from newscoder.core.errors import NewscoderError, some
from newscoder.files.record import read_record, read_sidecar, sha256, sidecar_path
from newscoder.files.study_folder import DATABASE, is_study
from newscoder.study.migrations.results import command_without_record, facts_without_record

ROAD = (
    *("read", "sample", "agreement", "train", "compare", "evaluate", "code", "merge"),
    *("events", "estimate", "regress"),
)
_FACTS = {
    "sample": ["sample.meta.json"],
    "agreement": ["agreement.json"],
    "train": ["report.json"],
    "evaluate": ["report.json"],
    "compare": ["comparison.json", "report.json"],
    "events": ["events.json"],
    "estimate": ["findings.json"],
    "regress": ["regression.json"],
}
"""The JSON files of each kind of output folder."""
_OF_FILES = {"read": "methods", "sample": "methods", "code": "rows", "merge": "merged"}
"""A key in the sidecar of each kind of output file. A table of marks or a sheet beside it has none."""
_PASSED_OVER = (".cells", ".shards", "backups")
_SIDECAR = ".meta.json"


@dataclass(frozen=True)
class Output:
    path: Path
    """Resolved."""
    command: str
    facts: Mapping[str, Any]
    record: Mapping[str, Any] | None

    @property
    def name(self) -> str:
        """A workbench numbers its findings, so their folder is named too."""
        return f"{self.path.parent.name}-{self.path.name}" if self.path.name.isdigit() else self.path.name

    @property
    def time(self) -> str:
        return str((self.record or {}).get("time", ""))

    @property
    def arguments(self) -> Mapping[str, Any]:
        return dict((self.record or {}).get("arguments", {}))

    @property
    def working_folder(self) -> Path:
        home = self.path if self.path.is_dir() else self.path.parent
        return home / (self.record or {}).get("working_folder", "")

    def locate(self, word: str) -> list[Path]:
        """Find the files that a word of its command stood for."""
        path = self.working_folder / Path(word).expanduser()
        matches = glob.glob(os.path.expanduser(word), root_dir=self.working_folder, recursive=True)  # noqa: PTH111, PTH207
        found = [] if path.exists() else sorted(self.working_folder / match for match in matches)
        return [each.resolve() for each in found or [path]]

    def named(self, argument: str) -> list[Path]:
        words = self.arguments.get(argument) or []
        return [path for word in ([words] if isinstance(words, str) else words) for path in self.locate(word)]

    def inputs(self) -> Iterator[tuple[Path, Mapping[str, Any]]]:
        for entry in (self.record or {}).get("inputs", ()):
            if entry.get("path"):
                yield (self.working_folder / entry["path"]).resolve(), entry


def find_outputs(paths: Iterable[str | os.PathLike[str]]) -> tuple[list[Output], list[Path]]:
    """Give the outputs in and behind these paths in the order of their making, and the other files named."""
    found: dict[Path, Output] = {}
    others = []
    for path in (Path(each).expanduser() for each in paths):
        if not path.exists():
            raise NewscoderError(f"{path} does not exist. Give the outputs of the study, or their folder.")
        within = list(_outputs_in(path.resolve()))
        found |= {output.path: output for output in within}
        if not within:
            others.append(path)
    if not found:
        raise NewscoderError(
            f"There is no output of newscoder in {some(others)}.",
            "Give what train, code, estimate or regress wrote with --out, or the folder that holds it.",
        )
    waiting = list(found.values())
    for output in waiting:  # what an output was made from belongs to the study too
        for path, _ in output.inputs():
            earlier = (
                None if path in found else _output(path) or (_output(path.parent) if path.is_file() else None)
            )
            if earlier and earlier.path not in found:
                waiting.append(found.setdefault(earlier.path, earlier))
    return _in_order(found), others


def _in_order(found: Mapping[Path, Output]) -> list[Output]:
    """Records give the time to a second, and within one the inputs go first.

    The same final data in another format are left out, unless something was made from them.
    """
    ordered: dict[Path, Output] = {}
    begun: set[Path] = set()

    def add(output: Output) -> None:
        begun.add(output.path)
        for earlier in (found.get(path) or found.get(path.parent) for path, _ in output.inputs()):
            if earlier and earlier.path not in begun and earlier.time == output.time:
                add(earlier)
        ordered[output.path] = output

    for output in sorted(found.values(), key=lambda each: (each.time, ROAD.index(each.command))):
        add(output)
    used = {path for output in found.values() for path, _ in output.inputs()}
    merges = [output for output in ordered.values() if output.command == "merge"]
    merges.sort(key=lambda output: output.path not in used)
    for place, output in enumerate(merges):
        if output.path not in used and any(
            o.facts["merged"] == output.facts["merged"] for o in merges[:place]
        ):
            del ordered[output.path]
    return list(ordered.values())


def _outputs_in(path: Path) -> Iterator[Output]:
    if path.is_file():
        named = path.with_name(path.name.removesuffix(_SIDECAR))
        yield from filter(None, [_output(named) or _output(path.parent)])
    elif output := _output(path):
        yield output
    elif (read_record(path) or {}).get("command") != "appendix":
        for child in sorted(path.iterdir()):
            is_ours = child.name.endswith(_SIDECAR) or (child.is_dir() and not child.is_symlink())
            if is_ours and not child.name.startswith(".") and not child.name.endswith(_PASSED_OVER):
                yield from _outputs_in(child)


def _output(path: Path) -> Output | None:
    record = read_record(path)
    if path.is_file():
        facts = read_sidecar(path) or {}
        command = record["command"] if record else "code" if "verdicts" in facts else None
        if not command or _OF_FILES.get(command) not in facts:
            return None
        note_input(sidecar_path(path))
        return Output(path, command, facts, record)
    command = record["command"] if record else command_without_record(path)
    if command not in _FACTS:
        return None
    facts = {key: value for name in _FACTS[command] for key, value in _json(path / name).items()}
    return Output(path, command, facts or facts_without_record(path, command), record)


def _json(file: Path) -> dict[str, Any]:
    if not file.is_file():
        return {}
    note_input(file)
    try:
        return dict(json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise NewscoderError(f"{file} is damaged. Make {file.parent.name} again.") from error


def studies_of(outputs: Iterable[Output]) -> list[Path]:
    paths = (path for output in outputs for path, _ in output.inputs())
    folders = (path.parent if path.name == DATABASE else path for path in paths)
    return list(filter(is_study, dict.fromkeys(folders)))


def changed_inputs(output: Output, outputs: Sequence[Output]) -> list[str]:
    """Name the inputs that have changed since. A study's database changes with every visit."""
    times = {each.path: each.time for each in outputs}
    return [
        path.name
        for path, entry in output.inputs()
        if (
            sha256(path) != entry["sha256"]
            if path.is_file() and path.name != DATABASE
            else times.get(path, "") > output.time
        )
    ]


def out_of_date(outputs: Sequence[Output]) -> Iterator[str]:
    """A sample is never out of date: a study goes on by replacing the model that it was drawn with."""
    for output in (output for output in outputs if output.command != "sample"):
        if names := [name for name in changed_inputs(output, outputs) if not name.endswith(_SIDECAR)]:
            cause = f"{output.name} was made from an earlier version of {some(names)}."
            yield f"{cause} Run {output.command} again."
