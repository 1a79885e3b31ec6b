"""Recommendations for a weak variable, in words. Reports, `code` and the workbench all show these."""

from newscoder.core.scores import RELIABLE_ALPHA, Recommendations, Scores
from newscoder.core.wording import alpha_figure

NEARLY_ALL = 0.95
"""From this share, a review is hand coding of the archive."""


def recommendation_line(name: str, scores: Scores) -> str:
    """Say in one line what would make a variable reliable, or give "" if there is nothing to say."""
    steps = recommended_steps(scores)
    return f"{name} has an alpha under {RELIABLE_ALPHA:.2f}. {' '.join(steps)}" if steps else ""


def recommended_steps(scores: Scores) -> list[str]:
    """Give a sentence for each way, with its price."""
    if (ways := scores.ways_forward) is None:
        return []
    return list(filter(None, [_review(ways, scores.people_alpha), _more_items(ways), _merge(ways)]))


def _review(ways: Recommendations, people_alpha: float | None) -> str:
    if ways.review_share is None:
        return (
            f"First raise the people's own alpha of {alpha_figure(people_alpha)}, by a sharper codebook "
            "or more practice: a review is no better than its reviewer."
        )
    if ways.review_share >= NEARLY_ALL:
        return "A review would have to read nearly the whole archive."
    return f"Review the most doubtful {max(ways.review_share, 0.01):.0%} or so of the archive."


def _more_items(ways: Recommendations) -> str:
    if ways.more_items:
        return f"Or code roughly {ways.more_items:,} more items for training."
    if ways.alpha_when_doubled is None:
        return ""
    doubled = alpha_figure(ways.alpha_when_doubled)
    return f"More training alone falls short: twice the items would give about {doubled}."


def _merge(ways: Recommendations) -> str:
    if not ways.merge_codes:
        return ""
    first, second = ways.merge_codes
    return f'Merging the codes "{first}" and "{second}" would give {alpha_figure(ways.alpha_when_merged)}.'
