"""Problems with the codes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from newscoder.auditing.result import Problem
from newscoder.auditing.structure import listing_several
from newscoder.core.codes import as_number
from newscoder.core.errors import count, some
from newscoder.core.variable import MIN_EXAMPLES, MISSING, NOT_CODED, Variable, code_key
from newscoder.dataset.study import Study

FEW_EXAMPLES = 20
"""Below this, a code's recall is uncertain by more than about 20 points."""

_MEANS_MISSING = re.compile(r"-?9{2,}|-[1789]|-?9[78]|-77|n/?a|n\.a\.|nan|null|missing|#n/a|k\.a\.|[-.?]+")


def typos(study: Study) -> Iterator[Problem]:
    for variable, rows in _as_typed(study):
        counts = {code: int(marked.sum()) for code, marked in rows.items()}
        for code in rows:
            if counts[code] and (found := _suspicion(variable, code, counts)):
                kind, reason, advice = found
                ids = _ids(study, rows[code])
                message = (
                    f'{variable.name} has "{code}" in {count(len(ids), "item")} ({some(ids)}), {reason}.'
                )
                yield Problem(kind, message, advice, ids, [variable.name])


def _as_typed(study: Study) -> Iterator[tuple[Variable, dict[str, np.ndarray]]]:
    """Give each column of the sheet, and mark the items of each code. A combination of codes is no typo."""
    choices: dict[str, dict[str, np.ndarray]] = {}
    for variable, column in zip(study.variables, study.targets.T, strict=True):
        if variable.choice_of:
            choices.setdefault(variable.choice_of, {})[variable.choice_codes[0]] = column == 1
        elif variable.name not in listing_several(study):
            yield variable, {code: column == position for position, code in enumerate(variable.codes)}
    for name, rows in choices.items():
        yield Variable(name, tuple(rows), missing=MISSING, multiple=True), rows


def _ids(study: Study, rows: np.ndarray) -> list[str]:
    return [study.documents[row].id for row in np.flatnonzero(rows).tolist()]


def _suspicion(variable: Variable, code: str, counts: Mapping[str, int]) -> tuple[str, str, str] | None:
    others = [other for other in counts if other != code and counts[other]]
    negatives = any(other.startswith("-") for other in others)
    on_a_scale = code == "-1" and (negatives or "0" in others or len(others) == 1)
    if variable.level == "interval":
        if not _is_far_out(code, others):
            return None
        advice = 'Correct it in the sheet or, if it means "not coded", list it in the codebook under missing.'
        return "typo", "which lies far outside the scale, and would move its mean", advice
    if _MEANS_MISSING.fullmatch(code_key(code)) and not on_a_scale:
        flags = " ".join(f'--missing="{gap}"' for gap in (*variable.missing, code))
        return (
            "missing_code",
            'which may mean "not coded"',
            f"If so, add {flags}. Else it is learned as a code.",
        )
    common = [other for other in others if counts[other] >= max(5 * counts[code], MIN_EXAMPLES)]
    if code in variable.code_labels or not common:
        return None
    advice = "Correct it in the sheet. Else it is learned as a code of its own."
    # frame1 is no typo of frame2.
    spelled = {
        code_key(other): other
        for other in common
        if _letters(other) != _letters(code) or code_key(other).isalpha()
    }
    if as_number(code) is None and (close := get_close_matches(code_key(code), spelled, n=1, cutoff=0.65)):
        return "typo", f'which looks like a typo of "{spelled[close[0]]}"', advice
    if (
        not variable.multiple
        and counts[code] <= max(2, sum(counts.values()) / 100)
        and _stands_apart(code, counts[code], common, others)
    ):
        return "typo", f"which looks like a typo beside {some(common)}", advice
    return None


def _is_far_out(code: str, others: Sequence[str]) -> bool:
    number, *scale = (as_number(each) or 0 for each in (code, *others))
    return len(scale) > 2 and max(number - max(scale), min(scale) - number) > 2 * (max(scale) - min(scale))


def _letters(code: str) -> str:
    return re.sub(r"\d", "", code_key(code))


def _stands_apart(code: str, times: int, common: Sequence[str], others: Sequence[str]) -> bool:
    """Is it a word among numbers, a number among words, or a number off the scale?"""
    number, usual = as_number(code), [value for value in map(as_number, common) if value is not None]
    if number is None:
        return len(usual) == len(common) or (len(code) == 1 and min(map(len, common)) > 1)
    if not usual or (len(common) == len(others) == 2 and times <= 2):
        return True
    scale = [value for value in map(as_number, others) if value is not None]
    widest_step = max([1.0, *np.diff(sorted(usual))])
    off_scale = not min(usual) <= number <= max(usual) and min(abs(number - v) for v in scale) > widest_step
    return off_scale or (not number.is_integer() and all(value.is_integer() for value in scale))


