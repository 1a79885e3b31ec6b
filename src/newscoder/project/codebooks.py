"""The codebook's versions. Each change adds one, and the earlier ones stay as they were.

Answers point to the identities of variables and codes, so they follow when those are renamed or renumbered.
"""

import re
import sqlite3
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from newscoder.core.codebook import Codebook, merged
from newscoder.core.document import COMMENT, RESERVED_COLUMNS
from newscoder.core.eligibility import condition_of, parent_of
from newscoder.core.errors import NewscoderError, some
from newscoder.core.sheet import column_key, find_column
from newscoder.core.variable import Variable
from newscoder.files.codebook import codebook_text, read_codebook
from newscoder.project import removals
from newscoder.project.project import Project
from newscoder.study.identities import matched_codes
from newscoder.study.store.cells import codes_on_offer
from newscoder.study.store.database import now
from newscoder.study.store.reading import parsed

MAX_VARIABLES, MAX_CODES = 500, 1000
"""Beyond these, the coding screen is too slow to use."""

_MAX_BYTES = 5 * 10**6


def latest_version(project: Project) -> int:
    return project.value("SELECT max(version) FROM codebooks") or 0


def latest(project: Project) -> Codebook:
    return at(project, latest_version(project))


def at(project: Project, version: int) -> Codebook:
    return parsed(text_at(project, version))


def text_at(project: Project, version: int) -> str:
    return project.value("SELECT toml FROM codebooks WHERE version = ?", [version]) or ""


def history(project: Project) -> list[sqlite3.Row]:
    return project.all("SELECT version, note, time FROM codebooks ORDER BY version DESC")


def find(book: Codebook, name: str) -> Variable:
    if found := [variable for variable in book.variables if variable.name == name]:
        return found[0]
    raise NewscoderError(f'The codebook has no variable "{name}".')


def by_identity(book: Codebook) -> dict[str, Variable]:
    return {variable.identity: variable for variable in book.variables}


def labels_of(variable: Variable) -> dict[str, str]:
    """Give every code that a coder can choose, with its label if it has one."""
    labels = {**variable.code_labels, **variable.uncodable}
    if variable.kind == "category" and not variable.codes:
        labels |= {"0": "no", "1": "yes"}
    return {code: labels.get(code, "") for code in codes_on_offer(variable)}


def answers_given(project: Project, variable: Variable) -> int:
    query = "SELECT count(*) FROM answers JOIN work ON id = assignment_id WHERE variable = ?"
    return int(project.value(query, [variable.identity]))


def meaning(book: Codebook, variable: Variable) -> dict[str, object]:
    """Give what a coder goes by. Examples only illustrate it, and a labelled code's number is just a key."""
    words = {
        variable.code_id(code): label or code in variable.missing or code
        for code, label in labels_of(variable).items()
    }
    condition = None
    if parent := parent_of(variable, book.variables):
        sign, codes = _named_codes(variable, parent)
        condition = parent.identity, sign, set(map(parent.code_id, codes))
    return {
        "question": variable.label,
        "definition": variable.definition,
        "codes": (words, variable.multiple),
        "definitions of codes": {variable.code_id(c): text for c, text in variable.code_definitions.items()},
        "condition": condition,
        "notes": book.notes.get(variable.name, ""),
    }


def _named_codes(variable: Variable, parent: Variable) -> tuple[str, list[str]]:
    """Put a condition as "=" or "!=" and a list of the parent's codes."""
    condition, joined = condition_of(variable), merged(parent)
    joined = joined if joined.codes else replace(joined, codes=codes_on_offer(parent))
    is_negated = condition.sign == "!="
    places = (replace(condition, sign="=") if is_negated else condition).positions(joined)
    return "!=" if is_negated else "=", [joined.codes[place] for place in places]


