"""The columns that stand beside a variable's in the tables that we write."""

import re

CONFIDENCE = "_confidence"
"""The probability of the code given."""
PROBABILITY = "_p_"
"""Followed by a code: the probability of that code."""
EVIDENCE = "_evidence"
HUMAN = "_human"
"""People's codes, where the variable's column holds the model's."""
SOURCE = "_source"
"""A column of the source that was named like one of ours."""
BY = "_by"
"""In merged data, who gave the code: `human` or `model`."""
MODEL = "_model"
"""In merged data, the model's code."""

FRACTIONS = re.compile(rf".+{CONFIDENCE}|.+{PROBABILITY}.+", re.IGNORECASE)
"""Matches the whole name of a column of probabilities."""


def probability_column(variable: str, code: str) -> str:
    return f"{variable}{PROBABILITY}{code}"
