"""Random steps of the owner and the coders, against a simple model of what must count afterwards."""

import random
from collections import Counter
from dataclasses import dataclass, replace
from itertools import count

import pandas as pd
import pytest
from studies import ANNA, BEN, ITEMS, change, make_study

from newscoder.core.variable import Variable
from newscoder.project import (
    answers,
    codebooks,
    coded_items,
    exchange,
    exclusions,
    filled_sheets,
    freshness,
    imports,
    people,
    queue,
    removals,
    revisions,
    rounds,
    settling,
    texts,
    undoing,
    uploads,
)

CODEBOOK = """
[variables.tone]
codes = { 1 = "bad", 2 = "fair", 3 = "good" }

[variables.topic]
codes = { 1 = "work", 2 = "crime", 3 = "health" }
"""
NAMES = {ANNA: "Anna", BEN: "Ben", people.SETTLER: "final"}


@dataclass(eq=False)
class Question:
    name: str
    spelling: dict  # by label


@dataclass(eq=False)
class Answer:
    round: int
    text: int
    who: int
    question: Question
    label: str
    state: str = "counts"  # or outdated, or returned


class Walk:
    """Each step acts on the study and on the model, which knows codes by their labels alone."""

    def __init__(self, project, seed, scratch):
        self.project, self.random, self.scratch, self.fresh = project, random.Random(seed), scratch, count()
        self.questions = [
            Question(v.name, {label: code for code, label in v.code_labels.items()})
            for v in codebooks.latest(project).variables
        ]
        self.answers, self.skipped, self.rounds, self.texts, self.drawn = [], set(), [], 12, 0
        self.gone = {}  # by removal, a question, or a kind with its number

    def pick(self, among):
        return self.random.choice(list(among)) if among else None

    def present(self):
        """Give the answers of which nothing is deleted, oldest first."""
        gone = list(self.gone.values())
        return [
            each
            for each in self.answers
            if not any(
                one in gone
                for one in (each.question, ("round", each.round), ("person", each.who), ("texts", each.text))
            )
            and (each.round, each.text, each.who) not in self.skipped
        ]

    def counting(self):
        last = {(each.text, each.who, each.question): each for each in self.present()}
        return [each for each in last.values() if each.state == "counts"]

    def note(self, number, text, who, question, label):
        key = number, text, who, question
        same = [each for each in self.answers if (each.round, each.text, each.who, each.question) == key]
        self.answers = [each for each in self.answers if each not in same]
        self.answers.append(Answer(*key, label))

    def put(self, question, old_name, rows=None, **fields):
        labels = {code: label for label, code in question.spelling.items()}
        old = (
            Variable("", ()) if old_name is None else codebooks.find(codebooks.latest(self.project), old_name)
        )
        variable = replace(old, name=question.name, codes=tuple(labels), code_labels=labels, **fields)
        codebooks.put(self.project, variable, "", is_new=old_name is None, old_name=old_name or "", rows=rows)
        revisions.pass_over_harmless(self.project)

    def outdate(self, question):
        for each in self.answers:
            if each.question is question and each.state == "counts":
                each.state = "outdated"

    def start_round(self):
        free = range(self.drawn + 1, self.texts + 1)[:4]
        coders = [person.id for person in people.active(self.project) if not person.is_owner]
        if free and coders:
            plan = rounds.Plan(purpose="pilot", size=len(free), overlap=min(2, len(free)), coders=coders)
            ids = pd.DataFrame({"id": [ITEMS["id"][n - 1] for n in free]})
            self.rounds.append(rounds.create(self.project, plan, ids))
            self.drawn = free[-1]

    def code(self):
        who, number = self.pick([ANNA, BEN]), self.pick(self.rounds[-3:])
        if not number or {("person", who), ("round", number)} & set(self.gone.values()):
            return
        for text in queue.take(self.project, number, who)[:3]:
            labels = {question: self.pick(question.spelling) for question in self.questions}
            item = answers.item(self.project, number, text, who)
            state = "skipped" if self.random.random() < 0.15 and not item["codes"] else "done"
            # The same code once more is no new answer, so a coder who looks again gives another.
            for question in labels:
                while question.spelling[labels[question]] == item["codes"].get(question.name):
                    labels[question] = self.pick(question.spelling)
            codes = {question.name: question.spelling[label] for question, label in labels.items()}
            answers.save(self.project, who, change(self.project, number, text, codes=codes, state=state))
            for question, label in labels.items():
                self.note(number, text, who, question, label)
            if state == "skipped":
                self.skipped.add((number, text, who))

    def decide(self):
        if case := self.pick([case for case in settling.cases(self.project) if case.undecided]):
            question = next(each for each in self.questions if each.name == case.undecided[0])
            label = self.pick(question.spelling)
            settling.decide(self.project, case.round, case.text, {question.name: question.spelling[label]})
            self.take_back_decisions(question, {case.text})
            self.note(case.round, case.text, people.SETTLER, question, label)

    def take_back_decisions(self, question, items):
        void = [
            e for e in self.present() if (e.who, e.question) == (people.SETTLER, question) and e.text in items
        ]
        self.answers = [each for each in self.answers if each not in void]

    def bring_in(self):
        question, who = self.pick(self.questions), self.pick([ANNA, BEN])
        if ("person", who) in self.gone.values():
            return
        labels = {text: self.pick(question.spelling) for text in self.random.sample(range(1, 13), 2)}
        rows = [
            f"{ITEMS['id'][n - 1]},{NAMES[who]},{question.spelling[label]}" for n, label in labels.items()
        ]
        (path := self.scratch / "sheet.csv").write_text("\n".join([f"id,coder,{question.name}", *rows]))
        sheet = filled_sheets.read_here(
            self.project.folder, "sheet", [path], [], filled_sheets.ImportChoices()
        )
        imports.bring_in(self.project, sheet)
        self.rounds.append(rounds.listed(self.project)[0]["id"])
        for text, label in labels.items():
            self.note(self.rounds[-1], text, who, question, label)

    def renumber(self):
        question = self.pick(self.questions)
        numbers = map(str, self.random.sample(range(-1, 6), len(question.spelling)))
        question.spelling = dict(zip(question.spelling, numbers, strict=True))
        self.put(question, question.name)

    def rename(self):
        question = self.pick(self.questions)
        old_name, question.name = question.name, f"v{next(self.fresh)}"
        self.put(question, old_name)

    def redefine(self):
        question = self.pick(self.questions)
        self.put(question, question.name, definition=f"Definition {next(self.fresh)}.")
        self.outdate(question)

    def replace_a_code(self):
        """The new code takes a free number, so that it cannot pass for the old one with a new label."""
        question = self.pick(self.questions)
        free = self.pick(sorted(set(map(str, range(-1, 6))) - set(question.spelling.values())))
        del question.spelling[self.pick(question.spelling)]
        question.spelling[f"label {next(self.fresh)}"] = free
        self.put(question, question.name)
        self.outdate(question)

    def review(self):
        question = self.pick(self.questions)
        earlier = revisions.earlier_answers(
            self.project, question.name, revisions.affected(self.project, question.name)
        )
        waiting = [each for each in self.present() if each.question is question and each.state == "outdated"]
        if self.random.random() < 0.6:
            into = self.pick(question.spelling)
            moves = {
                each.identity: question.spelling[into] for each in earlier if each.is_code and not each.code
            }
            revisions.send_back(self.project, question.name, [], moves)
            for each in waiting:
                each.state, each.label = "counts", each.label if each.label in question.spelling else into
            return
        revisions.send_back(self.project, question.name, [each.identity for each in earlier if each.is_code])
        staying = {person.id for person in people.active(self.project)}
        for each in waiting:
            each.state = "returned"
            if each.who not in staying:
                self.answers.remove(each)

    def delete_variable(self):
        if len(self.questions) > 1:
            self.questions.remove(question := self.pick(self.questions))
            self.gone[codebooks.delete(self.project, question.name)] = question
            for each in self.answers:
                if each.question is question and each.state == "returned":
                    each.state = "outdated"

    def add_variable(self):
        name = self.pick(["tone", "topic"])
        if name not in [question.name for question in self.questions]:
            self.questions.append(Question(name, {"low": "1", "middle": "2", "high": "3"}))
            self.put(self.questions[-1], None)

    def delete(self):
        kind = self.pick(["round", "person", "texts"])
        number = self.pick({"round": self.rounds, "person": [ANNA, BEN], "texts": range(1, 13)}[kind])
        if number and (kind, number) not in self.gone.values():
            self.gone[removals.remove(self.project, kind, "Something", [number])] = kind, number

    def undo(self):
        if removal := self.pick(self.gone):
            undoing.undo(self.project, removal)
            if isinstance(question := self.gone.pop(removal), Question):
                while question.name in [each.name for each in self.questions]:
                    question.name += "_earlier"
                self.questions.append(question)

    def delete_and_undo(self):
        """A result that was current is so again."""
        before, deleted = self.basis(), len(self.gone)
        self.delete()
        if len(self.gone) > deleted:
            undoing.undo(self.project, self.gone.popitem()[0])
        assert self.basis() == before

    def leave_or_return(self):
        if ("person", BEN) in self.gone.values():
            return
        if BEN not in [person.id for person in people.active(self.project)]:
            people.come_back(self.project, BEN)
            return
        people.leave(self.project, BEN)
        revisions.pass_over_harmless(self.project)
        for each in self.answers:
            if (each.who, each.state) == (BEN, "returned"):
                each.state = "outdated"

    def add_texts(self):
        uploads.add(self.project, ITEMS[self.texts : self.texts + 4][["id", "text"]], [f"{self.texts}.csv"])
        self.texts += 4

    def check(self):
        table = exchange.codes_table(self.project)
        exported = {
            (row["id"], row["coder"], question.name, row[question.name])
            for row in table.to_dict("records")
            for question in self.questions
            if row[question.name]
        }
        assert exported == {
            (ITEMS["id"][e.text - 1], NAMES[e.who], e.question.name, e.question.spelling[e.label])
            for e in self.counting()
        }

        excluded = sum(isinstance(each, tuple) and each[0] == "texts" for each in self.gone.values())
        assert texts.total(self.project) == self.texts - excluded
        assert sum(step.texts for step in exclusions.steps(self.project)) == excluded
        assert coded_items.for_training(self.project) == len({each.text for each in self.present()})
        outdated = {each.question.name for each in self.present() if each.state == "outdated"}
        assert outdated <= set(revisions.unreviewed(self.project))

        labels, decided = {}, set()
        for each in self.counting():
            if each.who == people.SETTLER:
                decided.add((each.text, each.question.name))
            else:
                labels.setdefault((each.text, each.question.name), set()).add(each.label)
        undecided = {(case.text, name) for case in settling.cases(self.project) for name in case.undecided}
        assert undecided == {key for key, given in labels.items() if len(given) > 1} - decided

    def basis(self):
        """Give what a model would learn from, and the fingerprints by which it is marked as out of date."""
        said = Counter(
            (e.text, e.who == people.SETTLER, e.question.name, e.question.spelling[e.label])
            for e in self.counting()
        )
        return frozenset(said.items()), freshness.TRAINING_CODES.fingerprint(self.project, None)


