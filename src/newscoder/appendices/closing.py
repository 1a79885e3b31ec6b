"""What follows the tables and figures: the codebook, a language model's prompt, and the references."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from newscoder.appendices.document import Paragraph
from newscoder.appendices.outputs import Output, studies_of
from newscoder.core.codebook import Codebook
from newscoder.core.errors import some
from newscoder.core.options import StudyOptions
from newscoder.core.settings import adapter, configure, setting_names
from newscoder.core.variable import Variable
from newscoder.files.codebook import parse_codebook, read_codebook
from newscoder.llm.prompt import redacted
from newscoder.model.prompts import read_prompts
from newscoder.version import __version__

_KINDS = {
    "number": "a number",
    "date": "a day",
    "place": "a place",
    "passage": "a passage of the text",
    "text": "free text",
}
_REFERENCES = {
    "Angelopoulos": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Driscoll": "Driscoll, J. C., & Kraay, A. C. (1998). Consistent covariance matrix estimation with "
    "spatially dependent panel data. Review of Economics and Statistics, 80, 549–560.",
    "Egami": "Egami, N., Hinck, M., Stewart, B. M., & Wei, H. (2023). Using imperfect surrogates for "
    "downstream inference: Design-based supervised learning for social science applications of large "
    "language models. Advances in Neural Information Processing Systems, 36.",
    "Fay and": "Fay, M. P., & Feuer, E. J. (1997). Confidence intervals for directly standardized rates: A "
    "method based on the gamma distribution. Statistics in Medicine, 16, 791–801.",
    "Fieller": "Fieller, E. C. (1954). Some problems in interval estimation. Journal of the Royal "
    "Statistical Society B, 16, 175–185.",
    "Krippendorff": "Krippendorff, K. (2004). Content analysis: An introduction to its methodology "
    "(2nd ed.). Sage.",
    "Newcombe": "Newcombe, R. G. (1998). Interval estimation for the difference between independent "
    "proportions: Comparison of eleven methods. Statistics in Medicine, 17, 873–890.",
    "Newey": "Newey, W. K., & West, K. D. (1987). A simple, positive semi-definite, heteroskedasticity and "
    "autocorrelation consistent covariance matrix. Econometrica, 55, 703–708.",
    "newscoder": f"newscoder (Version {__version__}) [Computer software].",
    "Wilson": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association, 22, 209–212.",
}
"""Each under the word by which the methods cite it."""


def codebook_of(output: Output) -> Codebook | None:
    """Give the codebook as it was when the output was made. A study's folder has only its latest."""
    if noted := (output.record or {}).get("codebook"):
        if noted["text"]:
            return parse_codebook(noted["text"], noted["name"])
        if not output.locate(noted["name"])[0].exists() and noted["name"].replace("-", "").isalnum():
            return read_codebook(noted["name"])  # one that we ship
    return next(map(read_codebook, studies_of([output])), None)


def options_of(output: Output) -> StudyOptions:
    """Give the settings by which its command read the sheets."""
    book = codebook_of(output)
    given = {name: value for name, value in output.arguments.items() if name in setting_names(StudyOptions)}
    return configure(StudyOptions, {**(book.settings if book else {}), **given}, output.name)


def study_codebook(outputs: Sequence[Output], named: Sequence[Path]) -> Codebook | None:
    """Take one that was named, else the classifier's, else the latest, else what its report knows."""
    if files := [path for path in named if path.suffix.casefold() == ".toml"]:
        return read_codebook(files[-1])
    ranked = sorted(outputs, key=lambda output: output.command in ("train", "compare"))[::-1]
    if book := next(filter(None, map(codebook_of, ranked)), None):
        return book
    return Codebook.of(variables) if (variables := model_variables(ranked)) else None


def model_variables(outputs: Sequence[Output]) -> list[Variable]:
    entries = []
    for output in outputs:
        if output.command == "code":
            entries += [*output.facts.get("variables", ()), *output.facts.get("marked_variables", ())]
        elif output.command in ("train", "compare"):
            entries += [entry["variable"] for entry in output.facts.get("variables", {}).values()]
    variables = adapter(list[Variable]).validate_python(entries)
    return list({variable.name: variable for variable in variables}.values())


def without_examples(book: Codebook) -> Codebook:
    """A codebook's examples are often quotations."""
    return replace(book, variables=[replace(variable, examples={}) for variable in book.variables])


def codebook_section(book: Codebook | None) -> Iterator[Paragraph]:
    yield Paragraph("section", "Codebook")
    if not book or not any(
        v.definition or v.code_definitions or v.name in book.notes for v in book.variables
    ):
        yield Paragraph(
            "missing", "No output records what the variables mean. Give the codebook as one more path."
        )
    for variable in book.variables if book else ():
        yield Paragraph("heading", f"{variable.name}: {variable.label}" if variable.label else variable.name)
        sentences = [variable.definition, book.notes.get(variable.name, "") if book else ""]
        sentences += _rules(variable)
        if any(sentences):
            yield Paragraph("text", " ".join(filter(None, sentences)))
        for code in variable.codes:
            examples = [f"Example: “{example}”" for example in variable.examples.get(code, ())]
            meaning = " ".join(filter(None, [variable.code_definitions.get(code), *examples]))
            yield Paragraph("item", variable.describe(code) + (f": {meaning}" if meaning else ""))


def _rules(variable: Variable) -> Iterator[str]:
    if variable.kind in _KINDS:
        yield f"The answer is {_KINDS[variable.kind]}."
    elif variable.level != "nominal":
        yield f"The codes are {variable.level}."
    if variable.per == "event":
        yield "It is asked once for each event."
    if variable.multiple:
        yield "Several answers may apply."
    if variable.only_if:
        yield f"It is coded only if {variable.only_if}."
    for old, new in variable.recode.items():
        yield f"For the analysis, {old} counts as {new}."


def prompt_section(outputs: Sequence[Output], with_examples: bool) -> Iterator[Paragraph]:
    uses: dict[tuple[str, str, bool], list[Mapping[str, Any]]] = {}
    for output in outputs:
        for asked in output.facts.get("language_models", ()):
            prompt = read_prompts(output.path).get(asked["prompt"], asked["prompt"])
            prompt = prompt if with_examples else redacted(prompt)
            uses.setdefault((asked["model"], prompt, asked["gives_hints"]), []).append(asked["usage"])
    if uses:
        yield Paragraph("section", "Language models")
    for (model, prompt, gives_hints), usages in uses.items():
        served, dates, temperatures = (
            sorted({each for usage in usages for each in usage[key]})
            for key in ("served", "dates", "temperatures")
        )
        sentences = [
            "Its answers were hints to the classifier." if gives_hints else "Its answers were the codes."
        ]
        if served:
            sentences.append(f"The server named it {some(served, 12)}.")
        if dates:
            sentences.append(f"It was asked on {some(dates, 12)}.")
        if temperatures:
            sentences.append(f"The temperature was {some(temperatures)}.")
        sentences.append("Each text was sent by itself, after these instructions:")
        yield Paragraph("heading", model)
        yield Paragraph("text", " ".join(sentences))
        yield Paragraph("verbatim", prompt)


def reference_section(methods: Sequence[Paragraph]) -> Iterator[Paragraph]:
    yield Paragraph("section", "References")
    said = " ".join(block.text for block in methods)
    yield from (
        Paragraph("reference", entry)
        for word, entry in _REFERENCES.items()
        if word in said or word == "newscoder"
    )
