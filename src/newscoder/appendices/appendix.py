"""Write what a journal and a data archive ask for, from the outputs of a study."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from newscoder.appendices import closing
from newscoder.appendices.document import Paragraph, web_page, write_word
from newscoder.appendices.human_codes import HumanCodes
from newscoder.appendices.methods import Methods
from newscoder.appendices.options import AppendixOptions
from newscoder.appendices.outputs import find_outputs, out_of_date
from newscoder.appendices.replication import Replication
from newscoder.core.api import public
from newscoder.core.errors import NewscoderError
from newscoder.core.run import warn
from newscoder.files.output import check_output, replacing_folder
from newscoder.pages.paper import write_latex

WORD, PAGE, REPLICATION = "appendix.docx", "appendix.html", "replication"
_MARKER = "appendix.json"


@dataclass(frozen=True)
class Appendix:
    outputs: Sequence[dict[str, str]]
    """The `name` and `command` of each output that it describes."""
    missing: Sequence[str]
    """What no output records, and what cannot be repeated. The appendix marks these places."""
    verified: Sequence[str]
    """The outputs whose figures were found again from the replication folder."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@public
def appendix(
    paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    out: str | os.PathLike[str],
    options: AppendixOptions,
) -> Appendix:
    """Write a methods appendix as a Word file and a web page, and a replication folder without the texts.

    Args:
        paths: Outputs of the other commands, or folders to search for them. What they were made from is
            found by their records. A TOML file among them is the codebook.
        out: The folder to write.

    Example:
        >>> newscoder.appendix(["agreement", "findings"], out="appendix").missing
    """
    check_output(Path(out), options.force, _MARKER)
    outputs, others = find_outputs([paths] if isinstance(paths, str | os.PathLike) else paths)
    for path in (path for path in others if path.suffix.casefold() != ".toml"):
        warn(f"{path} has no record of a command, so the appendix says nothing of it.")
    try:
        book, variables = closing.study_codebook(outputs, others), closing.model_variables(outputs)
        variables += book.variables if book else []
        codes = HumanCodes(outputs, book)
        document = Methods(outputs, codes, {v.name: v.positive for v in variables if v.positive}).write()
    except (KeyError, TypeError, ValueError) as error:
        raise NewscoderError(
            f"One of the outputs is damaged, or from a later newscoder ({type(error).__name__}: {error})."
        ) from error
    with replacing_folder(Path(out)) as folder:
        replication = Replication(outputs, codes, variables, folder / REPLICATION, options.with_text)
        replication.write()
        texts = "with" if options.with_text else "without"
        contents = f"The replication folder has the codes {texts} the texts, and the commands in order."
        contents += " Coders have pseudonyms there."
        document.methods += [
            Paragraph("heading", "Replication"),
            Paragraph("text", contents),
            *(Paragraph("missing", codes.pseudonyms.within(gap)) for gap in out_of_date(outputs)),
            *(Paragraph("missing", gap) for gap in replication.gaps),
        ]
        document.closing += [
            *closing.codebook_section(
                book if options.with_text or not book else closing.without_examples(book)
            ),
            *closing.prompt_section(outputs, options.with_text),
            *closing.reference_section(document.methods),
        ]
        described = [
            {"name": codes.pseudonyms.within(each.name), "command": each.command} for each in outputs
        ]
        result = Appendix(described, document.missing, replication.verified)
        write_word(document, folder / WORD)
        write_latex(document.tables, folder / "tables.tex")
        (folder / PAGE).write_text(web_page(document), encoding="utf-8")
        (folder / _MARKER).write_text(json.dumps(result.to_dict(), indent=1), encoding="utf-8")
    return result
