"""The variables of a drawn sheet."""

from collections.abc import Sequence

from newscoder.archive.population import Population
from newscoder.core.codebook import Codebook, for_analysis
from newscoder.core.draw import RANDOM_PURPOSES
from newscoder.core.eligibility import in_dependency_order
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
    if purpose == "pilot" or (purpose == "validation" and book.variables and not is_coded):
        return book.defined_variables(settings.variables, settings.exclude)
    variables = list(population.variables)
    for variable in variables:
        if (parent := population.parent(variable)) and parent not in variables:
            variables.append(parent)
    if purpose not in RANDOM_PURPOSES and all(archive.machine_cells(v.name) is None for v in variables):
        raise NewscoderError(
            f"{archive.name} has no codes of a model, whose doubts a sample for {purpose} follows.",
            "Give the file that `newscoder code` wrote, or draw at random with --for pilot.",
        )
    return in_dependency_order(variables) if len(variables) > len(population.variables) else variables


def as_written(variables: Sequence[Variable], book: Codebook) -> list[Variable]:
    """Coders get the codebook's own variables, with one cell for several choices and no codes merged."""
    written = {variable.name: variable for variable in book.variables if variable.codes}
    names = ((find_column(variable.choice_of or variable.name, written), variable) for variable in variables)
    return list({name or own.name: written[name] if name else own for name, own in names}.values())
