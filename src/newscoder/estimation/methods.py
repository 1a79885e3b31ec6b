"""What a paper's methods section should say of corrected shares."""

from collections.abc import Iterable, Sequence

from newscoder.core.errors import count, some
from newscoder.estimation.options import EstimateOptions
from newscoder.estimation.result import VariableFindings
from newscoder.estimation.shares import Estimator
from newscoder.stats.prevalence import MIN_CHECKED
from newscoder.version import __version__


def methods_paragraph(
    entries: Sequence[VariableFindings], estimator: Estimator, options: EstimateOptions
) -> str:
    roll_up = options.roll_up
    population, done = estimator.population, [entry for entry in entries if entry.corrected]
    items = count(int(population.kept.sum()), "article" if roll_up == "any" else "item")
    has_model = any(entry.has_model for entry in entries)
    sentences = [f"A classifier coded {items}." if has_model else f"The archive has {items}."]
    if roll_up == "any":
        sentences.append("An article has a code if any of its sentences or paragraphs has it.")
    if roll_up == "share":
        articles = count((entries[0].estimates or entries[0].means)[0].items, "article")
        sentences.append(f"They are parts of {articles}, and each share is the mean of the articles' shares.")
    if options.weight:
        sentences.append(f"Each item counts by its {options.weight}.")
    if verdicts := [f"{entry.variable.name}: {entry.verdict}" for entry in entries if entry.verdict]:
        sentences.append(f"The verdicts on its reliability were {some(verdicts, 12)}.")
    if known := _span(entry.known for entry in entries):
        sentences.append(f"For {known} of the items people's codes were known, and count as they are.")
    if not done:
        return " ".join(
            [*sentences, "Shares are counts of its codes, and are not corrected for its mistakes."]
        )
    if all(entry.checked + entry.known == population.kept.sum() for entry in done):
        sentences.append("People coded every item, so the shares are counts of their codes.")
    else:
        checked, others = (
            _span(entry.checked for entry in done),
            "of the others" if known else "of these items",
        )
        sentences.append(f"People coded {checked} {others}, drawn as {population.description}.")
        sentences += _inference(done, estimator)
    if any(entry.tests for entry in done):
        sentences.append(
            "Each factor was tested as a whole, by a chi-squared test that allows for the errors of the "
            "sample and for the items' own variation."
        )
    if any(entry.differences for entry in done):
        sentences.append(
            "Intervals for differences follow Newcombe (1998) with that variation added, and are adjusted by "
            "Bonferroni's method for all pairs that were compared on a code."
        )
    if any(entry.trends for entry in done):
        sentences.append(
            "Trends are least-squares slopes over the periods, with a two-sided score test that also allows "
            "for the items' own variation."
        )
    if bases := [f"{e.variable.name} among the items with {e.base}" for e in done if e.base]:
        sentences.append(f"The shares are those of {some(bases, 12)}.")
    if raw := [entry.variable.name for entry in entries if entry.has_model and not entry.corrected]:
        sentences.append(f"The shares of {some(raw, 12)} are uncorrected counts.")
    return " ".join(sentences)


def _inference(entries: Sequence[VariableFindings], estimator: Estimator) -> list[str]:
    population, factors = estimator.population, estimator.groups.factors
    alone = [entry.variable.name for entry in entries if not (entry.has_model and population.trusts_model)]
    powered = len(alone) < len(entries)
    how = (
        "by prediction-powered inference with a tuned weight (PPI++; Angelopoulos, Duchi and Zrnic 2023), "
        "which corrects the mean prediction by the weighted errors in that sample"
        if powered
        else "as weighted shares in that sample"
    )
    ratios = estimator.coded_factors or any(entry.base for entry in entries)
    sentences = {
        f"Shares were estimated with newscoder {__version__} {how}.": True,
        f"Those of {some(alone, 12)} rest on the sample alone.": powered and alone,
        "Counts are the shares of all items, times their number.": estimator.masses is None,
        "Means were estimated in the same way.": any(entry.means for entry in entries),
        "Of a marked variable, a share is that of the items with at least one such mark.": any(
            entry.variable.is_marked and entry.estimates for entry in entries
        ),
        "The 95% intervals are score intervals that extend Wilson's (1927) to this estimator, with a "
        "correction for the finite archive.": True,
        "They describe this archive, and take the human codes as true.": True,
        "Their errors are clustered by article.": population.clusters is not None,
        "A share within a coded category is the ratio of two such estimates, and its interval combines "
        "theirs by the method of variance estimates recovery.": ratios,
        "The sample was coded in its random order, and the uncoded end left out.": any(
            entry.blank > entry.gaps for entry in entries
        ),
        f"For the {_span(entry.gaps for entry in entries)} sampled items that were left blank or tied, the "
        "intervals span those from filling them with each code.": any(entry.gaps for entry in entries),
        f"Shares by {' and '.join(factor.name for factor in factors)} were each "
        f"{'corrected' if powered else 'estimated'} with the group's own "
        f"checked items, where there were at least {MIN_CHECKED}.": factors,
        "The other groups are marked as pooled. Their figures are posterior means and intervals from a "
        "logistic regression of the human code on the classifier's score and on its mean in the group, with "
        "a "
        "random effect for each group.": any(row.pooled for e in entries for row in (*e.estimates, *e.means)),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _span(numbers: Iterable[int]) -> str:
    """Word a count that may differ between variables."""
    if not (distinct := sorted(set(numbers) - {0})):
        return ""
    return f"{distinct[0]:,}" if len(distinct) == 1 else f"{distinct[0]:,} to {distinct[-1]:,} (by variable)"
