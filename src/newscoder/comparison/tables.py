"""The tables of a comparison as plain cells, so that the page, Word and LaTeX show the same figures."""

from collections.abc import Sequence
from statistics import fmean

from newscoder.comparison.result import Contest, EntrantScore, Standings
from newscoder.core.scores import Scores
from newscoder.core.wording import NOT_DEFINED, figure, percent, with_interval
from newscoder.pages.paper import PaperTable

FAILED = "failed"
_MEASURES = ("P", "R", "F1", "Acc.")


def all_tables(standings: Standings) -> list[PaperTable]:
    by_variable = (table for c in standings.contests for table in (scores_table(c), *travel_tables(c)))
    return [winners_table(standings), *by_variable]


def winners_table(standings: Standings) -> PaperTable:
    rows = []
    for contest in standings.contests:
        if contest.winner is None:
            rows.append([contest.variable.name, FAILED, *[""] * 7])
            continue
        validation, test = (contest.of(contest.winner, part)[0] for part in ("validation", "test"))
        other = contest.runner_up
        rows.append(
            [
                contest.variable.name,
                contest.winner.label,
                test.scores.verdict.value if test.scores else "",
                other.entrant.label if other else "",
                contest.margin,
                _lead(other) if other else "",
                _f1(validation),
                with_interval(test.f1, test.scores.macro_f1_ci if test.scores else None, 3),
                with_interval(test.scores.alpha, test.scores.alpha_ci, 3) if test.scores else "",
            ]
        )
    return PaperTable(
        "Each variable's winner by macro-F1 on validation. Its verdict, its lead over the runner-up and its "
        "alpha are from the test texts, with 95% intervals.",
        [
            *("Variable", "Winner", "Verdict", "Runner-up", "The lead is"),
            *("Lead", "Validation F1", "Test F1", "Test alpha"),
        ],
        rows,
        text_columns=5,
    )


def scores_table(contest: Contest) -> PaperTable:
    variable, rows = contest.variable, []
    extra = ["P", "R", "F1"] if variable.positive is not None else []
    if people := contest.people:
        blanks = [""] * (len(extra) + 1)
        rows.append([f"Human coders ({people.n:,} items)", "", "", "", "", *_measures(people), *blanks])
    chosen = len(rows) + contest.entrants.index(contest.winner) if contest.winner else None
    for entrant in contest.entrants:
        validation, test = contest.of(entrant, "validation")[0], contest.of(entrant, "test")[0]
        code = test.positive
        positive = [code.precision, code.recall, code.f1] if code else [None] * len(extra)
        rows.append(
            [
                entrant.label,
                *_measures(validation.scores),
                *_measures(test.scores),
                *(figure(value, 3) if test.scores else "" for value in positive),
                _lead(test),
            ]
        )
    spans = [
        ("", 1),
        ("Validation", 4),
        ("Test", 4),
        (f"Code {variable.positive}, test", len(extra)),
        ("", 1),
    ]
    return PaperTable(
        f"{variable.name}: macro precision, recall and F1, and accuracy. Bold is the winner on validation. "
        f"The last column is its lead in macro-F1 on the test texts. {_counts(contest)}",
        ["System", *_MEASURES, *_MEASURES, *extra, "Winner's lead"],
        rows,
        [span for span in spans if span[1]],
        chosen,
    )


def travel_tables(contest: Contest) -> list[PaperTable]:
    if contest.winner is None:
        return []
    tables = [_tests_table(contest)] if len(contest.of(contest.winner, "test")) > 1 else []
    if contest.of(contest.winner, "held-out"):
        tables += [_held_out_table(contest), _contexts_table(contest)]
    return tables


def _prevalence(result: EntrantScore) -> str:
    if not result.scores or not result.scores.n:
        return NOT_DEFINED
    codes, positive = result.scores.codes, result.variable.positive_index
    shown = codes if positive is None else [codes[positive]]
    return " / ".join(percent(code.n / result.scores.n, 1 if len(shown) == 1 else 0) for code in shown)


