"""The methods section. It joins what the outputs say of themselves, and names what none of them says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from newscoder.appendices import workbench
from newscoder.appendices.document import AppendixContent, Paragraph, Picture
from newscoder.appendices.human_codes import HumanCodes
from newscoder.appendices.outputs import Output, studies_of
from newscoder.appendices.tables import figures_of, people, tables_of
from newscoder.core.errors import count, some
from newscoder.pages.paper import PaperTable

_STATEMENT_END = re.compile(r"(?<=[.?!]) (?=[A-Z0-9])(?!(?:It|Its|They|Their|This|These|That|Those) )")
"""A sentence that points back stays with the one before it."""
_KINDS = {
    "read": "collection",
    "sample": "sample",
    "agreement": "test of agreement",
    "train": "classifier",
    "compare": "classifier",
    "evaluate": "validation",
    "code": "coded archive",
    "merge": "data set",
    "events": "list of events",
    "estimate": "analysis",
    "regress": "regression",
}
_OF_SCORES = (
    "Reliability was measured",
    "treated as one more coder",
    "Krippendorff",
    "The verdicts on",
    "Alpha is",
)
"""The sentences of a classifier's paragraph that are about its scores."""
_PURPOSES = {
    "pilot": "from a random pilot sample",
    "training": "picked for training",
    "review": "picked for review",
    "validation": "from a random validation sample",
}


