"""What a study's folder knows and no output records: how its corpus was chosen, and its rounds of coding."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from newscoder.appendices.pseudonyms import Pseudonyms
from newscoder.core.errors import count
from newscoder.pages.paper import PaperTable
from newscoder.study.records import READ, Records, Round
from newscoder.study.store.corpus import read_corpus

_CHOICES = {
    "pilot": "at random",
    "validation": "at random, with weights",
    "training": "by the model's uncertainty",
    "review": "as likely mistakes",
}


@dataclass(frozen=True)
class CodedRound:
    round: Round
    coders_by_item: list[set[str]]
    """Decisions on disagreements are nobody's coding."""

    @property
    def choice(self) -> str:
        """A training round is drawn at random until there is a model to pick its items."""
        if not (draw := self.round.draw):
            return "picked by the program" if self.round.purpose == "training" else "not recorded"
        return f"{_CHOICES[draw.purpose]}, from {draw.population:,}" + (" added later" if draw.after else "")


def coded_rounds(records: Records) -> Iterator[CodedRound]:
    readings = records.readings[(records.readings["state"] == READ) & ~records.is_final & ~records.is_machine]
    for number, rows in readings.groupby("round"):
        coders = [set(names) for _, names in rows.groupby("id")["coder"]]
        yield CodedRound(records.rounds[int(str(number))], coders)


def rounds_table(rounds: list[CodedRound], pseudonyms: Pseudonyms) -> PaperTable:
    """A round that was brought in is named after its file, and so perhaps after its coder."""
    rows = [
        (
            "Imported codes" if each.round.purpose == "sheet" else pseudonyms.within(each.round.name),
            "" if each.round.purpose == "sheet" else each.round.purpose,
            each.choice,
            f"{len(each.coders_by_item):,}",
            f"{len(set().union(*each.coders_by_item)):,}",
            f"{sum(len(coders) > 1 for coders in each.coders_by_item):,}",
        )
        for each in rounds
    ]
    headers = ("Round", "Purpose", "Items chosen", "Items coded", "Coders", "Coded by several")
    return PaperTable("The rounds of human coding.", headers, rows, text_columns=3)


def corpus(folder: Path) -> tuple[str, PaperTable]:
    facts = read_corpus(folder)
    left, rows = facts.added, []
    for reason, excluded in facts.steps:
        left -= excluded
        rows.append((reason, f"{excluded:,}", f"{left:,}"))
    sentences = [f"The study collected {count(facts.added, 'document')}."]
    if rows:
        rows.insert(0, ("Added to the study", "", f"{facts.added:,}"))
        sentences.append(f"Of these, {facts.added - left:,} were excluded, which left {left:,}.")
    else:
        sentences.append("None was excluded.")
    if facts.marked_copies:
        sentences.append(f"{facts.marked_copies:,} repeat an earlier text. They were marked, and kept.")
    if facts.first_date:
        sentences.append(f"The corpus runs from {facts.first_date} to {facts.last_date}.")
    table = PaperTable("Documents excluded from the corpus.", ("Step", "Excluded", "Left"), rows)
    return " ".join(sentences), table