def check_size(variables: int, codes: int = 0) -> None:
    if variables > MAX_VARIABLES:
        raise NewscoderError(
            f"That would make {variables:,} variables, and a study has room for {MAX_VARIABLES}. "
            "A question with many answers to tick can be one variable."
        )
    if codes > MAX_CODES:
        raise NewscoderError(
            f"A variable has room for {MAX_CODES:,} codes, and this has {codes:,}. "
            "Make it a place or free text."
        )


def read_file(path: Path) -> Codebook:
    """A file that is far too long for a study is refused before its conditions are checked."""
    if path.suffix.lower() != ".qdpx" and path.stat().st_size > _MAX_BYTES:
        raise NewscoderError(
            f"{path.name} has over {_MAX_BYTES // 10**6} MB, which is too much for a codebook."
        )
    check_size(len(set(re.findall(rb"(?m)^\[variables\.([\w-]+)\]", path.read_bytes()[:_MAX_BYTES]))))
    return read_codebook(path)


def save(project: Project, book: Codebook, note: str) -> None:
    """Add a version, unless nothing differs. A codebook that `train` would refuse is refused here."""
    check_size(len(book.variables), max((len(variable.codes) for variable in book.variables), default=0))
    text = codebook_text(book)
    book = parsed(text)
    if book.variables:
        book.defined_variables()
    for variable in book.marked_variables:
        if variable.only_if and not parent_of(variable, book.variables):
            raise NewscoderError(f'The condition of "{variable.name}" names no variable of the codebook.')
    with project.transaction():
        old = latest(project)
        if text == codebook_text(old):
            return
        before = {variable.identity: meaning(old, variable) for variable in old.variables}
        changed = [v.identity for v in book.variables if before.get(v.identity) != meaning(book, v)]
        version = project.run(
            "INSERT INTO codebooks (toml, note, time) VALUES (?, ?, ?)", [text, note, now()]
        )
        # While nobody has coded anything, a change needs no review.
        reviewed = 0 if project.one("SELECT 1 FROM answers LIMIT 1") else version
        project.run_many(
            "INSERT OR REPLACE INTO meanings VALUES (?, ?, ?)",
            [(each, version, reviewed) for each in changed],
        )


def adopt(project: Project, other: Codebook, note: str) -> None:
    """Take another codebook's variables. Those of the same name are replaced, and the rest of ours stay.

    Its `[study]` table and its identities are left behind, since those belong to other files.
    """
    check_size(len(other.variables))
    with project.transaction():
        book = latest(project)
        variables = {column_key(variable.name): variable for variable in book.variables}
        notes, taken = dict(book.notes), {column_key(variable.name) for variable in other.variables}
        for variable in other.variables:
            _check_name(variable.name)
            old = variables.get(key := column_key(variable.name))
            if old and not variable.codes and variable.kind == old.kind:
                variable = _with_codes_of(old, variable)
            new = _identified(project, replace(variable, name=old.name if old else variable.name), old)
            if old:
                variables |= {k: _following(v, old, new) for k, v in variables.items() if k not in taken}
            variables[key], notes[new.name] = new, other.notes.get(variable.name, "")
        save(project, Codebook(tuple(variables.values()), notes=notes), note)


def _with_codes_of(old: Variable, variable: Variable) -> Variable:
    return replace(
        variable,
        codes=old.codes,
        code_labels=old.code_labels,
        code_definitions=old.code_definitions,
        examples=variable.examples or old.examples,
        multiple=old.multiple,
    )


def put(
    project: Project,
    variable: Variable,
    notes: str,
    *,
    is_new: bool,
    old_name: str = "",
    rows: Mapping[str, str] | None = None,
) -> None:
    """Add or replace one variable. `rows` has the earlier spelling of each code that was edited in place."""
    _check_name(variable.name)
    with project.transaction():
        book = latest(project)
        old = None if is_new else find(book, old_name or variable.name)
        if taken := find_column(variable.name, (each.name for each in book.variables if each is not old)):
            raise NewscoderError(f'The codebook has a variable "{taken}" already.')
        new = _identified(project, variable, old, rows)
        if old is None:
            variables, note = [*book.variables, new], f"Added {new.name}"
        else:
            new = _settings_following(old, new)
            variables = [new if each is old else _following(each, old, new) for each in book.variables]
        changed = Codebook(tuple(variables), notes={**book.notes, new.name: notes})
        if old is not None:
            before, after = meaning(book, old), meaning(changed, new)
            aspects = ", ".join(aspect for aspect in after if after[aspect] != before[aspect])
            note = f"Changed the {aspects} of {new.name}" if aspects else f"Edited {new.name}"
            if new.name != old.name:
                note += f", which was called {old.name}"
        save(project, changed, note)