STEPS = {
    Walk.start_round: 3,
    Walk.code: 10,
    Walk.decide: 3,
    Walk.bring_in: 2,
    Walk.renumber: 2,
    Walk.rename: 1,
    Walk.redefine: 1,
    Walk.replace_a_code: 1,
    Walk.review: 5,
    Walk.delete_variable: 1,
    Walk.add_variable: 1,
    Walk.delete: 2,
    Walk.undo: 4,
    Walk.delete_and_undo: 1,
    Walk.leave_or_return: 1,
    Walk.add_texts: 1,
}


def walk(folder, seed, steps):
    with make_study(folder / "study", CODEBOOK, ITEMS[:12][["id", "text"]]) as project:
        walker, learned_from = Walk(project, seed, folder), {}
        for step in [Walk.start_round, *walker.random.choices(list(STEPS), list(STEPS.values()), k=steps)]:
            print(step.__name__)
            step(walker)
            walker.check()
            said, fingerprint = walker.basis()
            assert (
                learned_from.setdefault(fingerprint, said) == said
            )  # other codes, so a result is out of date


@pytest.mark.parametrize("seed", range(3))
def test_the_export_the_counts_and_what_is_out_of_date_follow_the_model(tmp_path, seed):
    walk(tmp_path, seed, 50)
