"""A cell is one fit with its predictions. Finished ones lie on disk as plain data, so a run can resume."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from newscoder.balancing import make_balancer
from newscoder.comparison.plan import FitRows, SplitPlan
from newscoder.core.context import Context
from newscoder.core.errors import NewscoderError
from newscoder.core.hints import Hints
from newscoder.core.prediction import HintTrace, Prediction
from newscoder.core.recipe import Cleaning, Recipe
from newscoder.core.settings import adapter, setting_names
from newscoder.core.training_set import CodedSentences, TrainingLog, TrainingSet
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.dataset.training_set import training_set
from newscoder.files.output import replacing
from newscoder.model.parts import read_part, write_part
from newscoder.systems import make_system, system_class
from newscoder.systems.part import Part, fit_part
from newscoder.text.text import Text
from newscoder.training.hints import with_hints

FORMAT = 2
_CELL_NAME = re.compile(r"[0-9a-f]{16}|\.[0-9a-f]{16}\..+")
"""A key, or the scratch folder that a killed run left while it wrote one."""
_LOGS = adapter(dict[str, TrainingLog])


@dataclass(frozen=True, eq=False)
class Cell:
    recipe: Recipe
    round: FitRows
    columns: Sequence[int]
    folder: Path

    @property
    def finished(self) -> bool:
        return (self.folder / "logs.json").is_file()


@dataclass(frozen=True)
class GivenCodes:
    """What one fit, or all folds together, said of one variable."""

    codes: np.ndarray
    """For every row of the pool, with `NOT_CODED` where it was not asked."""
    log: TrainingLog = field(default_factory=TrainingLog)
    error: str | None = None


class Cells:
    def __init__(
        self,
        plan: SplitPlan,
        sentences: CodedSentences | None,
        context: Context,
        folder: Path,
        hints: Sequence[Hints] = (),
    ) -> None:
        self.plan, self.context, self.folder = plan, context, folder
        self.errors: dict[Path, str] = {}
        self._sentences, self._hints, self._hints_key = sentences, hints, _key(repr(hints))
        self._data: dict[Cleaning, TrainingSet] = {}
        pool = plan.pool
        extra = sentences and (
            [text.original for text in sentences.texts],
            sentences.targets,
            sentences.documents,
        )
        texts = [document.with_headline for document in pool.documents]
        variables = list(map(_without_ids, pool.variables))
        passages = pool.marks[["id", "variable", "start", "end"]].to_json()
        self._study_key = _key(
            FORMAT, context.seed, texts, variables, pool.targets, plan.groups, extra, passages
        )

    def data(self, cleaning: Cleaning) -> TrainingSet:
        if cleaning not in self._data:
            data = _cleaned(self.plan, self._sentences, cleaning)
            self._data[cleaning] = with_hints(data, self._hints) if self._hints else data
        return self._data[cleaning]

    def of(self, recipe: Recipe, round: FitRows) -> list[Cell]:
        """One fit serves all variables. A slow system gets one for each, so that less is lost at a stop."""
        columns = list(range(len(self.plan.pool.variables)))
        shares = [[column] for column in columns] if system_class(recipe.system).slow else [columns]
        study = (self._study_key, self._hints_key, recipe.ask) if recipe.hints else self._study_key
        key = study, asdict(recipe), _file_versions(recipe), round.train, round.scored
        return [Cell(recipe, round, share, self.folder / _key(*key, share)) for share in shares]

    def seconds(self, cell: Cell) -> float:
        return make_system(cell.recipe).seconds(self._training_set(cell), self.context)

    def run(self, cell: Cell) -> None:
        """Fit, predict and keep. A failure is noted, and stops no other cell."""
        try:
            part = fit_part(cell.recipe, self._training_set(cell), self.context)
            texts = self.data(cell.recipe.cleaning).texts
            found = part.predict([texts[row] for row in cell.round.scored], self.context)
        except Exception as error:  # whatever one system raises, the others' hours of work must survive it
            self.fail([cell], error)
            return
        with replacing(cell.folder) as folder:
            folder.mkdir()
            arrays = [(found[v.name].codes, found[v.name].probabilities) for v in part.variables]
            traces: dict[str, Any] = {
                f"{kind}_{n}": array
                for n, variable in enumerate(part.variables)
                if (trace := found[variable.name].trace)
                for kind, array in vars(trace).items()
            }
            np.savez(folder / "predictions.npz", *(array for pair in arrays for array in pair), **traces)
            (folder / "logs.json").write_bytes(_LOGS.dump_json(dict(part.logs)))
            if cell.round is self.plan.final:
                (folder / "part").mkdir()
                write_part(part, folder / "part")

    def fail(self, cells: Sequence[Cell], error: Exception) -> None:
        reason = str(error) if isinstance(error, NewscoderError) else f"{type(error).__name__}: {error}"
        self.errors |= {cell.folder: reason for cell in cells}

    def answers(self, recipe: Recipe, rounds: Sequence[FitRows]) -> list[GivenCodes]:
        """Gather, for each variable, the codes given in rounds that score different rows."""
        pool = self.plan.pool
        answers = [
            GivenCodes(np.full(len(pool.documents), NOT_CODED, dtype=np.int16)) for _ in pool.variables
        ]
        for cell in (cell for round in rounds for cell in self.of(recipe, round)):
            error = self.errors.get(cell.folder)
            predictions, logs = ({}, {}) if error else self.read(cell)
            for column in cell.columns:
                name, answer = pool.variables[column].name, answers[column]
                if not error:
                    answer.codes[cell.round.scored] = predictions[name].codes
                answers[column] = GivenCodes(answer.codes, logs.get(name, answer.log), answer.error or error)
        return answers

    def read(self, cell: Cell) -> tuple[dict[str, Prediction], Mapping[str, TrainingLog]]:
        names = [self.plan.pool.variables[column].name for column in cell.columns]
        try:
            with (cell.folder / "predictions.npz").open("rb") as file, np.load(file) as arrays:
                found = {
                    name: Prediction(
                        arrays[f"arr_{2 * n + 1}"], arrays[f"arr_{2 * n}"], trace=_trace(arrays, n)
                    )
                    for n, name in enumerate(names)
                }
            return found, _LOGS.validate_json((cell.folder / "logs.json").read_bytes())
        except Exception as error:  # a broken archive can fail in zipfile, zlib or NumPy
            raise NewscoderError(f"The kept work in {cell.folder} is damaged. Delete that folder.") from error

    def part(self, cell: Cell) -> Part:
        """Give a final cell's fit. One that lost in an earlier run with other entrants is fitted again."""
        if not (cell.folder / "part").is_dir():
            self.run(cell)
            if error := self.errors.get(cell.folder):
                raise NewscoderError(f"The winner {cell.recipe.system} could not be fitted again: {error}")
        return read_part(cell.folder / "part")

    def forget_fit(self, cell: Cell) -> None:
        """Free the disk of a fit that has lost. Its predictions stay."""
        shutil.rmtree(cell.folder / "part", ignore_errors=True)

    def clear(self) -> None:
        """Delete the cells, and their folder unless a user keeps something else in it."""
        for path in self.folder.iterdir():
            if _CELL_NAME.fullmatch(path.name):
                shutil.rmtree(path, ignore_errors=True)
        with suppress(OSError):
            self.folder.rmdir()

    def _training_set(self, cell: Cell) -> TrainingSet:
        data = self.data(cell.recipe.cleaning).take(cell.round.train)
        sentences = data.sentences if system_class(cell.recipe.system).uses_sentences else None
        return replace(
            data,
            variables=[data.variables[column] for column in cell.columns],
            targets=data.targets[:, cell.columns],
            sentences=sentences and replace(sentences, targets=sentences.targets[:, cell.columns]),
        )