def _identified(
    project: Project, variable: Variable, old: Variable | None, rows: Mapping[str, str] | None = None
) -> Variable:
    """Give a variable the identities that it continues. What is new gets one that nothing has had."""
    version = latest_version(project) + 1
    if old is None:
        is_used = project.one("SELECT 1 FROM meanings WHERE variable = ?", [variable.name])
        return replace(variable, id=f"{variable.name}@{version}" if is_used else "", code_ids={})
    if (old.kind, old.per) != (variable.kind, variable.per):
        if answers_given(project, old):
            raise NewscoderError(
                f'"{old.name}" has been coded, so its kind and what it is asked for cannot change. '
                "Add a new variable, and delete this one."
            )
        return replace(variable, id=f"{variable.name}@{version}", code_ids={})
    earlier = matched_codes(labels_of(old), labels_of(variable), rows)
    ids = {
        code: old.code_id(earlier[code]) if code in earlier else f"{code}@{version}"
        for code in codes_on_offer(variable)
    }
    return replace(
        variable,
        id="" if old.identity == variable.name else old.identity,
        code_ids={code: identity for code, identity in ids.items() if identity != code},
    )


def _new_spellings(old: Variable, new: Variable) -> dict[str, str | None]:
    """Give what has become of the codes that were respelled, or None for those that were removed."""
    spelling = {new.code_id(code): code for code in codes_on_offer(new)}
    found = {code: spelling.get(old.code_id(code)) for code in codes_on_offer(old)}
    return {code: now for code, now in found.items() if now != code}


def _following(variable: Variable, old: Variable, new: Variable) -> Variable:
    """Let a condition go on meaning the same codes after its parent has changed."""
    if not parent_of(variable, [old]):
        return variable
    condition, changes = condition_of(variable), _new_spellings(old, new)
    if not changes:
        renamed = f"{new.name}{condition.sign}{condition.value}"
        return variable if new.name == old.name else replace(variable, only_if=renamed)
    sign, named = _named_codes(variable, old)
    if not (codes := list(filter(None, (changes.get(code, code) for code in named)))):
        raise NewscoderError(
            f'"{variable.name}" is asked only if {variable.only_if}, so that code must stay. '
            "Change the condition first."
        )
    return replace(variable, only_if=f"{new.name}{sign}{','.join(codes)}")


def _settings_following(old: Variable, new: Variable) -> Variable:
    """Settings that name codes, and that were left as they were, follow those codes."""
    changes = _new_spellings(old, new)
    if old.positive and new.positive == old.positive:
        new = replace(new, positive=changes.get(old.positive, old.positive))
    if new.blank == old.blank:
        new = replace(new, blank=changes.get(old.blank, old.blank) or "")
    if new.recode == old.recode:
        pairs = [(changes.get(code, code), changes.get(into, into)) for code, into in old.recode.items()]
        new = replace(new, recode={code: into for code, into in pairs if code and into})
    return new


def _check_name(name: str) -> None:
    key = column_key(name)
    if key in (*RESERVED_COLUMNS, COMMENT, "round", "event") or key.startswith("sample_"):
        raise NewscoderError(f'In tables of codes, "{name}" has another use. Give the variable another name.')
    if not name or set(name) & set("=<>!*?[]"):
        raise NewscoderError("A variable needs a name, without any of the signs = < > ! * ? [ ].")