def _tests_table(contest: Contest) -> PaperTable:
    variable, tests = contest.variable, contest.of(contest.winner, "test")
    extra = [f"F1 of {variable.positive}"] if variable.positive is not None else []
    rows = []
    for entrant in contest.entrants:
        results, row = contest.of(entrant, "test"), [entrant.label]
        for place, result in enumerate(results):
            row += [_f1(result), *[_positive_f1(result)] * len(extra)]
            if place > 0:
                row.append(figure(result.drop, 3))
        scores = [result.f1 for result in results]
        rows.append([*row, figure(None if None in scores else _mean(scores), 3)])
    headers = [["F1", *extra, "Drop"] if place > 0 else ["F1", *extra] for place in range(len(tests))]
    shares = "; ".join(f"{result.context} {_prevalence(result)}" for result in tests)
    return PaperTable(
        f"{variable.name} at home and abroad: macro-F1 on each test, its drop from {tests[0].context}, "
        f"and the average. {_prevalence_of(contest)}: {shares}.",
        ["System", *(header for group in headers for header in group), "Average F1"],
        rows,
        [("", 1), *((str(r.context), len(h)) for r, h in zip(tests, headers, strict=True)), ("", 1)],
        contest.entrants.index(contest.winner) if contest.winner else None,
    )


def _held_out_table(contest: Contest) -> PaperTable:
    rows = []
    for entrant in contest.entrants:
        results = contest.of(entrant, "held-out")
        defined = [result for result in results if result.drop is not None]
        home, abroad = _mean([r.home_f1 for r in defined]), _mean([r.f1 for r in defined])
        means = [home, abroad, _mean([home, abroad]), _mean([result.drop for result in defined])]
        rows.append(
            [entrant.label, *(figure(mean, 3) for mean in means), f"{len(defined)} of {len(results)}"]
        )
    return PaperTable(
        f"{contest.variable.name} with each context held out in turn: mean macro-F1 over the contexts "
        "where it is defined.",
        ["System", "Home", "Abroad", "Average", "Drop", "Contexts"],
        rows,
        chosen=contest.entrants.index(contest.winner) if contest.winner else None,
    )


def _contexts_table(contest: Contest) -> PaperTable:
    variable = contest.variable
    extra = [f"F1 of {variable.positive}, abroad"] if variable.positive is not None else []
    rows = [
        [
            str(result.context),
            f"{result.scores.n:,}" if result.scores else FAILED,
            _prevalence(result),
            figure(result.home_f1, 3),
            with_interval(result.f1, result.scores.macro_f1_ci if result.scores else None, 3),
            figure(None if result.drop is None else _mean([result.home_f1, result.f1]), 3),
            figure(result.drop, 3),
            *[_positive_f1(result)] * len(extra),
        ]
        for result in contest.of(contest.winner, "held-out")
    ]
    return PaperTable(
        f"{variable.name} by held-out context, for the winner: macro-F1. {_prevalence_of(contest)}. "
        f'A context that lacks a code is "{NOT_DEFINED}".',
        ["Held out", "Texts", "Prevalence", "Home", "Abroad", "Average", "Drop", *extra],
        rows,
    )


def _prevalence_of(contest: Contest) -> str:
    variable = contest.variable
    return f"Prevalence of {' / '.join(variable.codes) if variable.positive is None else variable.positive}"


def _counts(contest: Contest) -> str:
    counts = {"training": contest.training_counts}
    for result in contest.results:
        if result.chosen and result.scores and result.part != "held-out":
            counts.setdefault(result.part, [code.n for code in result.scores.codes])
    listed = "; ".join(f"{part} {' / '.join(f'{n:,}' for n in numbers)}" for part, numbers in counts.items())
    return f"Texts with code {' / '.join(contest.variable.codes)}: {listed}."


def _measures(scores: Scores | None) -> list[str]:
    if scores is None:
        return [FAILED, "", "", ""]
    return [figure(value, 3) for value in (scores.precision, scores.recall, scores.macro_f1, scores.accuracy)]


def _f1(result: EntrantScore) -> str:
    return figure(result.f1, 3) if result.scores else FAILED


def _positive_f1(result: EntrantScore) -> str:
    return figure(result.positive.f1 if result.positive else None, 3)


def _lead(result: EntrantScore) -> str:
    return "" if result.lead is None else with_interval(result.lead, result.lead_ci, 3)


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