def _cleaned(plan: SplitPlan, sentences: CodedSentences | None, cleaning: Cleaning) -> TrainingSet:
    if sentences:
        sentences = replace(sentences, texts=[Text(text.original, cleaning) for text in sentences.texts])
    return replace(training_set(plan.pool, cleaning, plan.groups), sentences=sentences)


def _trace(arrays: Mapping[str, np.ndarray], number: int) -> HintTrace | None:
    names = [f"{kind}_{number}" for kind in setting_names(HintTrace)]
    return HintTrace(*(arrays[name] for name in names)) if names[0] in arrays else None


def _file_versions(recipe: Recipe) -> list[tuple[int, int]]:
    """A setting may name a file of vectors or a thesaurus. Once that changes, old cells no longer count."""
    values = [*vars(make_system(recipe)).values(), *vars(make_balancer(recipe)).values()]
    paths = [Path(value) for value in values if isinstance(value, str) and value and Path(value).exists()]
    files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.is_file()]


def _without_ids(variable: Variable) -> dict[str, Any]:
    return asdict(replace(variable, id="", code_ids={}))


def _key(*pieces: object) -> str:
    plain = json.dumps(pieces, sort_keys=True, default=np.ndarray.tolist)
    return xxhash.xxh3_64_hexdigest(plain.encode())