def add_example(project: Project, name: str, code: str, passage: str) -> None:
    with project.transaction():
        variable = find(latest(project), name)
        passages = tuple(dict.fromkeys([*variable.examples.get(code, ()), " ".join(passage.split())]))
        changed = replace(variable, examples={**variable.examples, code: passages})
        _save_variable(project, changed, f"Added an example to {name}")


def remove_examples(project: Project, passages: Collection[str]) -> dict[str, int]:
    """Give how many each variable has lost."""
    removed = {}
    with project.transaction():
        for variable in latest(project).variables:
            if number := sum(
                each in passages for examples in variable.examples.values() for each in examples
            ):
                left = {
                    code: kept
                    for code, examples in variable.examples.items()
                    if (kept := tuple(each for each in examples if each not in passages))
                }
                _save_variable(
                    project, replace(variable, examples=left), f"Took examples out of {variable.name}"
                )
                removed[variable.name] = number
    return removed


def set_groups(project: Project, name: str, groups: Mapping[str, tuple[str, ...]]) -> None:
    with project.transaction():
        changed = replace(find(latest(project), name), groups=groups)
        _save_variable(project, changed, f"Grouped the answers to {name}")


def move(project: Project, name: str, by: int) -> None:
    with project.transaction():
        book = latest(project)
        variables = list(book.variables)
        place = variables.index(find(book, name))
        variables.insert(max(place + by, 0), variables.pop(place))
        _save_variables(project, variables, f"Moved {name}")


def delete(project: Project, name: str) -> int:
    """Give the id of the removal. The variable's codings stay, and count again if that is undone."""
    with project.transaction():
        book = latest(project)
        variable = find(book, name)
        if children := [each.name for each in book.variables if parent_of(each, [variable])]:
            raise NewscoderError(f'"{name}" is the condition of {some(children)}. Change that first.')
        _save_variables(project, (v for v in book.variables if v is not variable), f"Deleted {name}")
        project.run(
            """UPDATE assignments SET returned = (
                   SELECT json_group_array(value) FROM json_each(returned) WHERE value != ?)
               WHERE json_array_length(returned)""",
            [variable.identity],
        )
        project.run(
            """UPDATE assignments SET state = iif(changed = '', 'released', 'done')
               WHERE state = 'returned' AND returned = '[]'"""
        )
        return removals.remove(project, "variable", name, rule={"variable": variable.identity})


def restore(project: Project, identity: str) -> str:
    """Bring a deleted variable back to its place, as it last was. Give its name, as the old may be taken."""
    with project.transaction():
        book = latest(project)
        present = by_identity(book)
        if identity in present:
            return present[identity].name
        earlier = (at(project, version) for version in range(latest_version(project), 0, -1))
        old = next(each for each in earlier if identity in by_identity(each))
        variable = by_identity(old)[identity]
        place, notes = old.variables.index(variable), old.notes.get(variable.name, "")
        if parent := parent_of(variable, old.variables):
            if parent.identity not in present:
                raise NewscoderError(f'"{variable.name}" depends on "{parent.name}". Bring that back first.')
            variable = _following(variable, parent, present[parent.identity])
        while find_column(variable.name, (each.name for each in book.variables)):
            variable = replace(variable, name=f"{variable.name}_earlier", id=identity)
        variables = (*book.variables[:place], variable, *book.variables[place:])
        state = project.all("SELECT * FROM meanings WHERE variable = ?", [identity])[0]
        changed = Codebook(variables, notes={**book.notes, variable.name: notes})
        save(project, changed, f"Brought back {variable.name}")
        # Its answers mean what they did. Items that were finished without it are for the owner to look at.
        project.run("INSERT OR REPLACE INTO meanings VALUES (?, ?, 0)", [identity, state["changed"]])
        return variable.name


def _save_variable(project: Project, changed: Variable, note: str) -> None:
    variables = latest(project).variables
    _save_variables(project, (changed if each.name == changed.name else each for each in variables), note)


def _save_variables(project: Project, variables: Iterable[Variable], note: str) -> None:
    save(project, replace(latest(project), variables=tuple(variables)), note)
