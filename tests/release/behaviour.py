"""What scripts rely on besides names: defaults, JSON keys, the files of an output, and their columns.

This uses only the public commands and functions, so it runs against any release.
"""

import inspect
import json
import re
from pathlib import Path

import pandas as pd
import typer
from support import toy_frame
from typer.testing import CliRunner

import newscoder
from newscoder.cli import app

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = """
read study.csv --duplicates mark --out texts.csv
audit study.csv --out audit
agreement anna.csv ben.csv --out agreement
agreement anna.csv ben.csv --out disagreements.csv
train study.csv --system fast --out model
evaluate model new.csv --out evaluation
compare study.csv --system majority --system fast --out compared
code model archive.csv --evidence --probabilities --with-text --workers 1 --out coded.csv
code model archive.csv --unit sentence --workers 1 --out sentences.csv
sample coded.csv -n 60 --for validation --out check.csv
sample coded.csv -n 5 --for training --out more.csv
estimate coded.csv --codes truth.csv --random --by year --out findings
estimate coded.csv --out raw
read archive.csv --where date>=2021 --search NOT(bank) --unit sentence --out units.csv
sample archive.csv --for pilot --codebook codebook.toml -n 20 --coder anna --coder ben --overlap 5 --out pilot
sample coded.csv --for review -n 10 --out review.csv
merge coded.csv --codes truth.csv --out final.csv
regress coded.csv --codes truth.csv --random --formula protest~year --family logit --out regression
train study.csv --system fast --hints anna.csv --out hinted
events archive.csv --by year --out events
explore archive.csv --words-only --out explored
appendix model coded.csv findings regression --out appendix
check draft.txt --guidelines pack.toml --model model --out checked.csv
"""


def defaults():
    functions = {name: getattr(newscoder, name) for name in newscoder.__all__}
    for name, function in (functions | {"Model.save": newscoder.Model.save}).items():
        for argument in (
            inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
        ):
            if argument.default is not argument.empty:
                yield f"python {name}({argument.name}) defaults to {_shown(argument.default)}"
    for name, command in typer.main.get_command(app).commands.items():
        for flag in command.params:
            if flag.opts[0].startswith("-") and not flag.required:
                yield f"newscoder {name} {flag.opts[-1]} defaults to {_shown(flag.default)}"


def outputs():
    """Run every command in the current folder."""
    _write_inputs()
    for line in COMMANDS.strip().splitlines():
        words = line.split()
        result = CliRunner().invoke(app, [*words, "--json"], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        name, out = f"{words[0]} {words[-1]}", Path(words[-1])
        yield from (f"{name} prints {key}" for key in _keys(json.loads(result.stdout)))
        for file in [*out.glob("*.*"), *Path().glob(f"{out}*.*"), *[out] * out.is_file()]:
            yield f"{name} writes {file.as_posix()}"
            if file.suffix == ".csv":
                yield from (f"{file.as_posix()} has {column}" for column in pd.read_csv(file, nrows=0))
            elif file.suffix == ".json" and file.name not in ("manifest.json", "record.json"):
                yield from (f"{file.as_posix()} has {key}" for key in _keys(json.loads(file.read_bytes())))


def documented(lines):
    """Keep the defaults, and the files, columns and keys that the manual shows. Others may change."""
    pages = [page.read_text("utf-8") for page in DOCS.glob("*.md")]
    shown = {
        word for code in re.findall(r"`([^`]+)`", " ".join(pages)) for word in re.findall(r"[\w.-]+", code)
    }
    shown |= {part for word in shown for part in word.split(".")}

    def is_shown(name):
        parts = re.sub(r"\b(protest|topic)_", "VAR_", name).replace("[]", "").strip(".").split(".")
        return Path(name).name in shown or all(part in {*shown, "protest", "topic"} for part in parts)

    return [line for line in lines if " defaults to " in line or is_shown(line.rpartition(" ")[2])]


def _write_inputs():
    study, archive = toy_frame(60), toy_frame(240, seed=2)
    study.to_csv("study.csv", index=False)
    toy_frame(60, seed=1).to_csv("new.csv", index=False)
    archive[["id", "text"]].assign(date=["2020-05-01", "2021-05-01"] * 120).to_csv("archive.csv", index=False)
    archive.drop(columns="text").head(120).to_csv("truth.csv", index=False)
    sheet = study.drop(columns="text")
    sheet.to_csv("anna.csv", index=False)
    sheet.assign(protest=sheet["protest"].mask(sheet.index < 5, 1)).to_csv("ben.csv", index=False)
    Path("codebook.toml").write_text("[variables.protest]\ncodes = [0, 1]\n")
    Path("pack.toml").write_text(
        'title = "Floods"\n[[rule]]\nid = "century"\nlevel = "avoid"\nadvice = "Give the chance."\n'
        'source = "House style"\npatterns = ["once-in-a-century"]\n'
    )
    Path("draft.txt").write_text("It was a once-in-a-century flood, and the town is still under water.")


def _keys(data, path=""):
    if isinstance(data, list):
        for each in data:
            yield from _keys(each, f"{path}[]")
    elif isinstance(data, dict):
        for key, value in data.items():
            yield f"{path}.{key}"
            if key != "record":
                yield from _keys(value, f"{path}.{key}")


def _shown(value):
    """No value and an empty list both mean that nothing was given."""
    return "nothing" if value in (None, (), []) else repr(str(value))
