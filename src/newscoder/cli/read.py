"""`newscoder read`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import Sources
from newscoder.cli.terminal import command_line
from newscoder.core.errors import count
from newscoder.core.options import ReadOptions
from newscoder.corpus.options import CorpusOptions


def read(
    source: Sources,
    out: Annotated[
        Path,
        Option(
            metavar="FILE",
            help="A table (CSV, XLSX, Parquet, JSONL, SAV, DTA), project (QDPX) or codebook (QDC, TOML).",
        ),
    ],
    options: CorpusOptions,
    reading: ReadOptions,
) -> Outcome:
    """Turn exports, PDFs, transcripts or web pages into one table, and choose your corpus."""
    from newscoder.corpus import read as workflow
    from newscoder.corpus.exchange import WrittenCodebook, is_export
    from newscoder.corpus.result import Written, reason

    written = workflow.read(source, out=out, options=options, reading=reading)
    if isinstance(written, WrittenCodebook):
        wrote = f"Wrote {count(len(written.variables), 'variable')} to {out}."
        return Outcome(written.to_dict(), [wrote], "look through its variables and codes")
    assert isinstance(written, Written)
    dated = f", dated {written.dates[0]} to {written.dates[1]}" if written.dates else ""
    summary = [f"Read {count(written.documents, 'document')}{'' if written.exclusions else dated}."]
    summary += [
        f"  Excluded {step.excluded:,} {reason(step)}: {step.left:,} left." for step in written.exclusions
    ]
    if written.exclusions:
        summary.append(f"Kept {count(written.kept, 'document')}{dated}.")
    if options.duplicates == "mark":
        summary.append(f"Marked {count(written.duplicates or 0, 'duplicate')}.")
    rows = count(written.rows, "row" if written.unit == "document" else written.unit)
    if is_export(out, options):
        program = (
            "MAXQDA, NVivo or ATLAS.ti, as a REFI-QDA project"
            if out.suffix.lower() == ".qdpx"
            else "a sequence labeling project of doccano, as JSONL"
        )
        return Outcome(written.to_dict(), [*summary, f"Wrote {out}."], f"import it into {program}")
    summary.append(f"Wrote {rows} to {out}, with the columns {', '.join(written.columns)}.")
    look = f"open {options.report}" if options.report else "look through the texts (--report FILE.html helps)"
    pilot = ("--for", "pilot", "--codebook", "CODEBOOK", "-n", min(50, written.rows), "--out", "pilot.xlsx")
    sample = command_line("sample", out, *pilot)
    return Outcome(written.to_dict(), summary, f"{look}, then draw a first sheet to code: {sample}")
