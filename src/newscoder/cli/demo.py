import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import Force
from newscoder.cli.terminal import command_line, make_console
from newscoder.core.context import default_cache
from newscoder.core.errors import NewscoderError

_NOTICE = (
    "The demo's news items are invented, model-written and model-labelled. "
    "Scores on them show what the report looks like, and are no evidence of accuracy."
)


def demo(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the demo's files.")] = Path(
        "newscoder-demo"
    ),
    system: Annotated[str, Option(metavar="NAME", help="fast needs no download.")] = "auto",
    force: Force = False,
) -> Outcome:
    """Run the main job on a small invented study, and set up one to look around in."""
    from newscoder.files.output import check_output, replacing_folder
    from newscoder.project.demo import ABOUT, make_demo_study, write_demo_files

    out = out.expanduser()
    check_output(out, force, ABOUT)
    choice = [] if system == "auto" else ["--system", system]
    commands = [
        ["train", "texts", "--codes", "codes.xlsx", "--codebook", "codebook.toml", *choice, "--out", "model"],
        ["code", "model", "archive.csv", "--evidence", "--with-text", "--out", "coded.xlsx"],
    ]
    make_console().print(f"Working in {out}.", soft_wrap=True)
    with replacing_folder(out) as folder:
        write_demo_files(folder)
        for arguments in commands:
            _run(arguments, folder)
    report, coded, study = out / "model-examples" / "report.html", out / "coded.xlsx", out / "study"
    if not study.exists():  # the visitor may have coded in it
        make_demo_study(study)
    lines = [command_line(*arguments) for arguments in commands]
    return Outcome(
        {
            "report": str(report),
            "coded": str(coded),
            "study": str(study),
            "commands": lines,
            "notice": _NOTICE,
        },
        [f"\n{_NOTICE}\n", f"The report:        {report}", f"The coded archive: {coded}"],
        f"open both. Or look around a half-done study in your browser: {command_line('open', study)}",
    )


def _run(arguments: list[str], folder: Path) -> None:
    """Run a command exactly as the user would, in its own process."""
    console = make_console()
    console.print(f"\n$ {command_line(*arguments)}", style="bold", soft_wrap=True)
    done = subprocess.run(
        [sys.executable, "-m", "newscoder", *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | {"PYTHONUTF8": "1", "NEWSCODER_CACHE": str(default_cache())},
    )
    if done.returncode:
        raise NewscoderError(f"The demo stopped at {arguments[0]}.", "Without a network, add --system fast.")
    console.print(done.stdout.partition("\nNext: ")[0], end="", soft_wrap=True)
