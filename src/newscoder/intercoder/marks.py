"""Compare coders on passages, numbers, dates, places and events."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from newscoder.core.codebook import merged
from newscoder.core.coding import DECISION, FINAL
from newscoder.core.run import track
from newscoder.core.scores import Agreement
from newscoder.core.variable import NOT_CODED, Variable
from newscoder.intercoder.diagnosis import Breakdown, Pair, break_down
from newscoder.intercoder.result import EVENTS, VariableAgreement
from newscoder.sheets.export import cell_of
from newscoder.sheets.pool import EVENT
from newscoder.stats.agreement import coder_agreement
from newscoder.study.mark_agreement import Answers, SharedMarks, is_unitized, marks_alpha, shared_by_variable
from newscoder.study.pairing import CoderMark, Event, same_answer
from newscoder.study.records import NO_PASSAGE
from newscoder.study.settling import Settled

_MOST_CODERS = 15
"""With more, as in a crowd, there are no figures by coder."""


class MarkComparison:
    def __init__(self, settled: Settled, texts: Sequence[str], seed: int) -> None:
        self.variables = [merged(each) for each in settled.ballots.records.variables if each.is_marked]
        self.ids, self.texts, self.seed = settled.ids, texts, seed
        self.coders = settled.ballots.coders
        self.shared = shared_by_variable(settled, self.variables)
        self.of_events = [variable for variable in self.variables if variable.per == "event"]
        self.events = self.shared[self.of_events[0].name] if self.of_events else []

    @property
    def readers(self) -> dict[str, set[str]]:
        """By the id of each item that several read, its coders."""
        found: dict[str, set[str]] = {}
        for item in (item for items in self.shared.values() for item in items):
            names = (
                name for name, events in zip(self.coders, item.by_coder, strict=True) if events is not None
            )
            found.setdefault(self.ids[item.item], set()).update(names)
        return found

    def entries(self) -> dict[str, VariableAgreement]:
        found = {}
        for variable in track(self.variables, "Comparing marks") if self.variables else ():
            if variable.per == "event" and EVENTS not in found:
                found[EVENTS] = self._number_of_events()
            found[variable.name] = self._entry(variable)
        return found

    def _number_of_events(self) -> VariableAgreement:
        counts = [
            [NOT_CODED if events is None else len(events) for events in item.by_coder] for item in self.events
        ]
        positions = np.array(counts, dtype=int).reshape(len(counts), len(self.coders))
        variable = Variable(
            EVENTS, tuple(map(str, range(positions.max(initial=0) + 1))), level="interval", per="event"
        )
        disputed = [
            (item, numbers)
            for item, numbers in zip(self.events, counts, strict=True)
            if len(set(numbers) - {NOT_CODED}) > 1
        ]
        return VariableAgreement(
            variable,
            coder_agreement(positions, variable, self.seed),
            int((positions != NOT_CODED).any(axis=0).sum()),
            {
                self.ids[item.item]: {
                    name: str(n) for name, n in zip(self.coders, numbers, strict=True) if n != NOT_CODED
                }
                for item, numbers in disputed
            },
            {
                self.ids[item.item]: str(len(item.decision))
                for item, _ in disputed
                if item.decision is not None
            },
            replace(break_down(positions, variable, self.coders), confusions=[]),
        )

    def _entry(self, variable: Variable) -> VariableAgreement:
        units = [(item, unit) for item in self.shared[variable.name] for unit in item.answers(variable)]
        answers = [unit for _, unit in units]
        unitized = is_unitized(variable, answers)
        disagreements, decided = {}, {}
        for item, unit in units if variable.kind != "text" else ():
            given = {name: marks for name, marks in zip(self.coders, unit, strict=True) if marks is not None}
            compared = [_by_offsets(marks) if unitized else marks for marks in given.values()]
            if all(same_answer(variable, *two) for two in combinations(compared, 2)):
                continue
            name, text = self.ids[item.item], self.texts[item.item]
            disagreements[name] = {coder: cell_of(variable, marks, text) for coder, marks in given.items()}
            if item.decision is not None:
                final = [mark for event in item.decision for mark in event.get(variable.name, ())]
                decided[name] = cell_of(variable, final, text)
        active = [
            coder for coder in range(len(self.coders)) if any(unit[coder] is not None for unit in answers)
        ]
        if variable.kind == "category" and not variable.multiple:
            place = {code: number for number, code in enumerate(variable.codes)}
            codes = [
                [place.get(marks[0].value, NOT_CODED) if marks else NOT_CODED for marks in unit]
                for unit in answers
            ]
            positions = np.array(codes, dtype=int).reshape(len(answers), len(self.coders))
            scores, breakdown = (
                coder_agreement(positions, variable, self.seed),
                break_down(positions, variable, self.coders),
            )
        else:
            lengths = [len(self.texts[item.item]) for item, _ in units]
            scores = marks_alpha(variable, answers, lengths, seed=self.seed)
            breakdown = self._break_down(variable, answers, lengths, active)
        return VariableAgreement(variable, scores, len(active), disagreements, decided, breakdown, unitized)

    def _break_down(
        self, variable: Variable, answers: Sequence[Answers], lengths: Sequence[int], active: Sequence[int]
    ) -> Breakdown:
        def among(coders: Sequence[int]) -> Agreement:
            return marks_alpha(
                variable, [[unit[coder] for coder in coders] for unit in answers], lengths, seed=None
            )

        if len(active) > _MOST_CODERS:
            return Breakdown([], {}, [])
        pairs = [
            Pair((self.coders[first], self.coders[second]), found.items, found.agreement, found.alpha)
            for first, second in combinations(active, 2)
            if (found := among([first, second])).agreement is not None
        ]
        without = {
            self.coders[one]: among([coder for coder in active if coder != one]).alpha
            for one in active
            if len(active) > 2
        }
        return Breakdown(pairs, without, [])

    def events_to_settle(self, disputed: Collection[str]) -> pd.DataFrame:
        """Give the coders' events side by side. `sheets.reshaping` reads the rows that get a `decision`."""
        rows = [
            row for item in self.events if self.ids[item.item] in disputed for row in self._event_rows(item)
        ]
        columns = ["id", EVENT, "coder", DECISION, *(variable.name for variable in self.of_events)]
        return pd.DataFrame(rows, columns=columns, dtype=object).fillna("")

    def _event_rows(self, item: SharedMarks) -> Iterator[dict[str, str]]:
        def row(number: int, coder: str, event: Event) -> dict[str, str]:
            cells = {
                v.name: cell_of(v, event[v.name], self.texts[item.item])
                for v in self.of_events
                if v.name in event
            }
            decision = "x" if coder == FINAL else ""
            return {
                "id": self.ids[item.item],
                EVENT: str(number),
                "coder": coder,
                DECISION: decision,
                **cells,
            }

        for coder, events in [*zip(self.coders, item.by_coder, strict=True), (FINAL, item.decision)]:
            if events is not None and not events:
                yield row(0, coder, {})
        for number, places in enumerate(item.lined_up, 1):
            for place_of_coder, place in sorted(places.items()):
                yield row(number, self.coders[place_of_coder], (item.by_coder[place_of_coder] or ())[place])
        for number, event in enumerate(item.decision or (), 1):
            yield row(number, FINAL, event)


def _by_offsets(marks: Sequence[CoderMark]) -> list[CoderMark]:
    return [mark if mark.start == NO_PASSAGE else mark._replace(text="") for mark in marks]
