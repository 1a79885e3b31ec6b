from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from newscoder.cli.command import Outcome
from newscoder.cli.flags import Device, Force, Language, Quotes, Seed, Sentences, StudyFlags
from newscoder.cli.reliability import reliability_summary
from newscoder.cli.terminal import command_line

_SYSTEMS = (
    "auto (the default), fast, best, majority, bow, tfidf, finetune, cnn, bigru, multitask or zeroshot."
)


def train(
    study: StudyFlags,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder for the model and its report.")],
    sources: Annotated[
        list[str] | None, Argument(metavar="SOURCE", help="Files, folders or globs with the texts.")
    ] = None,
    system: Annotated[str | None, Option(metavar="NAME[:MODEL]", help=_SYSTEMS)] = None,
    balance: Annotated[
        str | None,
        Option(
            metavar="HOW", help="none, weights, oversample, undersample, smote, synonyms or backtranslate."
        ),
    ] = None,
    clean: Annotated[str | None, Option(metavar="LEVEL", help="none (the default), light or full.")] = None,
    keywords: Annotated[
        str | None,
        Option(metavar="USE", help="The codebook's keywords: features (the default), rule or off."),
    ] = None,
    language: Language = None,
    settings: Annotated[
        str | None, Option(metavar="FILE", help="A TOML file of settings that have no flag, such as epochs.")
    ] = None,
    sentences: Sentences = None,
    quotes: Quotes = True,
    seed: Seed = 0,
    device: Device = "auto",
    force: Force = False,
) -> Outcome:
    """Learn the variables of a coding sheet, and report how reliable each is."""
    import newscoder

    model = newscoder.train(
        sources or None,
        system=system,
        balance=balance,
        clean=clean,
        keywords=keywords,
        language=language,
        settings=settings,
        sentences=sentences,
        out=out,
        force=force,
        quotes=quotes,
        seed=seed,
        device=device,
        **study.given(),
    )
    return Outcome(
        model.report.to_dict(),
        [*reliability_summary(model.report), f"\nThe model is in {out}. Read {out / 'report.html'}."],
        command_line("code", out, "ARCHIVE", "--out", "coded.xlsx"),
    )
