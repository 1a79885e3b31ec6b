"""Group the answers to a question of free text into a category."""

from collections import Counter
from collections.abc import Mapping

from newscoder.core.errors import NewscoderError
from newscoder.core.variable import Variable, code_key
from newscoder.project import codebooks
from newscoder.project.project import Project
from newscoder.study.ballots import Ballots

ANY = "*"


def variable_of(project: Project, name: str) -> Variable:
    if (variable := codebooks.find(codebooks.latest(project), name)).kind != "text":
        raise NewscoderError(f'"{name}" is no free text, so it has no answers to group.')
    return variable


def answers(project: Project, variable: Variable) -> Counter[str]:
    """Count the answers. Those that differ only in case or spacing are one."""
    values = Ballots.of(project.records()).answers(variable.name)["value"].tolist()
    values = [value for value in values if value and value not in variable.uncodable]
    spelling = {code_key(value): " ".join(value.split()) for value in reversed(values)}
    return Counter(spelling[code_key(value)] for value in values)


def named_groups(variable: Variable) -> dict[str, str]:
    """Give the group of each answer that is listed word for word, by its key, and of `ANY`."""
    return {code_key(answer): group for group, listed in variable.groups.items() for answer in listed}


def group(project: Project, name: str, groups: Mapping[str, str], rest: str) -> None:
    """Put answers into groups, and all others, later ones too, into `rest`. Other patterns stay."""
    with project.transaction():
        variable, shown = variable_of(project, name), {ANY, *map(code_key, groups)}
        pairs = [(a, g) for g, listed in variable.groups.items() for a in listed if code_key(a) not in shown]
        pairs += [(answer, chosen) for answer, chosen in groups.items() if chosen.strip()]
        if pairs and not rest.strip():
            raise NewscoderError("Name the group for all other answers, as coders may give new ones.")
        spelling, found = dict[str, str](), dict[str, tuple[str, ...]]()
        for answer, chosen in pairs:
            chosen = spelling.setdefault(code_key(chosen), " ".join(chosen.split()))
            found[chosen] = (*found.get(chosen, ()), answer)
        if pairs:  # the first group that fits wins, so this one comes last
            rest = spelling.get(code_key(rest), " ".join(rest.split()))
            found[rest] = (*found.pop(rest, ()), ANY)
        if len(found) == 1:
            raise NewscoderError("A category needs at least two groups.")
        codebooks.set_groups(project, name, found)