def rare_variables(study: Study) -> Iterator[Problem]:
    skipped, thin = {}, {}
    for variable in study.variables:
        counts = study.counts(variable)
        if not study.is_learnable(variable):
            skipped[variable.name] = int(np.sort(np.r_[0, 0, counts])[-2])
        elif (fewest := int(counts[counts > 0].min())) < FEW_EXAMPLES:
            thin[variable.name] = fewest
    for kind, found, what, advice in (
        (
            "too_rare",
            skipped,
            f"too rare to learn, without {MIN_EXAMPLES} examples of each of two codes",
            "Training skips such a variable. Code more texts with the rare code, or merge it into another "
            "with recode in the codebook.",
        ),
        (
            "few_examples",
            thin,
            f"with a code of under {FEW_EXAMPLES} examples",
            "Expect wide intervals. Merge rare codes with recode in the codebook, or train once and let "
            "sample --for training find more.",
        ),
    ):
        if found:
            examples = some((f"{name} ({number})" for name, number in found.items()), 12)
            yield Problem(
                kind, f"{count(len(found), 'variable')} {what}: {examples}.", advice, (), list(found)
            )


def blank_rows(study: Study) -> Iterator[Problem]:
    asked = [not variable.only_if for variable in study.variables]
    codes = (
        study.targets if study.machine_targets is None else np.maximum(study.targets, study.machine_targets)
    )
    blank = codes[:, np.array(asked, dtype=bool)] == NOT_CODED
    usually_coded = blank[:, blank.mean(axis=0) <= 0.5]
    # A tick box is never blank, even in a row that was skipped, so the others also count on their own.
    can_be_blank = usually_coded[:, usually_coded.mean(axis=0) >= 0.02]
    gaps = can_be_blank.sum(axis=1)
    rows = 2 * usually_coded.sum(axis=1) > usually_coded.shape[1]
    rows |= (gaps >= 5) & (gaps > 0.75 * can_be_blank.shape[1])
    if rows.any() and blank.shape[1] > 1:
        ids = _ids(study, rows)
        flags = " ".join(f'--where "{condition}"' for condition in _conditions(study, rows))
        yield Problem(
            "blank_rows",
            f"{count(len(ids), 'row')} blank on most variables, tick boxes aside: {some(ids)}.",
            'If these items were excluded or left unfinished, their other cells may read as "no". '
            + (
                f"Most share a code, so {flags} leaves them out." if flags else "Delete them, or use --where."
            ),
            ids,
        )


def _conditions(study: Study, rows: np.ndarray) -> list[str]:
    """Find the few values that single out these rows, as "excluded = 1" would."""
    table = pd.DataFrame([document.meta for document in study.documents], dtype=object).fillna("")
    columns = {str(name): cells.to_numpy() for name, cells in table.items()}
    for place, variable in enumerate(study.variables):
        columns[variable.name] = np.array([*variable.codes, ""], object)[study.targets[:, place]]
    marks = {
        f"{name}!={value}": cells == value
        for name, cells in columns.items()
        if len(values := set(cells) - {""}) <= 3
        for value in sorted(values)
        if rows[cells == value].mean() >= 0.9
    }
    left, chosen = rows.copy(), []
    for condition, marked in sorted(marks.items(), key=lambda mark: -mark[1].sum()):
        if (left & marked).sum() > max(1, rows.sum() / 10):
            chosen.append(condition)
            left &= ~marked
    return chosen if left.sum() < rows.sum() / 2 else []


def codings(study: Study) -> Iterator[Problem]:
    is_refused = any(doubt.kind == "repeated_rows" for doubt in study.summary.doubts)
    if (repeats := study.summary.repeats) and not is_refused:
        yield Problem(
            "repeated_ids",
            f"One coder entered {count(len(repeats), 'id')} more than once: {some(repeats)}.",
            "The later row counts, as a correction. Correct a mistyped id. If several people coded, give "
            "--coder-column.",
            repeats,
        )
    if ties := study.summary.ties:
        yield Problem(
            "ties",
            f"Codings are tied in {count(sum(ties.values()), 'cell')}, in {some(ties)}.",
            "A tie counts as not coded. Run agreement with --out, and settle each in the table that it "
            "writes.",
            (),
            list(ties),
        )
