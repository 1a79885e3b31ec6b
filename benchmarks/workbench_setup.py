"""The studies on which the workbench is measured, and its server."""

import random
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
from common import CODEBOOKS, DATA, NEWSCODER

from newscoder.files.codebook import parse_codebook
from newscoder.project import codebooks, people, rounds, texts, uploads
from newscoder.project.project import Project

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import studies
from browsers import chromium

__all__ = ["SIZES", "VARIABLES", "Server", "articles", "build", "chromium", "studies", "training_round"]

SIZES = (100_000, 10_000)
VARIABLES = [f"v{number}" for number in range(50)]
KEYWORDS = ("curfew", "army", "mob", "minister", "court")


def build(folder: Path) -> None:
    for size in SIZES:
        with Project(folder / str(size)) as project:
            for start in range(texts.total(project) // 5000 * 5000, size, 5000):
                uploads.add(project, articles(start, 5000), [f"download-{start}.csv"])
            if not rounds.listed(project):
                with project.transaction():
                    _code_at_random(project)


def articles(start: int, size: int) -> pd.DataFrame:
    sentences = pd.read_csv(DATA / "police-events" / "sentences.csv")["text"].dropna().tolist()
    return pd.DataFrame(_article(number, sentences) for number in range(start, start + size))


def _article(number: int, sentences: list[str]) -> dict[str, str]:
    draw = random.Random(number)
    return {
        "id": f"a{number}",
        "title": draw.choice(sentences)[:70],
        "date": f"{draw.randrange(2015, 2025)}-{draw.randrange(1, 13):02}-{draw.randrange(1, 29):02}",
        "source": f"Outlet {draw.randrange(40)}",
        "text": "\n\n".join(" ".join(draw.choices(sentences, k=3)) for _ in range(6)),
    }


def _code_at_random(project: Project) -> None:
    def coder(project: Project, item: int) -> dict[str, str]:
        truth = random.Random(item)
        return {name: str(int((truth.random() < 0.3) != (noise.random() < 0.05))) for name in VARIABLES}

    entries = (f'[variables.{name}]\ndefinition = "This text has the trait {name}."\n' for name in VARIABLES)
    codebooks.adopt(project, parse_codebook("".join(entries), "the codebook"), "Began")
    team, noise = [people.add(project, f"Coder {number}").id for number in range(20)], random.Random(0)
    number = studies.make_round(project, 3000, overlap=300, coders=team[:3])
    for who, items in zip(team, (1000, 1200, 3000), strict=False):
        studies.code(project, number, who, items, coder)
    for who in team[:3]:
        studies.code(project, number, who, coder=coder)
    changed = replace(codebooks.find(codebooks.latest(project), "v1"), definition="It has changed.")
    codebooks.put(project, changed, "", is_new=False)


def training_round(folder: Path) -> Project:
    """1,000 coded articles of police-events, and 1,302 that are not coded yet.

    Five variables have people's codes, and five say whether a word occurs.
    """
    project = Project(folder / "training")
    if not rounds.listed(project):
        police, others = (
            pd.concat(pd.read_csv(DATA / name / part, dtype=str) for part in ("train.csv", "test.csv"))
            for name in ("police-events", "protest-documents")
        )
        words = {word: police["text"].str.contains(rf"\b{word}").astype(int).astype(str) for word in KEYWORDS}
        truth = police.assign(**words).set_index("id")
        entries = "".join(f"[variables.{word}]\n" for word in KEYWORDS)
        book = parse_codebook((CODEBOOKS / "police-events.toml").read_text("utf-8") + entries, "the codebook")

        def coder(project: Project, item: int) -> dict[str, str]:
            row = truth.loc[texts.document(project, item).id]
            return {variable.name: row[variable.name] for variable in book.variables}

        with project.transaction():
            uploads.add(project, pd.concat([police, others])[["id", "text"]], ["articles.csv"])
            codebooks.adopt(project, book, "Began")
            number = studies.make_round(project, 1500, coders=[people.OWNER], purpose="training")
            studies.code(project, number, people.OWNER, 1000, coder)
    return project


class Server:
    """`newscoder open` in a process of its own."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{self.port}"

    def __enter__(self) -> "Server":
        command = [*NEWSCODER, "open", str(self.folder), "--no-browser", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        self.link = next(line.strip() for line in self.process.stderr if "/enter/" in line)
        return self

    def __exit__(self, *error: object) -> None:
        self.process.kill()
        self.process.communicate()
