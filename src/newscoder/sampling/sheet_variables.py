"""The variables of a drawn sheet."""

from collections.abc import Sequence

from newscoder.archive.population import Population
from newscoder.archive.variables import marked_variables
from newscoder.core.codebook import Codebook, for_analysis
from newscoder.core.draw import RANDOM_PURPOSES
from newscoder.core.eligibility import condition_of, in_dependency_order
from newscoder.core.errors import NewscoderError
from newscoder.core.options import StudyOptions
from newscoder.core.sheet import find_column
from newscoder.core.variable import Variable


def sheet_variables(population: Population, settings: StudyOptions, purpose: str) -> list[Variable]:
    """A sheet needs the variables on which the chosen ones depend, too."""
    book, archive = population.codebook, population.archive
    if purpose == "pilot" and not book.variables:
        raise NewscoderError(
            "A pilot needs a codebook, which names its variables.", "Give it with --codebook."
        )
    is_coded = archive.meta or any(find_column(v.name, archive.frame) for v in for_analysis(book.variables))
    is_uncoded = purpose == "pilot" or (purpose == "validation" and book.variables and not is_coded)
    categories = (
        book.defined_variables(settings.variables, settings.exclude) if is_uncoded else population.variables
    )
    marked = [population.variable(v.group_of or v.name) for v in population.marked_variables]
    if any(variable.per == "event" for variable in marked):  # an event is coded as a whole
        marked += [v for v in marked_variables(archive, book) if v.per == "event" and not v.group_of]
    variables = list({variable.name: variable for variable in (*categories, *marked)}.values())
    size = len(variables)
    for variable in variables:
        name = variable.only_if and condition_of(variable).parent
        if name and not find_column(name, [each.name for each in variables]):
            defined = book.defined_variables([name]) if is_uncoded else []
            variables += defined or filter(None, [population.parent(variable)])
    if purpose not in RANDOM_PURPOSES and not any(map(population.has_model, variables)):
        raise NewscoderError(
            f"{archive.name} has no codes of a model, whose doubts a sample for {purpose} follows.",
            "Give the file that `newscoder code` wrote, or draw at random with --for pilot.",
        )
    variables = list({variable.name: variable for variable in variables}.values())
    return in_dependency_order(variables) if len(variables) > size else variables


def as_written(variables: Sequence[Variable], book: Codebook) -> list[Variable]:
    """Coders get the codebook's own variables, with one cell for several choices and no codes merged."""
    written = {variable.name: variable for variable in book.variables if variable.codes or variable.is_marked}
    names = (
        (find_column(variable.choice_of or variable.group_of or variable.name, written), variable)
        for variable in variables
    )
    return list({name or each.name: written[name] if name else each for name, each in names}.values())