class Methods:
    def __init__(self, outputs: Sequence[Output], codes: HumanCodes, positives: Mapping[str, str]) -> None:
        self.outputs, self.positives, self.document = outputs, positives, AppendixContent()
        self.studies, self.pseudonyms = studies_of(outputs), codes.pseudonyms
        self.rounds = [
            each for folder in self.studies for each in workbench.coded_rounds(codes.records(folder))
        ]

    def write(self) -> AppendixContent:
        self.document.methods.append(Paragraph("section", "Methods"))
        for heading, section in (
            ("Corpus", self._corpus),
            ("Coders and their agreement", self._coders),
            ("Training items", self._training),
            ("The classifier and its validation", self._model),
            ("Review and final data" if self._has_review() else "Final data", self._final_data),
            ("Events", self._events),
            ("Estimates", self._estimates),
        ):
            start = len(self.document.methods)
            section()
            if len(self.document.methods) > start:
                self.document.methods.insert(start, Paragraph("heading", heading))
        return self.document

    def of(self, *commands: str) -> list[Output]:
        return [output for output in self.outputs if output.command in commands]

    def missing(self, text: str) -> None:
        self.document.methods.append(Paragraph("missing", self.pseudonyms.within(text)))

    def paragraph(
        self, text: str, tables: Sequence[PaperTable] = (), figures: Sequence[Picture] = ()
    ) -> None:
        document, tables = self.document, [table for table in tables if table.rows]
        places = [
            _numbered("Table", len(document.tables), len(tables)),
            _numbered("Figure", len(document.figures), len(figures)),
        ]
        document.tables += tables
        document.figures += figures
        if text := f"{text} See {' and '.join(filter(None, places))}." if any(places) else text:
            document.methods.append(Paragraph("text", text.strip()))

    def label(self, output: Output) -> str:
        """Number an output among several of its kind, as in "classifier 2"."""
        alike = [each for each in self.outputs if _KINDS.get(each.command) == _KINDS[output.command]]
        return f"{_KINDS[output.command]} {alike.index(output) + 1}" if len(alike) > 1 else ""

    def describe(self, output: Output, text: str, tables: Sequence[PaperTable] | None = None) -> None:
        """Add a paragraph with these tables, or else with all of the output's tables and figures."""
        label = f"{self.label(output).capitalize()}. " if self.label(output) else ""
        figures = figures_of(output) if tables is None else []
        if tables is None:
            tables = tables_of(output, self.positives, is_superseded=self._is_superseded(output))
        self.paragraph(
            label + text,
            [replace(table, caption=label + table.caption) for table in tables],
            [replace(figure, caption=label + figure.caption) for figure in figures],
        )

    def _tests_of(self, model: Output) -> list[Output]:
        return [each for each in self.of("evaluate") if model.path in dict(each.inputs())]

    def _is_superseded(self, output: Output) -> bool:
        """A separate test gives the verdicts. Items that were picked on purpose cannot give any."""
        if output.command != "train":
            return False
        purposes = (output.facts.get("training") or {}).get("by_purpose", {})
        return bool(self._tests_of(output) or purposes.get("training") or purposes.get("review"))

    def describe_alike(self, outputs: Sequence[Output], kind: str) -> None:
        """Say once what holds for all these outputs, and then the rest for each."""
        said = [[*_statements(output), *output.facts.get("coding", ())] for output in outputs]
        shared = [
            each for first in said[:1] for each in first if len(said) > 1 and all(each in o for o in said)
        ]
        if shared:
            which = "both" if len(outputs) == 2 else f"all {len(outputs)}"
            self.paragraph(" ".join([f"The following holds for {which} {kind}.", *shared]))
        for output, statements in zip(outputs, said, strict=True):
            self.describe(output, " ".join(each for each in statements if each not in shared))

    def draws(self, purpose: str, opening: str) -> None:
        for output in self.of("sample"):
            if output.facts.get("purpose") == purpose:
                text = output.facts["methods"]
                self.paragraph(f"{opening}, {text[:1].lower()}{text[1:]}")

    def _corpus(self) -> None:
        for output in self.of("read"):
            self.describe(output, output.facts["methods"])
        for text, table in map(workbench.corpus, self.studies):
            self.paragraph(text, [table])
        if not self.of("read") and not self.studies:
            self.missing("No output of read says how many texts were collected, and which were excluded.")
        self.missing("Only you can say from which databases the texts came, and how you searched there.")

    def _coders(self) -> None:
        self.draws("pilot", "For a pilot")
        if self.rounds:
            coders = set().union(*(names for each in self.rounds for names in each.coders_by_item))
            text = f"{count(len(coders), 'coder')} worked in {count(len(self.rounds), 'round')}."
            self.paragraph(f"In all, {text}", [workbench.rounds_table(self.rounds, self.pseudonyms)])
        self.describe_alike(self.of("agreement"), "tests of agreement")
        if self.of("agreement"):
            return
        if shared := [output for output in self.of("train", "compare") if people(output).rows]:
            text = "Agreement was measured on the training items that several people coded."
            self.describe(shared[-1], text, [people(shared[-1])])
        else:
            self.missing(
                "Nothing records how well the coders agreed. Have some items coded twice, and run agreement."
            )

    def _training(self) -> None:
        self.draws("training", "For training")
        for output in self.of("train", "compare"):
            if not (training := output.facts.get("training")):
                self.missing(f"{output.name} does not record its training items, or how they were chosen.")
                continue
            self.describe(output, " ".join(_training_sentences(output)), [])
            drawn = sum(n for purpose, n in training["by_purpose"].items() if purpose in _PURPOSES)
            if (rest := training["documents"] - training["machine_coded"] - drawn) > 0:
                self.missing(f"Nothing records how {rest:,} of the items behind {output.name} were chosen.")
        if not self.of("train", "compare"):
            self.missing("No output of train says from which items the classifier learned.")

    def _model(self) -> None:
        used = {path for output in self.of("code", "evaluate") for path, _ in output.inputs()}
        models, said = self.of("train", "compare"), []
        for output in models:
            statements = _statements(output)
            if self._is_superseded(output):
                statements = [each for each in statements if not any(words in each for words in _OF_SCORES)]
            said += statements
            if self.of("code") and len(models) > 1 and output.path not in used:
                statements.append("It coded no archive.")
            self.describe(output, " ".join(statements))
        for output in self.of("evaluate"):
            tested = [model for model in models if output in self._tests_of(model)]
            which = (tested and self.label(tested[0]).capitalize()) or "The classifier"
            new = [each for each in _statements(output) if each not in said or "verdicts" in each]
            self.describe(
                output, " ".join([f"{which} was tested on items that it had not learned from.", *new])
            )
        if not self.of("train", "compare", "evaluate"):
            self.missing("No output of train or evaluate describes the classifier, or how reliable it is.")
        elif not self.of("evaluate"):
            self.missing(
                "The classifier was not tested on a random sample of the archive, and scores from its "
                "training items need not hold there. Run evaluate on your validation sample."
            )
        for output in self.of("code"):
            names = [self.label(model) for model in models if model.path in dict(output.inputs())]
            which = next(filter(None, names), "the classifier").capitalize()
            self.describe(output, " ".join(_coding_sentences(output, which)))

    def _has_review(self) -> bool:
        merged = any(output.facts["merged"].get("review") for output in self.of("merge"))
        return merged or any(each.round.purpose == "review" for each in self.rounds)

    def _final_data(self) -> None:
        if self._has_review():
            self.draws("review", "For a review")
        if reviews := [each for each in self.rounds if each.round.purpose == "review"]:
            items = count(sum(len(each.coders_by_item) for each in reviews), "item")
            self.paragraph(f"People reviewed {items} that the classifier had most likely coded wrongly.")
        for output in self.of("merge"):
            self.describe(output, output.facts["merged"]["methods"])

    def _events(self) -> None:
        for output in self.of("events"):
            self.describe(output, output.facts["methods"])

    def _estimates(self) -> None:
        self.draws("validation", "For validation")
        self.describe_alike(self.of("estimate"), "sets of estimates")
        self.describe_alike(self.of("regress"), "regressions")
        if not self.of("estimate", "regress", "events"):
            self.missing("There is no output of estimate or regress. Run them with --out.")


