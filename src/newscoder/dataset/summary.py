"""The account of a study, in sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping

from newscoder.core.eligibility import implied_condition
from newscoder.core.errors import count, some
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import find_column
from newscoder.core.variable import NOT_CODED
from newscoder.dataset.conditions import parse_condition
from newscoder.dataset.study import Study


def by_reason(left_out: Mapping[str, str]) -> Iterator[str]:
    columns: dict[str, list[str]] = {}
    for column, reason in left_out.items():
        columns.setdefault(reason, []).append(column)
    for reason, names in columns.items():
        yield f"No variable ({reason}): {some(names, 8)}."


def describe(study: Study, roles: list[str], options: StudyOptions, filtered: int) -> Iterator[str]:
    """These lines go into a model's folder, which people pass on, so they name no coder."""
    summary = study.summary
    names = [variable.name for variable in (*study.variables, *study.marked_variables)]
    items, variables = count(len(study.documents), "item"), count(len(names), "variable")
    yield f"{items} and {variables}: {some(names, 12) or 'none'}."
    headers = {role: getattr(options, f"{role}_column", None) for role in roles}
    taken = ", ".join(f"{header} as {role}" if header else role for role, header in headers.items())
    yield f"Columns with a fixed role: {taken}."
    yield from by_reason(summary.left_out)
    if options.where:
        conditions = (_without_names(text, options) for text in options.where)
        yield f"Left out {count(filtered, 'row')} by --where {' and '.join(conditions)}."
    for ids, noun, rest in (
        (summary.texts_without_codes, "text", "without a row of codes"),
        (summary.codes_without_text, "id", "with codes but no text"),
        (summary.empty_texts, "item", "with an empty text"),
    ):
        if ids:
            yield f"Left out {count(len(ids), noun)} {rest}: {some(ids)}."
    if study.codings:
        coders, items = len(study.codings.coders), count(len(study.codings.ids), "item")
        yield f"Several coders ({coders:,} in all) coded {items}."
    if summary.repeats:
        repeats = f"{count(len(summary.repeats), 'id')} more than once ({some(summary.repeats, 10)})"
        yield f"The same coder entered {repeats}. A later row corrects an earlier one."
    if study.machine_targets is not None:
        items = count(int((study.machine_targets != NOT_CODED).any(axis=1).sum()), "item")
        yield f"A machine gave codes to {items}. They are kept apart from people's, and give no score."
    if summary.violations:
        cells = some((f"{len(ids):,} in {name}" for name, ids in summary.violations.items()), 10)
        yield f"Codes that were given although only_if was not met count as not coded: {cells}."
    if summary.ties:
        ties = some((f"{number:,} in {name}" for name, number in summary.ties.items()), 10)
        yield f"Ties between codings count as not coded: {ties}."
    if "group" in roles:
        sizes = Counter(study.column("group"))
        ((name, size),) = sizes.most_common(1)
        yield f'{count(len(sizes), "group")}, of which the largest ("{name}") has {count(size, "item")}.'


def _without_names(text: str, options: StudyOptions) -> str:
    condition = parse_condition(text, options.date_order)
    is_on_coders = find_column(condition.column, ["coder", options.coder_column or "coder"])
    return f"{condition.column}{condition.sign}NAME" if is_on_coders else text


def implied_conditions(study: Study) -> dict[str, str]:
    """By variable, the `only_if` that its blanks follow and the codebook lacks."""
    coded = study.targets != NOT_CODED
    rows = coded.any(axis=1)
    guesses = {
        variable.choice_of or variable.name: implied_condition(
            coded[rows, place], study.variables, study.targets[rows]
        )
        for place, variable in enumerate(study.variables)
        if not (variable.only_if or variable.blank) and not coded[rows, place].all()
    }
    return {name: condition for name, condition in guesses.items() if condition}
