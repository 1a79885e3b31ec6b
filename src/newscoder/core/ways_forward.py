"""The former name of `recommendations`, until its importers have moved."""

from newscoder.core.recommendations import NEARLY_ALL
from newscoder.core.recommendations import recommended_steps as steps_forward

__all__ = ["NEARLY_ALL", "steps_forward"]