def _statements(output: Output) -> list[str]:
    return list(filter(None, _STATEMENT_END.split(output.facts.get("methods", ""))))


def _numbered(kind: str, before: int, number: int) -> str:
    if number < 2:
        return f"{kind} {before + 1}" if number else ""
    return f"{kind}s {before + 1} {'and' if number == 2 else 'to'} {before + number}"


def _training_sentences(output: Output) -> Iterator[str]:
    training, study = output.facts["training"], output.facts.get("study", {})
    is_asked = any(not asked["gives_hints"] for asked in output.facts.get("language_models", ()))
    use = "was checked against" if is_asked else "learned from"
    yield f"The classifier {use} {count(training['documents'], 'item')}."
    if drawn := [f"{n:,} {_PURPOSES[p]}" for p, n in training["by_purpose"].items() if p in _PURPOSES]:
        yield f"They included {' and '.join(drawn)}."
    if training["machine_coded"]:
        yield f"For {training['machine_coded']:,} of them, the codes were a machine's."
    if lacking := len(study.get("codes_without_text", ())) + len(study.get("empty_texts", ())):
        yield f"A further {count(lacking, 'coded item')} had no text."
    if people(output).rows:
        yield "Where coders differed, a decision counted if one had been made, and else their majority."
    if ties := study.get("ties"):
        counts = some((f"{n} in {name}" for name, n in ties.items()), 12)
        yield f"Ties between coders counted as not coded: {counts}."


def _coding_sentences(output: Output, classifier: str) -> Iterator[str]:
    facts = output.facts
    unit = facts.get("unit", "document")
    yield f"{classifier} then coded {count(facts['rows'] - facts.get('empty', 0), unit)}."
    if facts.get("empty"):
        yield f"A further {facts['empty']:,} had no text."
    for asked in facts.get("language_models", ()):
        usage = asked["usage"]
        yield f"For this, the language model {asked['model']} was asked about {count(usage['texts'], unit)}."
        if usage["shortened"]:
            yield f"Of {usage['shortened']:,} that were too long for it, it read chosen passages."
    if abstained := [f"{n:,} in {name}" for name, n in facts.get("abstained", {}).items() if n]:
        yield f"The classifier gave no answer for {some(abstained, 12)}."
    if facts.get("unlike_training"):
        yield "These texts were unlike the training texts, so the measured reliability may not hold for them."
