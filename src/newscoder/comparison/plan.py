"""Which rows train, which choose and which test. Every entrant meets the same plan."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from newscoder.core.errors import NewscoderError, count, some
from newscoder.core.variable import MIN_EXAMPLES, code_key
from newscoder.dataset.study import Study
from newscoder.dataset.training_set import study_groups
from newscoder.stats import splits

MAX_CONTEXTS = 50
MAX_FOLDS = 20

_HELD_BACK = 0.2


@dataclass(frozen=True)
class FitRows:
    """One fit. No group has rows on both sides."""

    train: np.ndarray
    scored: np.ndarray


@dataclass(frozen=True)
class Journey:
    """A fit without one context, scored on that context and on unseen rows of the others."""

    train: np.ndarray
    abroad: np.ndarray
    home: np.ndarray

    @property
    def round(self) -> FitRows:
        return FitRows(self.train, np.union1d(self.abroad, self.home))


@dataclass(frozen=True)
class SplitPlan:
    pool: Study
    """The study, and after it the validation and test files. All rows are positions in this."""
    groups: np.ndarray
    final: FitRows
    """The fit that is tested and saved."""
    folds: Sequence[FitRows]
    validation: np.ndarray
    tests: Mapping[str, np.ndarray]
    """By name. The first is the corpus at home."""
    journeys: Mapping[str, Journey]
    design: Sequence[str]
    warnings: Sequence[str]

    @property
    def test(self) -> np.ndarray:
        return next(iter(self.tests.values()))

    @property
    def rounds(self) -> list[FitRows]:
        return [*self.folds, self.final, *(journey.round for journey in self.journeys.values())]


def make_plan(
    study: Study,
    validation: Study | None,
    tests: Mapping[str, Study],
    folds: int | None,
    hold_out: str | None,
    seed: int,
) -> SplitPlan:
    """Split off whichever of the validation and test rows the user did not supply."""
    studies = [study, *([validation] if validation else []), *tests.values()]
    pool = _pooled(studies)
    groups, warnings = study_groups(pool), []
    in_study, *supplied = np.split(
        np.arange(len(groups)), np.cumsum([len(s.documents) for s in studies])[:-1]
    )
    test_rows = dict(zip(tests, supplied[len(supplied) - len(tests) :], strict=True))

    def apart(rows: np.ndarray, others: Sequence[np.ndarray], role: str, files: str) -> np.ndarray:
        shared = np.isin(groups[rows], groups[np.concatenate([in_study[:0], *others])])
        if shared.all():
            raise NewscoderError(
                f"Every {role} text is also in {files}, or shares a group with a text there. "
                "Give files with different texts, whose groups are numbered apart."
            )
        if shared.any():
            warnings.append(
                f"Left out of {role}: {count(int(shared.sum()), 'text')} with a copy, a near copy "
                f"or a text of the same group in {files}."
            )
        return rows[~shared]

    def divide(rows: np.ndarray, *shares: float) -> list[np.ndarray]:
        part_of = splits.split(pool.targets[rows], groups[rows], [1 - sum(shares), *shares], seed)
        return _filled([rows[part_of == part] for part in range(len(shares) + 1)], groups[rows])

    train = apart(in_study, supplied, "training", "the validation or test files")
    chooses = apart(supplied[0], supplied[1:], "validation", "the test files") if validation else None
    if not (validation or folds or tests):
        train, chooses, test_rows["test"] = divide(train, _HELD_BACK * (1 - _HELD_BACK), _HELD_BACK)
    elif not (validation or folds):
        train, chooses = divide(train, _HELD_BACK)
    elif not tests:
        train, test_rows["test"] = divide(train, _HELD_BACK)

    rounds = []
    if folds:
        fold_of = splits.folds(pool.targets[train], groups[train], folds, seed)
        parts = _filled([train[fold_of == fold] for fold in range(folds)], groups[train])
        rounds = [FitRows(np.setdiff1d(train, part), part) for part in parts]
    final = FitRows(train, np.concatenate([*([] if chooses is None else [chooses]), *test_rows.values()]))
    chooses = train if chooses is None else chooses

    journeys = {}
    if hold_out:
        # Home is a part of the study itself, so that a test file's other mix of codes is no part of the drop.
        usable = np.intersect1d(np.union1d(train, chooses), in_study)
        stay, home = divide(usable, _HELD_BACK) if tests else (usable, test_rows["test"])
        for name, abroad in _contexts(study, hold_out, warnings).items():
            others = [rows[~np.isin(groups[rows], groups[abroad])] for rows in (stay, home)]
            if not len(others[0]):
                raise NewscoderError(
                    f'Without "{name}" and the texts that share a group with it, nothing is left to train '
                    "on.",
                    f"Choose another column than {hold_out} for --hold-out.",
                )
            journeys[name] = Journey(others[0], abroad, others[1])

    warnings += _thin_validation(pool.take(chooses), bool(folds))
    plan = SplitPlan(pool, groups, final, rounds, chooses, test_rows, journeys, (), warnings)
    return replace(plan, design=_design(plan, bool(tests), hold_out))


def _pooled(studies: Sequence[Study]) -> Study:
    weights = [np.ones(len(s.documents)) if s.weights is None else s.weights for s in studies]
    return replace(
        studies[0],
        documents=[document for study in studies for document in study.documents],
        targets=np.vstack([study.targets for study in studies]),
        weights=None if all(study.weights is None for study in studies) else np.concatenate(weights),
        marked_variables=(),  # systems are compared on categories alone
        read=studies[0].read.iloc[:0],
    )


def _filled(parts: list[np.ndarray], groups: np.ndarray) -> list[np.ndarray]:
    if not all(map(len, parts)):
        raise NewscoderError(
            f"The texts cannot be split into {len(parts)} parts: copies and rows of one group stay together, "
            f"which leaves {count(len(np.unique(groups)), 'group')}. Code more texts, or use smaller groups."
        )
    return parts


def _thin_validation(validation: Study, has_folds: bool) -> list[str]:
    thin = [variable.name for variable in validation.variables if not validation.is_learnable(variable)]
    advice = "Code more texts." if has_folds else "Use --folds 5."
    warning = (
        f"The validation texts lack {MIN_EXAMPLES} examples of each of two codes for {some(thin, 12)}, "
        f"so the choice of a winner is close to chance. {advice}"
    )
    return [warning] if thin else []


def _contexts(study: Study, column: str, warnings: list[str]) -> dict[str, np.ndarray]:
    """`India` and ` india` are one context, spelled as it first is."""
    spelling: dict[str, str] = {}
    values = np.array([spelling.setdefault(code_key(value), value.strip()) for value in study.column(column)])
    names = sorted(filter(None, spelling.values()), key=str.casefold)
    if not 2 <= len(names) <= MAX_CONTEXTS:
        raise NewscoderError(
            f'"{column}" has {count(len(names), "value")}.',
            f"--hold-out needs a column with 2 to {MAX_CONTEXTS} values, such as the country.",
        )
    if blank := int((values == "").sum()):
        warnings.append(f'"{column}" is blank for {count(blank, "text")}. Those are never held out.')
    return {name: np.flatnonzero(values == name) for name in names}


def _design(plan: SplitPlan, supplied: bool, hold_out: str | None) -> list[str]:
    train, validation = len(plan.final.train), len(plan.validation)
    names = [f"the {len(rows):,} texts of {name}" for name, rows in plan.tests.items()]
    test = names[0] if supplied else f"{len(plan.test):,} test texts"
    sentences = [
        f"Each variable's winner has the best macro-F1 in {len(plan.folds)}-fold cross-validation on "
        f"{train:,} texts. Every entrant was then fitted on all of those, and tested."
        if plan.folds
        else f"Every entrant was fitted on {train:,} texts. Each variable's winner has the best macro-F1 on "
        f"{validation:,} validation texts.",
        f"The saved model is that very fit on {train:,} texts. Its scores and verdicts come from {test}, "
        "which had no part in fitting or choosing.",
    ]
    if names[1:]:
        sentences.append(f"The same fit was also tested on {' and '.join(names[1:])}.")
    if hold_out:
        sentences.append(
            f'For each of the {len(plan.journeys)} values of "{hold_out}", every entrant was fitted again '
            "without it, and scored on it (abroad) and on unseen texts of the other values (at home). "
            "Those fits choose nothing and are not saved."
        )
    return sentences
