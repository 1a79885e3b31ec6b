"""The report of `train` and `evaluate`."""

import numpy as np

from newscoder.core.hints import HintScores
from newscoder.core.recommendations import recommended_steps
from newscoder.core.scores import MEANING, RELIABLE_ALPHA, TENTATIVE_ALPHA, Recommendations
from newscoder.pages.charts import COLOURS, curve_chart, drawing, embed, score_chart
from newscoder.pages.page import render
from newscoder.training.mark_report import agreement_rule
from newscoder.training.report import MORE_DOCUMENTS, LearningCurve, Report, hint_rows

_CHARTED_VARIABLES = 25
"""Beyond this many, forecasts are given in words alone, which keeps the page quick."""


def reliability_page(report: Report) -> str:
    return render(
        "training/templates/reliability.html",
        report=report,
        overview=_overview(report),
        has_marks=any(entry.scores.marks for entry in report.variables.values()),
        agreement_rule=agreement_rule,
        meaning=MEANING,
        curve_chart=curve_chart,
        charted=len(report.variables) <= _CHARTED_VARIABLES,
        learning_chart=_learning_chart,
        review_chart=_review_chart,
        recommended_steps=recommended_steps,
        hint_rows=hint_rows,
        hints_chart=_hints_chart,
        more=MORE_DOCUMENTS,
    )


def _overview(report: Report) -> str | None:
    scored = {name: entry for name, entry in report.variables.items() if entry.scores.alpha_ci}
    if not scored:
        return None
    with drawing(8.5, 1 + 0.27 * len(scored)) as figure:
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
        left.axvspan(TENTATIVE_ALPHA, RELIABLE_ALPHA, color="#fdf0d5")
        left.axvspan(RELIABLE_ALPHA, 1, color="#dff0e4")
        scores = [entry.scores for entry in scored.values()]
        alphas = [(each.alpha, each.alpha_ci) for each in scores]
        f1s = [(each.marks.f1 if each.marks else each.macro_f1, each.macro_f1_ci) for each in scores]
        for axes, points in ((left, alphas), (right, f1s)):
            lows, highs = zip(
                *(interval or (value or 0, value or 0) for value, interval in points), strict=True
            )
            axes.hlines(range(len(scored)), lows, highs, color=COLOURS[0])
            axes.plot([value for value, _ in points], range(len(scored)), "o", label="model", clip_on=False)
            axes.set_xlim(min(0, *lows), 1)
        people = [
            (e.people.alpha, row)
            for row, e in enumerate(scored.values())
            if e.people and e.people.alpha is not None
        ]
        if people:
            left.plot(*zip(*people, strict=True), "D", fillstyle="none", label="people", clip_on=False)
            left.set_xlim(min(left.get_xlim()[0], *(alpha for alpha, _ in people)), 1)
            figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2)
        left.set_yticks(range(len(scored)), [name[:40] for name in scored])
        left.set(
            ylim=(len(scored) - 0.5, -0.5), title="Krippendorff's alpha (amber: tentative, green: reliable)"
        )
        right.set(title="F1" if any(each.marks for each in scores) else "Macro-F1")
        return embed(figure)


def _review_chart(ways: Recommendations) -> str:
    with score_chart() as (figure, axes):
        axes.axhspan(TENTATIVE_ALPHA, RELIABLE_ALPHA, color="#fdf0d5")
        axes.axhspan(RELIABLE_ALPHA, 1, color="#dff0e4")
        axes.plot(ways.shares_reviewed, ways.alpha_after_review, clip_on=False)
        if ways.review_share is not None:
            axes.axvline(ways.review_share, color=COLOURS[1], linestyle=":")
        axes.set(title="Alpha after a review", xlabel="share reviewed, most doubtful first", xlim=(0, 1))
        axes.set_ylim(top=1)
        axes.xaxis.set_major_formatter("{x:.0%}")
        return embed(figure)


def _learning_chart(curve: LearningCurve) -> str:
    """The axis spans a tenth at least, so that a flat curve looks flat."""
    with score_chart() as (figure, axes):
        axes.plot(curve.documents, curve.macro_f1, marker=".", label="measured")
        size, last = curve.documents[-1], curve.macro_f1[-1]
        if not curve.noisy:
            axes.plot([size, size + MORE_DOCUMENTS], [last, last + curve.gain], "--", label="forecast")
            axes.legend()
        low, high = axes.get_ylim()
        margin = max(0.1 - (high - low), 0) / 2
        axes.set(title="Macro-F1", xlabel="coded documents", ylim=(low - margin, high + margin))
        return embed(figure)


def _hints_chart(hints: HintScores) -> str:
    with score_chart() as (figure, axes):
        axes.plot(hints.shares, np.array(hints.macro_f1, dtype=float), label="macro-F1", clip_on=False)
        axes.plot(hints.shares, np.array(hints.alpha, dtype=float), label="alpha", clip_on=False)
        axes.axvline(hints.share, color=COLOURS[5], linestyle=":", label="the gate")
        axes.set(title="Scores with hints", xlabel="share asked about, most doubtful first", xlim=(0, 1))
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.legend()
        return embed(figure)
